"""Finding the elements that a task's words name."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from rpa_agent.model import template
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import BLANK, Samples
from rpa_agent.model.task import RECORD_PREFIX
from rpa_agent.model.text import closest, fold, label_key


@dataclass(frozen=True)
class Waypoint:
    """One name in `via`."""

    text: str
    spots: frozenset[int]
    picks: bool
    """It is a record's name, and `spots` are the lists in which to look for it."""


class Labels:
    def __init__(self, graph: SiteGraph, samples: Samples) -> None:
        self._graph = graph
        self._samples = samples
        self._named: dict[str, list[int]] = defaultdict(list)
        for n, (_, element) in enumerate(graph.spots):
            names = (element.name.replace(BLANK, ""), *element.aliases)
            for key in {label_key(name) for name in names if name}:
                self._named[key].append(n)

    def fields(self, label: str) -> frozenset[int]:
        """The fields that it names. In one form, a field's own name beats another's alias."""
        spots = self._graph.spots
        found = [n for n in self._find(label) if spots[n].element.control]
        key = label_key(label.rpartition(" > ")[2])
        exact = {n for n in found if label_key(spots[n].element.name) == key}
        taken = {(spots[n].screen.id, spots[n].element.form) for n in exact}
        return frozenset(
            n
            for n in found
            if n in exact or (spots[n].screen.id, spots[n].element.form) not in taken
        )

    def actions(self, label: str) -> frozenset[int]:
        return frozenset(n for n in self._find(label) if not self._graph.spots[n].element.control)

    def waypoint(self, text: str) -> Waypoint:
        lists = [
            (n, spot.element) for n, spot in enumerate(self._graph.spots) if spot.element.record
        ]
        if template.columns(text) or text.startswith(RECORD_PREFIX):
            return Waypoint(text.removeprefix(RECORD_PREFIX), frozenset(n for n, _ in lists), True)
        name = template.literal(text)
        if named := self.actions(name):
            return Waypoint(text, named, False)
        holding = {
            key for key, rows in self._samples.names.items() if fold(name) in map(fold, rows)
        }
        return Waypoint(text, frozenset(n for n, element in lists if element.id in holding), True)

    def _find(self, label: str) -> list[int]:
        if whole := self._named.get(label_key(label)):
            return whole
        *sections, last = (label_key(part) for part in label.split(">"))
        for start in (1, 0):  # a screen's name counts only if no section has that name
            if found := [
                n
                for n in self._named.get(last, ())
                if set(sections) <= set(map(label_key, self.surroundings(n)[start:]))
            ]:
                return found
        return []

    def surroundings(self, spot: int) -> list[str]:
        """Its screen's name, then the names of what reveals it and what contains it."""
        screen, element = self._graph.spots[spot]
        names = element.sections
        while element.behind is not None:
            element = self._graph.spots[self._graph.index[screen.id, element.behind]].element
            names.insert(0, element.name)
        return [screen.name, *dict.fromkeys(filter(None, names))]

    def place(self, spot: int) -> str:
        """A spot as a message names it."""
        label = self._graph.spots[spot].element.label
        return f'"{label}" ({" > ".join(dict.fromkeys(self.surroundings(spot)))})'

    def near(self, label: str, *, fields: bool, cutoff: int = 55) -> list[int]:
        """The spots whose names are most like it."""
        first: dict[str, int] = {}
        for n, (_, element) in enumerate(self._graph.spots):
            if bool(element.control) == fields:
                first.setdefault(element.name, n)
        return [first[name] for name in closest(label.rpartition(">")[2], first, cutoff=cutoff)]

    def hint(self, label: str, *, fields: bool) -> str:
        near = self.near(label, fields=fields) or self.near(label, fields=fields, cutoff=0)
        return f" Closest: {', '.join(map(self.place, near))}." if near else ""
