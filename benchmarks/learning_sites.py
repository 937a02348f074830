"""Seeded synthetic site maps, for sizes that no recorded map has and for tests."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rpa_agent.hexmap.navigation import harmless_moves
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element, Screen, SiteMap

FIELDS = 8


def synthetic_site(elements: int, *, seed: int = 0) -> SiteMap:
    """About `elements` elements. Each screen repeats a bar with a link to each module and a menu,
    and has links down its module's tree, a few across it, a form, and sometimes a dialog."""
    rng = random.Random(seed)
    modules = max(2, round(elements**0.5 / 4))
    count = max(modules + 3, elements // (modules + FIELDS + 10))
    family = [0, *range(modules)]
    children: dict[int, list[int]] = {n: [] for n in range(count)}
    for n in range(len(family), count):
        family.append(rng.randrange(modules))
        kin = [k for k in range(1, n) if family[k] == family[n]]
        children[rng.choice(kin[-4:])].append(n)

    def link(name: str, to: int, trail: str, behind: str | None = None) -> Element:
        return Element(
            id=name,
            role="link",
            name=name,
            trail=(trail,),
            behind=behind,
            effect="goto",
            to=f"s{to}",
            ms=rng.randrange(40, 400),
        )

    screens = []
    for n in range(count):
        parts = [link(f"Module {m}", m + 1, "nav") for m in range(modules)]
        parts.append(Element(id="menu", role="button", name="Account", effect="open"))
        parts += [link("Home", 0, "menu", "menu"), link("Help", 1, "menu", "menu")]
        parts += [link(f"Page {child}", child, "main") for child in children[n]]
        if n and rng.random() < 0.3:
            parts.append(link("See also", rng.randrange(n), "main"))
        form: dict[str, Any] = {"form": "edit", "trail": ("form",)}
        parts += [
            Element(id=f"f{k}", role="textbox", name=f"Field {k}", control="text", **form)
            for k in range(FIELDS)
        ]
        parts.append(
            Element(id="save", role="button", name="Save", effect="write", submits=True, **form)
        )
        parts.append(Element(id="export", role="link", name="Export", effect="download"))
        parts.append(Element(id="ask", role="button", name="Delete", effect="open", modal=True))
        parts.append(Element(id="no", role="button", name="Cancel", behind="ask", effect="close"))
        parts.append(Element(id="yes", role="button", name="Confirm", behind="ask", effect="write"))
        address = f"/module{family[n]}/page{n}" if n else "/"
        screens.append(Screen(id=f"s{n}", name=f"Page {n}", address=address, elements=parts))
    return SiteMap(name="synthetic", url="http://127.0.0.1/", entry="s0", screens=screens)


class Filling(NamedTuple):
    view: View
    filled: int = 0


@dataclass(frozen=True)
class FormJob:
    """Fill one screen's fields in page order, then use `goal`. Leaving the screen empties them."""

    graph: SiteGraph
    fields: tuple[int, ...]
    goal: int

    @classmethod
    def hardest(cls, graph: SiteGraph, count: int) -> list[FormJob]:
        """The jobs with the longest paths: one for each screen that has a form within reach."""
        distances, queue = {graph.entry: 0}, [graph.entry]
        jobs: dict[str, tuple[int, FormJob]] = {}
        for view in queue:
            for _, after in harmless_moves(graph, view):
                if after not in distances:
                    distances[after] = distances[view] + 1
                    queue.append(after)
            usable = {spot: graph.spots[spot].element for spot in graph.usable(view)}
            for goal, button in usable.items():
                if button.submits and button.form and button.behind == view.opened:
                    fields = tuple(
                        n for n, e in usable.items() if e.control and e.form == button.form
                    )
                    length = distances[view] + len(fields)
                    if fields and length > jobs.get(view.screen, (0,))[0]:
                        jobs[view.screen] = (length, cls(graph, fields, goal))
        return [job for _, job in sorted(jobs.values(), key=lambda entry: -entry[0])[:count]]

    @property
    def start(self) -> Filling:
        return Filling(self.graph.entry)

    def moves(self, state: Filling) -> Sequence[tuple[int, Filling]]:
        due = (*self.fields, self.goal)[state.filled]
        moves = []
        for spot in self.graph.usable(state.view):
            effect = self.graph.spots[spot].element.effect
            after = self.graph.after(state.view, spot)
            if spot == due:
                moves.append((spot, Filling(state.view, state.filled + 1)))
            elif after is not None and effect in ("goto", "open", "close"):
                moves.append((spot, Filling(after, 0 if effect == "goto" else state.filled)))
        return moves

    def view(self, state: Filling) -> View:
        return state.view

    def progress(self, state: Filling) -> int:
        return state.filled

    def is_goal(self, state: Filling) -> bool:
        return state.filled > len(self.fields)
