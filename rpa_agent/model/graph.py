"""The site map as a graph: what can be used where, and where that leads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from rpa_agent.model.sitemap import Element, Screen, SiteMap


class Spot(NamedTuple):
    """One element on one screen. Everything else refers to it by its index in the graph."""

    screen: Screen
    element: Element


class View(NamedTuple):
    """A screen, and the id of the menu, tab or dialog that was last opened on it."""

    screen: str
    opened: str | None = None


class SiteGraph:
    def __init__(self, site: SiteMap) -> None:
        self.site = site
        self.entry = View(site.entry)
        self.spots = [Spot(s, element) for s in site.screens for element in s.elements]
        self.index = {(s.id, element.id): n for n, (s, element) in enumerate(self.spots)}
        self._revealed: dict[View, list[int]] = defaultdict(list)
        for n, (screen, element) in enumerate(self.spots):
            self._revealed[View(screen.id, element.behind)].append(n)
        self._usable: dict[View, tuple[int, ...]] = {}

    def usable(self, view: View) -> tuple[int, ...]:
        """The spots that are visible and within reach, in page order."""
        if view not in self._usable:
            spots = list(self._revealed.get(view, ()))
            if view.opened is not None:
                opener = self.spots[self.index[view.screen, view.opened]].element
                if not opener.modal:
                    gone = {opener.id, *opener.hides}
                    below = self.usable(View(view.screen, opener.behind))
                    spots += [n for n in below if self.spots[n].element.id not in gone]
            self._usable[view] = tuple(sorted(spots))
        return self._usable[view]

    def after(self, view: View, spot: int) -> View | None:
        """Where using a usable spot leads. None if the map does not know."""
        screen, element = self.spots[spot]
        if element.to is not None:
            return View(element.to)
        if element.effect == "open":
            return View(screen.id, element.id)
        if element.effect == "close" and element.behind is not None:
            return View(screen.id, self.spots[self.index[screen.id, element.behind]].element.behind)
        if element.control is not None:
            return view
        return None


State = TypeVar("State", bound=Hashable)


class Rules(Protocol[State]):
    """One job on one map: which moves are allowed, and when it is done.

    A move uses one spot. A state holds the view and the job's progress, such as which fields are
    filled; where the agent stands on the hex map is the environment's business.
    """

    @property
    def graph(self) -> SiteGraph: ...

    @property
    def start(self) -> State: ...

    @property
    def goal(self) -> int:
        """The spot that the job ends on."""

    def moves(self, state: State) -> Sequence[tuple[int, State]]:
        """Each spot that may be used, once, with the state that follows. May be empty."""

    def view(self, state: State) -> View: ...

    def progress(self, state: State) -> int:
        """How many of the job's own demands (names in `via`, fields, submits) are met."""

    def is_goal(self, state: State) -> bool: ...
