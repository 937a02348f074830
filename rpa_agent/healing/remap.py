"""Bringing a site map up to date with a repair."""

from __future__ import annotations

from collections.abc import Sequence

from rpa_agent.model.bot import Step
from rpa_agent.model.sitemap import Cues, Element, Screen, SiteMap
from rpa_agent.model.text import label_key


def remap(
    site: SiteMap, before: Sequence[Step], after: Sequence[Step], seen: Sequence[Screen]
) -> SiteMap:
    """The map with the screens that were `seen` in place of their old selves, and the new cues."""
    site = site.model_copy(deep=True)
    if seen:
        _replace_screens(site, _moves(site, before, after, seen), seen)
    elements = {f"{s.id}/{element.id}": element for s in site.screens for element in s.elements}
    for step in after:
        if step not in before and step.element in elements:
            for cue in Cues.model_fields:
                setattr(elements[step.element], cue, getattr(step.target, cue))
    return site


def _moves(
    site: SiteMap, before: Sequence[Step], after: Sequence[Step], seen: Sequence[Screen]
) -> dict[str, str]:
    """For each old screen that was seen again, there or at a new address: its new id."""
    fresh = {screen.id for screen in seen}
    now = {(step.field, step.value): step.element.partition("/")[0] for step in after}
    moves = {
        step.element.partition("/")[0]: now[step.field, step.value]
        for step in before
        if (step.field or step.value) and now.get((step.field, step.value)) in fresh
    }
    for screen in seen:
        there = [old.id for old in site.screens if old.address == screen.address]
        moves |= {old: screen.id for old in there if len(there) == 1 or old == screen.id}
    return moves


def _replace_screens(site: SiteMap, moves: dict[str, str], seen: Sequence[Screen]) -> None:
    old = {moves[screen.id]: screen for screen in site.screens if screen.id in moves}
    links = {e.href: e.to for s in site.screens for e in s.elements if e.href and e.to}
    fresh = {screen.id: screen.model_copy(deep=True) for screen in seen}
    kept = [s for s in site.screens if s.id not in moves and s.id not in fresh]
    site.screens, site.entry = [*kept, *fresh.values()], moves.get(site.entry, site.entry)
    for screen in fresh.values():
        earlier = old[screen.id].elements if screen.id in old else []
        # Where a write leads cost a real row to learn.
        outcomes = {(e.name, e.html_name): e.to for e in earlier if e.effect == "write"}
        for element in screen.elements:
            if element.effect == "write":
                element.to = outcomes.get((element.name, element.html_name))
            elif element.effect == "goto" and element.to not in fresh:
                element.to = links.get(element.href)
        if screen.record:
            screen.elements += _of_other_records(earlier, screen.elements)
    ids = {screen.id for screen in site.screens}
    for element in (element for screen in site.screens for element in screen.elements):
        to = moves.get(element.to or "", element.to)
        element.to = to if to in ids else None


def _of_other_records(earlier: Sequence[Element], shown: Sequence[Element]) -> list[Element]:
    """Exploring saw few records, and one in another state has buttons that those lack."""
    ids, names = {e.id for e in shown}, {label_key(e.name) for e in shown}
    extra: dict[str, Element] = {}
    for element in earlier:
        own = element.behind is None and not element.control and not element.form
        if element.id not in ids and (
            element.behind in extra or (own and label_key(element.name) not in names)
        ):
            extra[element.id] = element
    return list(extra.values())
