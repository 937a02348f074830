"""Where each element stands in its site: its level of detail (LOD) and its ancestry code."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import BLANK, Screen, SiteMap

Code = tuple[int, ...]
"""Region numbers, outermost first: module, screen, then containers. Numbers start at 1."""

DOMINANT = 0.7
"""A part of the address that this share of the screens have in common does not tell modules."""


class Region(NamedTuple):
    kind: Literal["module", "screen", "container"]
    name: str


class Hierarchy:
    def __init__(self, graph: SiteGraph) -> None:
        self.graph = graph
        self.regions: dict[Code, Region] = {}
        self._children: dict[tuple[Code, str], Code] = {}
        self._views: dict[View, Code] = {}
        self.screen_levels = _screen_levels(graph.site)
        screens = sorted(graph.site.screens, key=lambda screen: self.screen_levels[screen.id])
        for screen, module in zip(screens, _modules(screens), strict=True):
            family = self._child((), module, Region("module", module))
            self._views[View(screen.id)] = self._child(
                family, screen.id, Region("screen", screen.name)
            )
        self.codes = [self._code(spot) for spot in range(len(graph.spots))]
        self.levels = [self.screen_levels[screen.id] for screen, _ in graph.spots]
        """Each spot's LOD: how many changes of screen lie between the entry and it."""

    def view_code(self, view: View) -> Code:
        """The region of a screen, or of what an opener reveals on it."""
        if view not in self._views:
            assert view.opened is not None
            opener = self.graph.index[view.screen, view.opened]
            region = Region("container", self.graph.spots[opener].element.label)
            self._views[view] = self._child(self._code(opener), f">{view.opened}", region)
        return self._views[view]

    def _code(self, spot: int) -> Code:
        screen, element = self.graph.spots[spot]
        code = self.view_code(View(screen.id, element.behind))
        around: tuple[str, ...] = ()
        if element.behind is not None:
            around = self.graph.spots[self.graph.index[screen.id, element.behind]].element.trail
        for part in element.trail:
            if part not in around:
                kind, _, name = part.partition(":")
                code = self._child(code, part, Region("container", name or kind))
        return code

    def _child(self, parent: Code, key: str, region: Region) -> Code:
        if (parent, key) not in self._children:
            code = (*parent, len(self.regions) + 1)
            self._children[parent, key] = code
            self.regions[code] = region
        return self._children[parent, key]


def jaccard(first: Sequence[int], second: Sequence[int]) -> float:
    """The Jaccard coefficient of two codes, zero-padded to one length, as term frequencies."""
    # Only the shorter code is padded, so a zero is never shared.
    shared = sum(min(first.count(n), second.count(n)) for n in set(first).intersection(second))
    return shared / (2 * max(len(first), len(second)) - shared)


def _screen_levels(site: SiteMap) -> dict[str, int]:
    screens = {screen.id: screen for screen in site.screens}
    levels: dict[str, int] = {}
    # A screen that nothing leads to starts a tree of its own, so that the LOD rule holds there too.
    for root in (site.entry, *screens):
        if root in levels:
            continue
        levels[root] = max(levels.values(), default=-1) + 1
        queue = deque([root])
        while queue:
            here = queue.popleft()
            for element in screens[here].elements:
                if element.to is not None and element.to not in levels:
                    levels[element.to] = levels[here] + 1
                    queue.append(element.to)
    return levels


def _modules(screens: Sequence[Screen]) -> list[str]:
    """Each screen's module: the first part of its address that most screens do not share."""
    addresses = [
        [part for part in re.split(r"[/?#&!]", screen.address) if re.search(r"[^\W_]|{}", part)]
        for screen in screens
    ]
    names = ["home"] * len(screens)
    undecided = list(range(len(screens)))
    for depth in range(max(map(len, addresses))):
        undecided = [n for n in undecided if depth < len(addresses[n])]
        for n in undecided:
            names[n] = addresses[n][depth].replace(BLANK, "") or "records"
        common = Counter(names[n] for n in undecided).most_common(1)
        if not common or common[0][1] <= DOMINANT * len(screens):
            break
        undecided = [n for n in undecided if names[n] == common[0][0]]
    return names
