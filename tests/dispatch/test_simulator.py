import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test, parallel_seed_test

from rpa_agent.dispatch.env import DispatchEnv
from rpa_agent.dispatch.logs import EventLog
from rpa_agent.dispatch.observation import FINISH
from rpa_agent.dispatch.policy import award, baselines, earliest_finish, volunteering
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import Simulator, simulate
from tests.dispatch.samples import generated, seniors, task


@pytest.fixture(scope="module")
def scenario():
    return Scenario(seniors(60))


def throughput(scenario, policy, cases, seeds):
    return simulate(policy, cases, scenario.durations, seeds).case_times()["throughput"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("best_median", [2, 4, 6]),
        ("ground_truth", [5, 10, 2]),
        ("earliest_finish", [2, 4, 5]),
    ],
)
def test_baselines_on_three_cases_that_arrive_together(name, expected):
    history = [task(n, "Check", *who) for n in range(12) for who in [("Ann", n, 2), ("Bob", n, 5)]]
    last = [task(20 + n, "Check", who, 99, 1) for n, who in enumerate(["Bob", "Bob", "Ann"])]
    scenario = Scenario(EventLog(history + last))
    policy = baselines(scenario.experience)[name]
    assert throughput(scenario, policy, scenario.test, [0]).tolist() == [expected]


def test_one_resource_waits_as_the_pollaczek_khinchine_formula_says():
    scenario = Scenario(generated({"Check": {"Ann": 0.5}}, cases=8000))
    policy = baselines(scenario.experience)["random"]
    times = simulate(policy, scenario.practice, scenario.durations, range(4)).case_times()
    second_moment = 0.5**2 * (1 + 1 / 4)
    assert times["waiting"].mean() == pytest.approx(second_moment / (2 * (1 - 0.5)), rel=0.1)


def test_a_seed_gives_the_same_run_whatever_runs_beside_it(scenario):
    policy = baselines(scenario.experience)["shortest_queue"]
    together = throughput(scenario, policy, scenario.test, [3, 4])
    assert (together[1] == throughput(scenario, policy, scenario.test, [4])[0]).all()
    assert (together[0] != together[1]).any()


def test_time_left_does_not_reveal_the_drawn_duration():
    scenario = Scenario(generated({"Check": {"Ann": 1000}}, cases=50))
    simulator = Simulator(scenario.test, scenario.durations, scenario.profile, range(8))
    simulator.step(np.zeros((8, 1)))
    assert len(set(simulator.ended[:, 0])) > 1
    assert len(set(simulator.situation().time_left[:, 0])) == 1


@pytest.mark.parametrize(
    ("volunteers", "winners"), [([1, 0, 1, 1], [0, 2]), ([0, 0, 0, 1], [0, 1, 2])]
)
def test_chance_picks_evenly_among_capable_volunteers_or_else_all_capable(volunteers, winners):
    bids = volunteering(np.tile(volunteers, (60, 1)) == 1)
    won = award(bids, np.tile([True, True, True, False], (60, 1)), (np.arange(60) + 0.5) / 60)
    assert won.tolist() == np.repeat(winners, 60 // len(winners)).tolist()


steps = st.tuples(st.sampled_from("ABC"), st.sampled_from("xyz"), st.sampled_from([0, 0, 1, 2.5]))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.lists(steps, max_size=3)), min_size=10, max_size=14),
    st.integers(0, 99),
    st.integers(0, 2),
    st.integers(1, 40),
)
def test_any_bids_keep_the_rules(history, seed, first_case, length):
    tasks = [
        task(case, activity, resource, arrival + 3 * n, minutes)
        for case, (arrival, rest) in enumerate(history)
        for n, (activity, resource, minutes) in enumerate([("A", "x", 1), *rest])
    ]
    scenario = Scenario(EventLog(tasks))
    cases, rng = scenario.practice, np.random.default_rng(seed)
    offset = cases.first[first_case]
    length = min(length, cases.tasks - offset)
    run = Simulator(
        cases, scenario.durations, scenario.profile, [seed], length=length, first_cases=[first_case]
    )
    order, reward = [], 0
    while not run.done:
        order.append(run.task[0])
        reward += run.step(rng.integers(2, size=run.situation().queue.shape))[1][0]

    assert sorted(order) == list(range(length))
    assigned, started, ended = run.assigned[0], run.started[0], run.ended[0]
    assert (np.diff(assigned[order]) >= 0).all()
    assert reward == pytest.approx((assigned - ended).sum())
    arrivals, free = dict(zip(cases.first - offset, cases.arrival, strict=True)), {}
    for n in order:
        resource = run.resource[0, n]
        assert assigned[n] == arrivals.get(n, ended[n - 1])
        assert started[n] == max(assigned[n], free.get(resource, 0))
        assert ended[n] - started[n] in scenario.durations[cases.activity[offset + n]][resource]
        free[resource] = ended[n]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("actions", ["bid", "volunteer"])
def test_the_environment_passes_pettingzoos_tests(scenario, actions):
    parallel_api_test(DispatchEnv(scenario, actions=actions))
    parallel_seed_test(lambda: DispatchEnv(scenario, actions=actions))


def test_bidding_expected_finish_in_the_environment_is_earliest_finish(scenario):
    env = DispatchEnv(scenario, cases=scenario.test)
    seen, total = env.reset(seed=5)[0], 0
    while env.agents:
        assert env.state_space.contains(env.state())
        assert all(env.observation_space(name).contains(seen[name]) for name in seen)
        seen, rewards, *_ = env.step({name: own[FINISH] for name, own in seen.items()})
        total += rewards["bot 0"]
    expected = throughput(scenario, earliest_finish(scenario.profile), scenario.test, [5])
    assert -total == pytest.approx(expected.sum())
