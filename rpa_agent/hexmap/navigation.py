"""Rules that need no task: plain navigation, and the published limit on changes of LOD."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

from rpa_agent.hexmap.lod import Hierarchy
from rpa_agent.model.graph import Rules, SiteGraph, State, View
from rpa_agent.model.sitemap import Element


def harmless_moves(graph: SiteGraph, view: View) -> list[tuple[int, View]]:
    """Each spot known to lead to another view with nothing typed or written, with that view."""
    usable = [(spot, graph.spots[spot].element) for spot in graph.usable(view)]
    required = [element for _, element in usable if element.required and element.form]
    return [
        (spot, after)
        for spot, element in usable
        if element.effect != "write"
        and (after := graph.after(view, spot)) is not None
        and after != view
        and not any(_checks(element, field) for field in required)
    ]


def _checks(button: Element, field: Element) -> bool:
    """A submit, or a wizard's "Next", does not leave a required field of its form behind empty."""
    return button.form == field.form and (button.submits or field.id in button.hides)


@dataclass(frozen=True)
class Roaming:
    """Navigation that never ends, for a learner that names its goals afterwards."""

    graph: SiteGraph
    goal: int = -1

    @property
    def start(self) -> View:
        return self.graph.entry

    def moves(self, state: View) -> Sequence[tuple[int, View]]:
        return harmless_moves(self.graph, state)

    def view(self, state: View) -> View:
        return state

    def progress(self, state: View) -> int:
        return 0

    def is_goal(self, state: View) -> bool:
        return False


class Place(NamedTuple):
    view: View
    arrived: bool = False


@dataclass(frozen=True)
class Navigation:
    """From a view to a spot, through no write. The last move lands on the spot, whatever it is."""

    graph: SiteGraph
    origin: View
    goal: int

    @property
    def start(self) -> Place:
        return Place(self.origin)

    def moves(self, state: Place) -> Sequence[tuple[int, Place]]:
        moves = {spot: Place(view) for spot, view in harmless_moves(self.graph, state.view)}
        if self.goal in self.graph.usable(state.view):
            moves[self.goal] = Place(state.view, arrived=True)
        return list(moves.items())

    def view(self, state: Place) -> View:
        return state.view

    def progress(self, state: Place) -> int:
        return int(state.arrived)

    def is_goal(self, state: Place) -> bool:
        return state.arrived


class PublishedLod(Generic[State]):
    """Other rules, narrowed as published: LOD is depth in the DOM, and changes by at most 1 a move.

    A state is the other rules' state, with the depth of the element used last.
    """

    def __init__(self, rules: Rules[State]) -> None:
        self.rules, self.graph, self.goal = rules, rules.graph, rules.goal
        self.start: tuple[State, int | None] = (rules.start, None)
        self._depths = [len(code) for code in Hierarchy(rules.graph).codes]

    def moves(
        self, state: tuple[State, int | None]
    ) -> Sequence[tuple[int, tuple[State, int | None]]]:
        inner, depth = state
        return [
            (spot, (after, self._depths[spot]))
            for spot, after in self.rules.moves(inner)
            if depth is None or abs(self._depths[spot] - depth) <= 1
        ]

    def view(self, state: tuple[State, int | None]) -> View:
        return self.rules.view(state[0])

    def progress(self, state: tuple[State, int | None]) -> int:
        return self.rules.progress(state[0])

    def is_goal(self, state: tuple[State, int | None]) -> bool:
        return self.rules.is_goal(state[0])
