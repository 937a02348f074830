from dataclasses import replace

import pytest
from safetensors.numpy import load_file

from benchmarks.learning_sites import synthetic_site
from rpa_agent.hexmap.navigation import Navigation
from rpa_agent.learning import learn_site_policy
from rpa_agent.learning.referee import shortest_path
from rpa_agent.learning.settings import SITE_POLICY
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element, Screen, SiteMap

GRAPH = SiteGraph(synthetic_site(400))


def wrong_pairs(policy, spots):
    wrong = 0
    for spot in spots:
        table = policy.next_steps(*policy.views_of(spot))
        for start in policy.views:
            view, length = start, 1
            while view in table:
                assert table[view] in GRAPH.usable(view)
                view, length = GRAPH.after(view, table[view]), length + 1
            shortest = len(shortest_path(Navigation(GRAPH, start, spot)))
            wrong += spot not in GRAPH.usable(view) or length != shortest
    return wrong


def test_one_policy_takes_a_shortest_way_from_every_view_to_any_element():
    policy = learn_site_policy(GRAPH)
    assert policy.settled and len(policy.views) == 3 * len(GRAPH.site.screens)
    assert wrong_pairs(policy, range(0, len(GRAPH.spots), 13)) == 0


def test_the_table_comes_from_the_network():
    untrained = learn_site_policy(GRAPH, settings=replace(SITE_POLICY, max_rounds=0))
    assert not untrained.settled and wrong_pairs(untrained, [len(GRAPH.spots) - 1]) > 0


def test_it_can_learn_just_the_goals_that_are_asked_for(tmp_path):
    goal = View(GRAPH.site.screens[-1].id)
    policy = learn_site_policy(GRAPH, goals=[goal])
    assert policy.next_steps(goal) == learn_site_policy(GRAPH).next_steps(goal)
    policy.save(tmp_path / "site.safetensors")
    assert len(load_file(tmp_path / "site.safetensors")["head"]) == 1
    with pytest.raises(InputError, match="not trained for"):
        policy.next_steps(GRAPH.entry)


def test_it_leads_home_from_a_stray_screen_by_the_quicker_link_and_never_by_a_write():
    def link(name, to, effect="goto", ms=0):
        return Element(id=name, role="link", effect=effect, to=to, ms=ms)

    screens = {
        "home": [],
        "notice": [link("slow", "home", ms=900), link("quick", "home", ms=90)],
        "terms": [link("accept", "home", "write"), link("later", "notice")],
        "locked": [link("unlock", "home", "write")],
    }
    listed = [Screen(id=k, name=k, address=f"/{k}", elements=v) for k, v in screens.items()]
    graph = SiteGraph(SiteMap(name="s", url="", entry="home", screens=listed))
    policy = learn_site_policy(graph)
    assert policy.next_steps(View("home")) == {View("notice"): 1, View("terms"): 3}
    assert policy.next_steps(View("home"), costs={1: 5000})[View("notice")] == 0
    assert policy.next_steps(View("locked")) == {}
