"""What the learners are judged against, worked out from the site map by other means."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import lil_array
from scipy.sparse.csgraph import shortest_path

from rpa_agent.hexmap.env import HexEnv
from rpa_agent.hexmap.navigation import Roaming, harmless_moves
from rpa_agent.learning import SitePolicy
from rpa_agent.model.graph import SiteGraph, View

NEAR = 6


def recorded_moves(graph: SiteGraph, view: View) -> dict[int, View]:
    """Each element that the map says is within reach and has a known outcome, with the outcome."""
    elements = {element.id: element for element in graph.site.screen(view.screen).elements}
    layers, hidden = [view.opened], set[str]()
    while (opened := layers[-1]) is not None and not elements[opened].modal:
        hidden |= {opened, *elements[opened].hides}
        layers.append(elements[opened].behind)
    moves = {}
    for element in elements.values():
        on_top = element.behind == view.opened
        if element.behind not in layers or (element.id in hidden and not on_top):
            continue
        spot = graph.index[view.screen, element.id]
        if element.to is not None:
            moves[spot] = View(element.to)
        elif element.effect == "open":
            moves[spot] = View(view.screen, element.id)
        elif element.effect == "close" and element.behind is not None:
            moves[spot] = View(view.screen, elements[element.behind].behind)
        elif element.control is not None:
            moves[spot] = view
    return moves


class Anything(Roaming):
    """Every move with a known outcome, fields and writes included."""

    def moves(self, state: View) -> Sequence[tuple[int, View]]:
        outcomes = ((spot, self.graph.after(state, spot)) for spot in self.graph.usable(state))
        return [(spot, after) for spot, after in outcomes if after is not None]


class Fidelity(NamedTuple):
    checked: int
    forbidden: int
    invented: int


def fidelity(graph: SiteGraph) -> Fidelity:
    """Take every open action in every view, and check the mask on the cell where it lands."""
    views = list(dict.fromkeys(View(screen.id, e.behind) for screen, e in graph.spots))
    env = HexEnv(Anything(graph), other_starts=views)
    known: dict[View, dict[int, View]] = {}
    checked = forbidden = invented = 0

    def open_actions() -> list[int]:
        nonlocal checked, forbidden, invented
        view = env.view(env.state)
        if view not in known:
            known[view] = recorded_moves(graph, view)
        actions: list[int] = np.flatnonzero(env.action_masks()).tolist()
        landings = {env.spot_of(action) for action in actions}
        checked += len(known[view])
        forbidden += len(known[view].keys() - landings)
        invented += len(landings - known[view].keys())
        return actions

    for start in env.starts:
        env.reset(options={"state": start})
        for action in open_actions():
            env.reset(options={"state": start})
            expected = known[env.view(start)].get(env.spot_of(action))
            env.step(action)
            invented += env.view(env.state) != expected
            open_actions()
    return Fidelity(checked, forbidden, invented)


class Pair(NamedTuple):
    start: View
    goal: int
    distance: int
    """In moves, the last of which uses the goal element."""


class Distances:
    """Exact distances from every view to every element, through no write."""

    def __init__(self, graph: SiteGraph, views: Sequence[View]) -> None:
        self.views = views
        rows = {view: n for n, view in enumerate(views)}
        links = lil_array((len(views), len(views)))
        for view in views:
            for _, after in harmless_moves(graph, view):
                links[rows[view], rows[after]] = 1
        between = shortest_path(links.tocsr(), unweighted=True).astype(np.float32)
        self.table = np.full((len(graph.spots), len(views)), np.inf, np.float32)
        for n, view in enumerate(views):
            spots = list(graph.usable(view))
            self.table[spots] = np.minimum(self.table[spots], between[:, n] + 1)

    def sample(self, count: int, *, seed: int) -> tuple[list[Pair], int]:
        """Half at most `split` moves apart and half further, and that split.

        It is 6 unless the map has no pairs so far apart; then the longest pairs are the far half.
        """
        rng, finite = random.Random(seed), np.isfinite(self.table)
        split = min(NEAR, int(self.table[finite].max()) - 1)
        pairs = []
        for half in (self.table <= split, finite & (self.table > split)):
            places = np.flatnonzero(half)
            for _ in range(count // 2):
                goal, start = divmod(int(places[rng.randrange(len(places))]), len(self.views))
                pairs.append(Pair(self.views[start], goal, int(self.table[goal, start])))
        return pairs, split


def follow(graph: SiteGraph, table: dict[View, int], view: View) -> tuple[list[int], View]:
    """The spots that a policy's table uses from a view, and where they end."""
    path = []
    while view in table:
        path.append(table[view])
        view = recorded_moves(graph, view)[table[view]]
    return path, view


def solved(policy: SitePolicy, pairs: Sequence[Pair]) -> Iterator[bool]:
    """For each pair: whether the policy takes a shortest path."""
    goals: list[View] = []
    table: dict[View, int] = {}
    for start, goal, distance in sorted(pairs, key=lambda pair: pair.goal):
        if goals != (goals := policy.views_of(goal)):
            table = policy.next_steps(*goals)
        path, end = follow(policy.graph, table, start)
        yield goal in policy.graph.usable(end) and len(path) + 1 == distance
