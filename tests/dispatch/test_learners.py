import numpy as np
import pytest
import torch

from rpa_agent.dispatch.learners.episodes import Settings, lambda_returns
from rpa_agent.dispatch.learners.qmix import Mixer
from rpa_agent.dispatch.learners.training import clearly_faster, train, validate
from rpa_agent.dispatch.logs import EventLog
from rpa_agent.dispatch.observation import CAPABLE, FEATURES, STATE_SIZE
from rpa_agent.dispatch.policy import baselines
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import simulate
from tests.dispatch.samples import generated, seniors

TINY = Settings(blocks=2, runs=4, episode_tasks=32, validation_runs=4, minibatches=2)


@pytest.fixture(scope="module")
def scenario():
    return Scenario(seniors())


def mean_time(scenario, policy):
    played = simulate(policy, scenario.test, scenario.durations, range(16))
    return played.case_times()["throughput"].mean()


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
@pytest.mark.parametrize(
    ("actions", "start"), [("bid", "earliest_finish"), ("volunteer", "random")]
)
def test_each_algorithm_learns_to_spare_the_seniors(scenario, algorithm, actions, start):
    blocks = {"mappo": 12, "qmix": 30}[algorithm]
    settings = Settings(blocks=blocks, validate_every=3, episode_tasks=192, validation_runs=16)
    agent = train(scenario, algorithm=algorithm, actions=actions, settings=settings).agent
    rules = {name: mean_time(scenario, p) for name, p in baselines(scenario.experience).items()}
    untrained = mean_time(scenario, agent.untrained().policy(scenario.profile))
    assert untrained == pytest.approx(rules[start], rel=0.05)
    learned = mean_time(scenario, agent.policy(scenario.profile))
    assert learned < 0.8 * untrained
    assert learned < min(rules.values())


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
def test_training_depends_on_its_seed_and_not_on_the_test_cases(algorithm):
    log = seniors(100)
    cases = log.cases()
    other_ending = [task._replace(resource="Zed") for case in cases[80:] for task in case]
    other = EventLog([task for case in cases[:80] for task in case] + other_ending)
    global_state = torch.get_rng_state()

    def curve(log, seed):
        options = {"algorithm": algorithm, "actions": "volunteer", "settings": TINY}
        return train(Scenario(log), seed=seed, **options).curve

    assert curve(log, 1) == curve(other, 1) != curve(log, 2)
    assert torch.equal(global_state, torch.get_rng_state())


def test_the_kept_agent_is_the_best_in_validation(scenario):
    settings = Settings(blocks=5, validate_every=1, episode_tasks=64, validation_runs=8)
    result = train(scenario, actions="volunteer", settings=settings)
    kept = validate(result.agent.policy(scenario.profile), scenario, settings).mean()
    assert kept == result.curve[result.block] == min(result.curve.values())


def test_a_gain_within_the_noise_does_not_count():
    rival = np.array([10.0, 50, 20, 90])
    assert clearly_faster(rival - [1, 2, 1, 2], rival)
    assert not clearly_faster(rival - [9, -8, 7, -2], rival)


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
def test_five_hundred_resources_train_and_the_fast_ones_get_the_work(algorithm):
    means = {f"worker {n}": 1 if n % 2 else 9 for n in range(500)}
    scenario = Scenario(generated({"Check": means}, cases=6000, gap=0.1))
    assert len(scenario.profile.resources) == 500
    settings = Settings(blocks=4, episode_tasks=128, validation_tasks=128)
    result = train(scenario, algorithm=algorithm, settings=settings)
    assert result.curve[result.block] < 1.5


def test_the_team_value_never_falls_when_an_agents_value_rises():
    generator = torch.Generator().manual_seed(0)
    seen = torch.randn(50, 7, len(FEATURES), generator=generator)
    seen[..., CAPABLE] = torch.tensor([1, 1, 1, 1, 1, 1, 0])
    q = torch.randn(50, 7, generator=generator, requires_grad=True)
    Mixer(32, generator)(q, seen, torch.randn(50, STATE_SIZE, generator=generator)).sum().backward()
    assert (q.grad[:, :6] > 0).all()
    assert (q.grad[:, 6] == 0).all()


def test_lambda_returns_blend_costs_and_values():
    cost, value = torch.tensor([[2.0], [4], [99]]), torch.tensor([[0.0], [8], [16]])
    returns = lambda_returns(cost, value, Settings(gamma=0.5, lam=0.5))
    assert returns.ravel().tolist() == [1 + (8 + 10) / 4, 2 + 16 / 2, 16]
