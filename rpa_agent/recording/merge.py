"""Adding newly seen screens to a site map."""

from __future__ import annotations

from collections.abc import Sequence

from rpa_agent.model.address import path_of, query_of
from rpa_agent.model.sitemap import Element, Samples, Screen, SiteMap
from rpa_agent.model.text import digest


def _fields(screen: Screen) -> set[tuple[str, str]]:
    return {(e.name, e.html_name) for e in screen.elements if e.control and e.behind is None}


def _counterpart(site: SiteMap, new: Screen) -> Screen | None:
    def likeness(old: Screen) -> float:
        ours, theirs = _fields(old), _fields(new)
        return len(ours & theirs) / len(ours | theirs) if ours | theirs else 1

    def agrees(old: Screen) -> bool:
        asked = dict(query_of(new.address))
        return all(asked.get(key, value) == value for key, value in query_of(old.address))

    there = [s for s in site.screens if path_of(s.address) == path_of(new.address) and agrees(s)]
    best = max(there, key=likeness, default=None)
    return best if best is not None and likeness(best) >= 0.5 else None


def _same(old: Element, new: Element) -> bool:
    """Scrubbing knows different things each time, so the trail and the id can differ."""
    cues = ("role", "name", "control", "form", "html_name", "record", "behind", "hover")
    alike = all(getattr(old, cue) == getattr(new, cue) for cue in cues)
    placed = old.sections[-1:] == new.sections[-1:] or not (old.twin or new.twin)
    return (
        alike
        and placed
        and path_of(old.href) == path_of(new.href)
        and bool(old.name or old.column == new.column)
    )


def merge(site: SiteMap, screens: Sequence[Screen]) -> dict[tuple[str, str] | str, str]:
    """Add the screens to the map. Returns the id that each screen, and each element, has there."""
    ids: dict[tuple[str, str] | str, str] = {}
    targets = []
    for new in screens:
        old = _counterpart(site, new)
        if old is None:
            old = new.model_copy(update={"id": digest(new.id, len(site.screens)), "elements": []})
            site.screens.append(old)
        ids[new.id] = old.id
        targets.append(old)
    links = {
        e.href: e.to
        for s in site.screens
        for e in s.elements
        if e.effect == "goto" and e.to and e.href
    }
    for new, screen in zip(screens, targets, strict=True):
        for seen in new.elements:
            element = seen.model_copy()
            element.behind = seen.behind and ids[new.id, seen.behind]
            element.to = (
                ids[seen.to] if seen.to else links.get(seen.href) if seen.effect == "goto" else None
            )
            known = next(
                (e for e in screen.elements if e.id == element.id or _same(e, element)), None
            )
            if known is None:
                screen.elements.append(known := element)
            elif known.effect in ("unknown", "none") or (
                known.to is None and element.to and known.effect != "open"
            ):
                known.effect = "write" if known.effect == "write" else element.effect
                known.to, known.modal = element.to, element.modal
                known.action, known.confirm = (
                    known.action or element.action,
                    known.confirm or element.confirm,
                )
            known.derived |= element.derived
            ids[new.id, seen.id] = known.id
        by_id = {element.id: element for element in screen.elements}
        for seen in new.elements:
            if seen.hides:
                by_id[ids[new.id, seen.id]].hides = tuple(
                    ids[new.id, hidden] for hidden in seen.hides
                )
    return ids


def merge_samples(samples: Samples, new: Samples, ids: dict[tuple[str, str] | str, str]) -> None:
    renamed = {old[1]: now for old, now in ids.items() if isinstance(old, tuple)}
    for key, names in new.names.items():
        key = renamed.get(key, key)
        samples.names[key] = list(dict.fromkeys([*samples.names.get(key, ()), *names]))
    samples.prefixes |= new.prefixes


def keep_outcomes(site: SiteMap, earlier: SiteMap) -> None:
    """Where a write leads cost a real row to learn, so it outlives a new recording."""
    now = {old.id: _counterpart(site, old) for old in earlier.screens}
    for old in earlier.screens:
        for write in (e for e in old.elements if e.effect == "write" and e.to is not None):
            screen, landing = now[old.id], now[write.to or ""]
            for element in screen.elements if screen and landing else ():
                if element.id == write.id and element.effect == "write" and landing:
                    element.to = element.to or landing.id
