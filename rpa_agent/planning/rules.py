"""The moves that a task allows on a site map."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rpa_agent.model import words
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element
from rpa_agent.planning.labels import Waypoint


@dataclass(frozen=True)
class Demands:
    """A task's words, as the spots that each could mean."""

    via: Sequence[Waypoint]
    fields: Sequence[frozenset[int]]
    press: frozenset[int] | None
    arrival: frozenset[str]
    """For a task that only goes somewhere: the screens that its goal's url fits."""


class Progress(NamedTuple):
    view: View
    via: int = 0
    filled: int = 0
    """One bit for each of the task's fields."""
    form: str | None = None
    """The form that holds values not yet submitted."""
    bound: bool = False
    """A record has been picked or saved, so the path must stay with it."""
    end: Literal["", "goal", "unknown"] = ""
    """"unknown" follows a write whose outcome the map lacks."""


class Move(NamedTuple):
    spot: int
    kind: Literal["go", "fill", "pick", "submit"]
    after: Progress


def same_form(one: str, other: str) -> bool:
    """A control outside any <form> can belong to any, as scripts make it so."""
    return one == other or not one or not other


class Moves:
    """Every move that could serve the task, whichever form it means."""

    def __init__(self, graph: SiteGraph, demands: Demands) -> None:
        self.graph = graph
        self.demands = demands
        self.start = Progress(graph.entry)
        self._everything = (1 << len(demands.fields)) - 1
        self._records = {screen.id for screen in graph.site.screens if screen.record}
        self._bits: dict[int, int] = defaultdict(int)
        self._fields_on: dict[str, list[int]] = defaultdict(list)
        self._views: dict[View, tuple[list[int], list[tuple[int, Element]]]] = {}
        for index, spots in enumerate(demands.fields):
            for spot in spots:
                self._bits[spot] |= 1 << index
                self._fields_on[graph.spots[spot].screen.id].append(spot)

    def __call__(self, state: Progress) -> Iterator[Move]:
        if state.end:
            return
        waiting: set[str] = set()  # forms with a field to fill in this view
        fields, actions = self._usable(state.view)
        for spot in fields:
            bit, form = self._unfilled(state, spot), self.graph.spots[spot].element.form
            fits = state.form is None or same_form(form, state.form)
            if bit and fits and form not in waiting and not (waiting and state.form is not None):
                waiting.add(form)
                after = state._replace(filled=state.filled | bit, form=form or state.form or "")
                yield Move(spot, "fill", after)
        if waiting and state.form is not None:
            return
        for spot, element in actions:
            skips_fields = element.form and element.form in waiting
            if not skips_fields and (move := self._use(state, spot, element)):
                yield move

    def _usable(self, view: View) -> tuple[list[int], list[tuple[int, Element]]]:
        """The task's fields in a view, and its links and buttons. A search asks again and again."""
        if view not in self._views:
            spots = [(spot, self.graph.spots[spot].element) for spot in self.graph.usable(view)]
            fields = [spot for spot, _ in spots if spot in self._bits]
            self._views[view] = fields, [pair for pair in spots if not pair[1].control]
        return self._views[view]

    def _unfilled(self, state: Progress, spot: int) -> int:
        left = self._bits.get(spot, 0) & ~state.filled
        return left & -left  # the lowest bit

    def _follow_via(self, state: Progress, spot: int, element: Element) -> int | None:
        """How far along `via` using it gets. None if `via` does not permit it."""
        via, reached = self.demands.via, state.via

        def named(picks: bool) -> bool:
            return reached < len(via) and via[reached].picks == picks and spot in via[reached].spots

        if element.record:
            if not named(picks=True):
                return None
            reached += 1
        reached += named(picks=False)
        return None if element.enters_record and reached == state.via else reached

    def _use(self, state: Progress, spot: int, element: Element) -> Move | None:
        via = self._follow_via(state, spot, element)
        if via is None:
            return None
        named = via > state.via and not self.demands.via[via - 1].picks
        view = self.graph.after(state.view, spot)
        after = state._replace(via=via, bound=state.bound or bool(element.record))
        pending = state.form is not None
        submits = (
            state.form is not None
            and same_form(element.form, state.form)
            and (element.effect == "write" or (element.submits and element.effect != "open"))
        )
        kind: Literal["go", "pick", "submit"] = (
            "submit" if submits or element.effect == "write" else "go"
        )
        if element.record:
            kind = "pick"
        if self._ends(after, spot, element, submits=submits, advanced=via > state.via):
            return Move(spot, kind, after._replace(form=None, end="goal"))
        if element.effect in ("open", "close") and view is not None:
            backs_out = element.effect == "close" and (
                not pending or words.BACKS_OUT.match(element.name)
            )
            return None if backs_out else Move(spot, kind, after._replace(view=view))
        if submits or element.effect == "write":
            if not (named or self._harmless(state, element, submits=submits)):
                return None
            if view is None and element.effect == "write":
                return Move(spot, kind, after._replace(form=None, end="unknown"))
            bound = after.bound or element.effect == "write"
            return Move(spot, kind, after._replace(view=view or state.view, form=None, bound=bound))
        if pending or (view is None and not named):
            return None
        strays = state.bound and view is not None and view.screen not in self._records
        if strays and via == state.via:
            return None
        return Move(spot, kind, after._replace(view=view or state.view))

    def _harmless(self, state: Progress, element: Element, *, submits: bool) -> bool:
        """Whether the path may press it on the way, without `via` naming it."""
        if element.record or words.DESTRUCTIVE.search(element.name):
            return False
        if not submits:
            return state.form is None and state.bound and bool(words.GOES_ON.search(element.name))
        left = (s for s in self._fields_on[state.view.screen] if self._unfilled(state, s))
        if any(same_form(self.graph.spots[s].element.form, element.form) for s in left):
            return False
        stays = element.effect != "write" and element.to in (None, state.view.screen)
        return not words.BACKS_OUT.match(element.name) and (
            not stays or state.via < len(self.demands.via)
        )

    def _ends(
        self, after: Progress, spot: int, element: Element, *, submits: bool, advanced: bool
    ) -> bool:
        demands = self.demands
        if after.filled != self._everything or after.via < len(demands.via):
            return False
        if demands.press is not None:
            # A button that asks first shares its name with the one that answers.
            asks = element.effect == "open" and any(
                self.graph.spots[other].element.behind == element.id
                and self.graph.spots[other].screen.id == after.view.screen
                for other in demands.press
            )
            fits = after.form is None or same_form(element.form, after.form)
            return spot in demands.press and fits and not asks
        if demands.fields:
            name = element.name
            return submits and not (words.DESTRUCTIVE.search(name) or words.BACKS_OUT.match(name))
        if demands.via:
            return advanced
        return element.effect == "goto" and element.to in demands.arrival


class TaskRules:
    """The task's job for the learner, once it is settled which form and which list are meant."""

    def __init__(self, moves: Moves, meant: frozenset[int], ends: Sequence[int], end: str) -> None:
        self.graph = moves.graph
        self.start = moves.start
        self.goal = ends[0]
        self.complete = end == "goal"
        """False if the job stops at a write whose outcome has yet to be seen."""
        self._moves, self._meant, self._ends, self._end = moves, meant, frozenset(ends), end
        self._known: dict[Progress, list[Move]] = {}

    def allowed(self, state: Progress) -> list[Move]:
        if state not in self._known:
            self._known[state] = [move for move in self._moves(state) if self._wanted(move)]
        return self._known[state]

    def _wanted(self, move: Move) -> bool:
        if move.after.end:
            return move.after.end == self._end and move.spot in self._ends
        return move.kind == "go" or move.spot in self._meant

    def moves(self, state: Progress) -> list[tuple[int, Progress]]:
        return [(move.spot, move.after) for move in self.allowed(state)]

    def view(self, state: Progress) -> View:
        return state.view

    def progress(self, state: Progress) -> int:
        return state.via + state.filled.bit_count() + bool(state.end)

    def is_goal(self, state: Progress) -> bool:
        return bool(state.end)
