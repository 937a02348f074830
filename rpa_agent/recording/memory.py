"""What trying elements has taught, so that a menu on every screen is not opened on each."""

from __future__ import annotations

from dataclasses import replace

from rpa_agent.browser.guard import Request
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.visits import Sighting, Visit


class Memory:
    def __init__(self) -> None:
        self.background: set[str] = set()
        """Writes that pages try by themselves as they load."""
        self.covered: set[object] = set()
        """Elements that cannot be clicked even on a fresh page."""
        self._on_screen: dict[object, list[Sighting]] = {}
        self._last: dict[object, object] = {}
        self._everywhere: dict[object, list[Sighting]] = {}

    def note_background(self, request: Request, addresses: Addresses) -> None:
        self.background.add(f"{request.method} {addresses.path(request.url)}")

    def is_background(self, request: Request, addresses: Addresses) -> bool:
        return (
            request.kind != "Document"
            and f"{request.method} {addresses.path(request.url)}" in self.background
        )

    @staticmethod
    def _key(sighting: Sighting) -> object:
        """A section's title does one thing while its items are hidden, and another while they show."""
        return tuple((one.node.key, one.node.unseen) for one in [*sighting.chain, sighting])

    def note(self, visit: Visit, sighting: Sighting, addresses: Addresses) -> None:
        """An element that did the same on two screens is taken to do so on all."""
        own = [s for s in visit.sightings if s.node is sighting.node]
        family = own + [s for s in visit.sightings if any(opener in own for opener in s.chain)]
        key = self._key(sighting)
        if not sighting.record:
            self._on_screen[addresses.pattern(visit.url), key] = family
        result = [(s.node.key, s.effect, s.url and addresses.path(s.url)) for s in family]
        has_form = sighting.node.form or any(s.node.control for s in family)
        sure = sighting.effect == "write" and sighting.url
        if len(family) > 1 and not sighting.in_chrome:
            key = self._menu_key(visit, sighting, addresses)
        if self._last.get(key) == result and (sure or sighting.in_chrome or not has_form):
            self._everywhere[key] = family
        self._last[key] = result

    def _menu_key(self, visit: Visit, sighting: Sighting, addresses: Addresses) -> object:
        """A page's own "Actions" menu is another one on another kind of record."""
        start, blank, _ = addresses.path(visit.url).partition(BLANK)
        return self._key(sighting), blank and start

    def recall(self, visit: Visit, sighting: Sighting, addresses: Addresses) -> bool:
        """Fill in what the element does, if that is known."""
        key = self._key(sighting)
        family = (
            self._everywhere.get(key)
            or self._everywhere.get(self._menu_key(visit, sighting, addresses))
            or self._on_screen.get((addresses.pattern(visit.url), key))
        )
        if family is None or sighting.record:
            return False
        here = {one.node.key: one for one in visit.sightings}
        copies: dict[Sighting | None, Sighting | None] = {family[0].behind: sighting.behind}
        for old in family:
            hides = [here[one.node.key] for one in old.hides if one.node.key in here]
            new = replace(old, behind=copies[old.behind], hides=hides)
            if old is family[0]:
                vars(sighting).update(vars(new), node=sighting.node, places=sighting.places)
                new = sighting
            else:
                visit.sightings.append(new)
            copies[old] = new
            here[new.node.key] = new
        return True
