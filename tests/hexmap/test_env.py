import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.learning_sites import FormJob, synthetic_site
from rpa_agent.hexmap.env import HexEnv
from rpa_agent.hexmap.navigation import Navigation, PublishedLod
from rpa_agent.hexmap.rewards import REWARDS
from rpa_agent.learning.referee import shortest_path
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element, Screen, SiteMap

GRAPH = SiteGraph(synthetic_site(200))
JOB = FormJob.hardest(GRAPH, 1)[0]


def link(name, to, **more):
    return Element(id=name, role="link", name=name, to=to, **{"effect": "goto", **more})


def small_site(**screens):
    listed = [Screen(id=k, name=k, address=f"/{k}", elements=v) for k, v in screens.items()]
    return SiteGraph(SiteMap(name="small", url="", entry=listed[0].id, screens=listed))


def test_it_passes_gymnasiums_checker():
    check_env(HexEnv(JOB), skip_render_check=True)


def test_the_same_seed_gives_the_same_episode():
    def episode(seed):
        env = HexEnv(JOB)
        env.reset(seed=seed)
        env.action_space.seed(seed)
        masked = (env.action_space.sample(env.action_masks().astype(np.int8)) for _ in range(30))
        return [env.step(action)[0].tolist() for action in masked]

    assert episode(1) == episode(1) != episode(2)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=25))
def test_each_allowed_move_has_one_action_and_no_other_action_is_open(picks):
    env, state = HexEnv(JOB), JOB.start
    _, info = env.reset()
    for pick in picks:
        allowed = dict(JOB.moves(state))
        actions = np.flatnonzero(info["action_mask"])
        assert sorted(env.spot_of(action) for action in actions) == sorted(allowed)
        action = actions[pick % len(actions)]
        state = allowed[env.spot_of(action)]
        observation, _, terminated, _, info = env.step(action)
        assert env.view(observation[1]) == state.view and observation[3] == state.filled
        assert not terminated


def test_every_masked_action_is_blocked_and_ends_the_episode():
    env = HexEnv(JOB)
    start, info = env.reset()
    assert info["action_mask"][:18].any()
    for action in np.flatnonzero(~info["action_mask"]):
        env.reset()
        observation, reward, terminated, _, _ = env.step(action)
        assert (observation == start).all() and terminated and reward == env.rewards.blocked


def test_a_number_outside_the_action_space_is_refused():
    with pytest.raises(ValueError, match="not an action"):
        HexEnv(JOB).step(-1)


def test_an_episode_is_truncated_at_the_horizon():
    env = HexEnv(JOB, horizon=2)
    env.reset()
    ends = [env.step(env.action_masks().argmax())[2:4] for _ in range(2)]
    assert ends == [(False, False), (False, True)]


def test_a_restart_is_possible_only_where_the_agent_has_been():
    env = HexEnv(JOB)
    env.reset()
    spots, leads = env.choices()
    arrived = env.step(env.action_to(spots[0]))[0]
    assert (env.reset(options={"state": leads[0]})[0] == arrived).all()
    with pytest.raises(ValueError, match="has not been there"):
        env.reset(options={"state": leads[1]})


def test_the_published_rewards_are_paid_as_published():
    graph = small_site(a=[link("b", "b"), link("void", "void")], b=[link("a", "a")], void=[])
    env = HexEnv(Navigation(graph, graph.entry, 2), rewards=REWARDS["published"])

    def play(*spots):
        env.reset()
        return [env.step(env.action_to(spot))[1:3] for spot in spots]

    assert play(0, 2) == [(1.01, False), (10, True)]
    assert play(2) == [(-1, True)]  # not on this screen
    assert play(1) == [(-1, True)]  # a dead end
    assert env.rewards.values[:3] == pytest.approx([10, 1.01 + 8, 1.01 + 0.808 + 6.4])


@pytest.mark.parametrize("rewards", REWARDS.values(), ids=REWARDS)
def test_a_shorter_path_is_always_worth_more(rewards):
    assert rewards.moves_left(rewards.values[:40]).tolist() == list(range(1, 41))


def test_the_published_lod_rule_forbids_skipping_a_level_of_the_dom():
    deep = link("deep", "a", trail=("main", "form"))
    graph = small_site(
        a=[link("b", "b")],
        b=[deep, link("halfway", "c", trail=("main",))],
        c=[link("back", "b", trail=("nav",))],
    )
    rules = Navigation(graph, graph.entry, 1)
    assert shortest_path(rules) == [0, 1]
    assert shortest_path(PublishedLod(rules)) == [0, 2, 3, 1]


def test_navigation_goes_around_a_write():
    graph = small_site(
        a=[link("save", "c", effect="write"), link("b", "b")],
        b=[link("c", "c")],
        c=[link("a", "a")],
    )
    assert shortest_path(Navigation(graph, View("a"), 3)) == [1, 2, 3]


@pytest.mark.parametrize(("required", "expected"), [(False, [1, 2]), (True, None)])
def test_navigation_does_not_pass_a_wizard_step_that_needs_a_value(required, expected):
    field = Element(id="title", role="textbox", control="text", form="wizard", required=required)
    onward = Element(id="next", role="button", form="wizard", effect="open", hides=("title",))
    graph = small_site(a=[field, onward, link("a", "a", behind="next")])
    assert shortest_path(Navigation(graph, graph.entry, 2)) == expected
