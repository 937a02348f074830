import json

import numpy as np
import pytest
import torch

from rpa_agent.dispatch.choosing import Chooser, Load
from rpa_agent.dispatch.dispatcher import Dispatcher
from rpa_agent.dispatch.learners.agent import Agent
from rpa_agent.dispatch.learners.training import Training
from rpa_agent.dispatch.profile import Experience
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import simulate
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace
from tests.dispatch.samples import seniors, task


@pytest.fixture(scope="module")
def scenario():
    return Scenario(seniors(200))


def opinionated(scenario, seed=0):
    """A dispatcher whose bids depend on every feature."""
    generator = torch.Generator().manual_seed(seed)
    agent = Agent("mappo", "bid", generator)
    torch.nn.init.normal_(agent.layers[-1].weight, generator=generator)
    return Dispatcher.of(Training(agent, 1, {0: 2.0, 1: 1.0}), scenario)


def test_a_stored_dispatcher_chooses_from_real_queues_as_it_does_in_the_simulator(
    scenario, tmp_path
):
    dispatcher, profile, cases = opinionated(scenario), scenario.profile, scenario.test
    dispatcher.save(Workspace(tmp_path), "desk")
    chooser = Dispatcher.load(Workspace(tmp_path), "desk").chooser()
    run = simulate(dispatcher.agent.policy(profile), cases, scenario.durations, [0])
    assigned, started, ended = run.assigned[0], run.started[0], run.ended[0]
    activities = [profile.activities[number] for number in cases.activity]
    resources = [profile.resources[number] for number in run.resource[0]]
    order = np.argsort(assigned).tolist()
    assert (started > assigned).any()

    for place, open_task in enumerate(order):
        now, loads = assigned[open_task], {}
        for name, skills in scenario.experience.staff().items():
            queue = [n for n in order[:place] if resources[n] == name and ended[n] > now]
            elapsed = now - started[queue[0]] if queue else 0
            loads[name] = Load(skills, [activities[n] for n in queue], elapsed)
        assert chooser.choose(activities[open_task], loads) == resources[open_task]


@pytest.mark.parametrize("learned", [False, True])
def test_a_worker_that_was_not_in_training_counts_as_average(learned):
    speeds = {"Fast": 1, "Slow": 9}
    tasks = [task(n, "Check", name, n, speeds[name]) for n in range(50) for name in speeds]
    experience = Experience.of(tasks)
    chooser = Chooser(experience, Agent("qmix", "bid").policy) if learned else Chooser(experience)
    loads = {name: Load(["Check"]) for name in ("Slow", "New", "Fast")}
    assert chooser.choose("Check", loads) == "Fast"
    assert chooser.choose("Check", loads | {"Fast": Load(["Check"], ["Check"] * 9)}) == "New"


def test_only_a_worker_that_may_do_an_activity_gets_it(scenario):
    chooser = opinionated(scenario).chooser()
    loads = {
        "senior 1": Load(["Check"], ["Unheard of"]),
        "New": Load(["Unheard of"], ["Enter"] * 9),
    }
    assert chooser.choose("Unheard of", loads) == "New"
    with pytest.raises(InputError, match='No resource may do "Enter"'):
        chooser.choose("Enter", loads)


def test_saving_again_replaces_both_files(scenario, tmp_path):
    opinionated(scenario).save(Workspace(tmp_path), "desk")
    second = opinionated(scenario, seed=1)
    folder = second.save(Workspace(tmp_path), "desk")
    assert {path.name for path in folder.iterdir()} == {
        "dispatcher.json",
        second.record.weights_file,
    }
    assert Dispatcher.load(Workspace(tmp_path), "desk").record == second.record


def test_a_save_that_fails_halfway_leaves_the_old_dispatcher(scenario, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    first = opinionated(scenario)
    first.save(Workspace(tmp_path), "desk")
    monkeypatch.setattr(type(first.record), "save", full_disk)
    with pytest.raises(InputError, match="No space"):
        opinionated(scenario, seed=1).save(Workspace(tmp_path), "desk")
    assert Dispatcher.load(Workspace(tmp_path), "desk").record == first.record


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"algorithm": "qmix"}, "not the weights"),
        ({"weights_sha256": "0" * 64}, "No such file"),
        ({"weights_sha256": "../other"}, "damaged dispatcher"),
        ({"experience": {}}, "damaged dispatcher"),
    ],
)
def test_an_edited_dispatcher_is_refused(scenario, tmp_path, change, message):
    path = opinionated(scenario).save(Workspace(tmp_path), "desk") / "dispatcher.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Dispatcher.load(Workspace(tmp_path), "desk")


def test_damaged_weights_are_refused(scenario, tmp_path):
    dispatcher = opinionated(scenario)
    path = dispatcher.save(Workspace(tmp_path), "desk") / dispatcher.record.weights_file
    path.write_bytes(path.read_bytes()[:-4] + b"\xff" * 4)
    with pytest.raises(InputError, match="not the weights"):
        Dispatcher.load(Workspace(tmp_path), "desk")
