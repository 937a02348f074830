import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from benchmarks.learning_sites import FormJob, synthetic_site
from rpa_agent.hexmap.navigation import Navigation
from rpa_agent.learning import ALGORITHMS, NoPathError, Settings, learn_path
from rpa_agent.learning.referee import shortest_path
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph

GRAPH = SiteGraph(synthetic_site(200))
JOB = FormJob.hardest(GRAPH, 1)[0]
STROLL = Navigation(GRAPH, GRAPH.entry, JOB.goal)


class Maze:
    """Rules given as {state: {spot: next state}}, from state 0 to state -1."""

    graph, start, goal = GRAPH, 0, 5

    def __init__(self, table):
        self.table = table

    def moves(self, state):
        return list(self.table.get(state, {}).items())

    def view(self, state):
        return GRAPH.entry

    def progress(self, state):
        return 0

    def is_goal(self, state):
        return state == -1


def reaches_goal(rules, path):
    state = rules.start
    for spot in path:
        state = dict(rules.moves(state))[spot]
    return rules.is_goal(state)


@pytest.mark.parametrize("size", [200, 1300, 13000])
def test_it_learns_a_shortest_path_and_knows_it(size):
    graph = SiteGraph(synthetic_site(size))
    job = FormJob.hardest(graph, 1)[0]
    learned = learn_path(job)
    assert reaches_goal(job, learned.path) and learned.settled
    assert len(learned.path) == len(shortest_path(job))
    assert learned.episodes == len(learned.returns) <= 200


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(2, 120), st.integers(0, 10**6))
def test_it_agrees_with_exact_search_among_loops_and_dead_ends(size, seed):
    rng = random.Random(seed)

    def onward(state):
        after = max(0, state + rng.randint(-6, 6))
        return -1 if after >= size else after

    maze = Maze(
        {
            state: {spot: onward(state) for spot in rng.sample(range(100), rng.randint(0, 9))}
            for state in range(size)
        }
    )
    if (shortest := shortest_path(maze)) is None:
        with pytest.raises(NoPathError, match="learned no path"):
            learn_path(maze, seed=seed)
    else:
        learned = learn_path(maze, seed=seed)
        assert learned.settled and reaches_goal(maze, learned.path)
        assert len(learned.path) == len(shortest)


def test_a_path_may_be_longer_than_an_episode():
    chain = {n: {1: n + 1 if n < 129 else -1, 2: 0} for n in range(130)}
    assert learn_path(Maze(chain)).path == [1] * 130


def test_the_path_comes_from_the_network():
    with pytest.raises(NoPathError):
        learn_path(JOB, settings=Settings(learning_rate=0, max_rounds=5))


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_each_algorithm_learns_and_a_seed_repeats_its_run(algo):
    # In each state one move of three goes on and the others go back, so luck is 1 in 243.
    chain = Maze({n: {n: 0, n + 10: n + 1 if n < 4 else -1, n + 20: 0} for n in range(5)})
    brief = replace(ALGORITHMS[algo], patience=100, max_steps=8000)
    first, second = (learn_path(chain, algo=algo, seed=3, settings=brief) for _ in range(2))
    assert first.path == [10, 11, 12, 13, 14]
    assert (first.returns, first.losses, first.path) == (second.returns, second.losses, second.path)


@pytest.mark.parametrize(
    "change",
    [
        {"masks": False},
        {"lookahead": False},
        {"restarts": False},
        {"jaccard": False},
        {"double": False},
        {"rewards": "published"},
        {"bands": "published", "by_error": False},
        {"published_lod": True},
    ],
    ids=str,
)
def test_each_switch_changes_the_run_and_it_still_learns(change):
    learned = learn_path(STROLL, settings=Settings(**change))
    assert learned.settled and len(learned.path) == len(shortest_path(STROLL))
    assert learned.losses != learn_path(STROLL).losses


def test_of_equally_short_paths_it_takes_the_quickest_overall():
    site = synthetic_site(200)
    graph = SiteGraph(site)
    for spot, ms in {1: 10, 2: 50, 3: 900, 4: 50, 6: 1, 7: 1, 8: 1}.items():
        graph.spots[spot].element.ms = ms
    maze = Maze({0: {1: 1, 2: 2, 6: 3}, 1: {3: -1}, 2: {4: -1}, 3: {7: 4}, 4: {8: -1}})
    maze.graph = graph
    for seed in range(3):
        assert learn_path(maze, seed=seed).path == [2, 4]
        assert learn_path(maze, seed=seed, costs={4: 2000}).path == [1, 3]


def test_the_saved_weights_are_the_networks(tmp_path):
    learned = learn_path(STROLL)
    learned.save(tmp_path / "bot" / "weights.safetensors")
    stored = load_file(tmp_path / "bot" / "weights.safetensors")
    assert "embedding" in stored
    assert all(np.array_equal(stored[name], weight) for name, weight in learned.weights.items())


def test_training_leaves_the_global_generators_and_threads_alone():
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), torch.get_num_threads()
    learn_path(STROLL)
    assert torch.equal(before[0], torch.get_rng_state())
    assert np.array_equal(before[1], np.random.get_state()[1])
    assert before[2] == torch.get_num_threads()


@pytest.mark.parametrize(
    ("device", "backend"), [("cuda", torch.cuda), ("mps", torch.backends.mps)], ids=["cuda", "mps"]
)
def test_an_accelerator_is_used_if_present_and_named_if_absent(device, backend):
    if backend.is_available():
        assert len(learn_path(JOB, device=device).path) == len(shortest_path(JOB))
    else:
        with pytest.raises(InputError, match=f"finds no {device} device"):
            learn_path(JOB, device=device)


@pytest.mark.parametrize("call", [{"algo": "a2c"}, {"device": "tpu"}, {"seed": -1}], ids=str)
def test_a_bad_choice_is_refused(call):
    with pytest.raises(InputError, match=str(*call.values())):
        learn_path(JOB, **call)


@pytest.mark.parametrize(
    ("imports", "absent"),
    [
        ("rpa_agent.learning.referee, rpa_agent.hexmap.picture", "torch"),
        ("rpa_agent.learning.dqn, rpa_agent.learning.all_goals", "rpa_agent.learning.referee"),
    ],
)
def test_the_referee_and_the_learners_are_strangers(imports, absent):
    code = f"import sys, {imports}; sys.exit({absent!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
