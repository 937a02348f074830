"""Worked examples of the replay and of the targets."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from rpa_agent.hexmap.env import HexEnv
from rpa_agent.hexmap.navigation import Navigation
from rpa_agent.hexmap.rewards import REWARDS
from rpa_agent.learning import ALGORITHMS, replay
from rpa_agent.learning.dqn import Dqn
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.ppo import advantages
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Element, Screen, SiteMap


def test_the_bands_are_closed_at_the_top():
    priorities = np.array([-1, 0, 0.1, 0.2, 0.21, 0.4, 0.6, 0.8, 0.81, 1])
    assert replay.band_of(priorities).tolist() == [0, 0, 1, 1, 2, 2, 3, 4, 5, 5]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([500, 3, 40, 1, 9, 70], [18, 54, 45, 27, 18, 18]),
        ([0, 3, 40, 1, 9, 70], [0, 60, 50, 30, 20, 20]),
    ],
)
def test_every_batch_holds_the_non_empty_bands_in_the_published_ratio(sizes, expected):
    rng = np.random.default_rng(0)
    bands = rng.permutation(np.repeat(range(6), sizes))
    for batch in replay.draw(bands, np.ones(len(bands)), batches=5, size=180, rng=rng):
        assert np.bincount(bands[batch], minlength=6).tolist() == expected


def test_a_larger_error_gets_a_greater_weight_by_rank():
    assert replay.rank_weights(np.array([0.2, 90, 0.1])) == pytest.approx([2**-0.7, 1, 3**-0.7])


def test_advantages_fade_and_stop_at_the_end_of_an_episode():
    result = advantages(np.array([1.0, 2, 4, 8]), [False, True, False, False], 0.5)
    assert result.tolist() == [2, 2, 8, 8]


def learner_after(spots, **changes):
    """Screen a holds spot 0 (to b). Screen b holds 1 (back to a) and 2 (the goal)."""
    a, b, goal = (Element(id=n, role="link", effect="goto", to=n[0]) for n in ("a", "b", "b!"))
    screens = [
        Screen(id="a", name="a", address="/a", elements=[b]),
        Screen(id="b", name="b", address="/b", elements=[a, goal]),
    ]
    graph = SiteGraph(SiteMap(name="s", url="", entry="a", screens=screens))
    env = HexEnv(Navigation(graph, graph.entry, 2), rewards=REWARDS["published"])
    experience = Experience(env, masks=True, rng=np.random.default_rng(0))
    learner = Dqn(experience, replace(ALGORITHMS["ddqn"], **changes), torch.device("cpu"))
    experience.begin()
    for move in spots:
        cell = env.cell
        learner.remember(move, cell, over=experience.take(move))
    return learner


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"double": False}, 1.01 + 0.8 * 7),  # the target network's own maximum
        ({"double": True}, 1.01 + 0.8 * 3),  # its value for the online network's choice
        ({"n_step": 2}, 1.01 + 0.8 * 10),  # that choice's real reward
    ],
    ids=["dqn", "ddqn", "two steps"],
)
def test_the_target_of_the_first_move(changes, expected):
    learner = learner_after([0, 2], **changes)
    with torch.no_grad():
        learner.target.head.zero_()
        learner.target.head_bias.copy_(torch.tensor([0, 7, 3]))
    targets = learner.targets(np.array([0, 2]), online=np.array([0.0, 1, 2]))
    assert targets == pytest.approx([expected, 10])


@pytest.mark.parametrize(("bands", "expected"), [("published", 0), ("repaired", -1)])
def test_only_the_repaired_bands_put_a_move_away_from_the_goal_below_zero(bands, expected):
    assert learner_after([0, 1, 0], bands=bands).priorities[1] == 1
    learner = learner_after([0, 1], bands=bands)
    del learner.priorities[0]
    learner.remember(0, 1, over=False)
    assert learner.priorities[0] == expected
