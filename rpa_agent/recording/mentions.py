"""The contents that a page may mention, apart from those of the row that led to it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from rpa_agent.model import words
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.visits import Sighting, Visit

_NAMED = re.compile(r"(?<= [“\"«])[^”\"»]+(?=[”\"»])")
_FULL_NAME = re.compile(r"[^\W\d_a-z][^\s\d:]*( [^\s\d:]+){0,2} [^\W\d_a-z][^\s\d:]*")


def _phrases(texts: Iterable[str]) -> set[str]:
    """One word, such as a status, may as well be a button's name. A colon ends a caption."""
    return {text for text in texts if " " in text and not text.endswith(":")}


class Mentions:
    def __init__(self, atlas: Atlas, named: Collection[str], contents: Collection[str]) -> None:
        """`named` are the records that addresses call by name, and `contents` those of any list."""
        self._addresses, self._contents = atlas.addresses, contents
        self._of_record: dict[tuple[frozenset[str], str], set[str]] = defaultdict(set)
        self._record_links: set[tuple[str, str]] = set()
        for visit in atlas.visits:
            self._read(visit)
        sightings = [sighting for visit in atlas.visits for sighting in visit.sightings]
        # A record may be called "Settings". The site's own link of that name is still structure.
        self._own_words = {s.node.name for s in sightings if self._is_the_sites(s)} - set(named)
        quoted = {name for text in contents for name in _NAMED.findall(text)}
        self.everywhere = quoted - self._own_words
        """The names that rows put in quotes, and what the site calls the person who is signed in."""
        if atlas.user:
            rows = {s.record[0] for s in sightings if s.record and atlas.user in s.record[0].cells}
            names = {cell for row in rows for cell in row.cells if _FULL_NAME.fullmatch(cell)}
            self.everywhere |= (names - self._own_words) | {atlas.user}

    def on(self, visit: Visit) -> set[str]:
        """What any page showed of this page's record, and the names of the records inside that."""
        ids, path = self._addresses.ids(visit.url), self._addresses.path(visit.url)
        return {
            text
            for (its_ids, start), texts in self._of_record.items()
            if its_ids and its_ids <= ids and path.startswith(start)
            for text in texts - self._own_words
        }

    def _record(self, url: str) -> tuple[frozenset[str], str]:
        """Its ids, and its address up to the last of them: user 1 is not group 1."""
        start, blank, _ = self._addresses.path(url).rpartition(BLANK)
        return self._addresses.ids(url), start + blank or self._addresses.path(url)

    def _read(self, visit: Visit) -> None:
        here = self._record(visit.url)
        self._of_record[here] |= _phrases(visit.survey.values)
        for link in visit.sightings:
            name, there = link.node.name, self._record(link.url)
            if there[0] - here[0] and name in self._contents and not words.COMMAND.match(name):
                self._record_links.add((name, link.url))
                if here[0] < there[0]:
                    self._of_record[here].add(name)
                if link.record:
                    self._of_record[there] |= _phrases(link.record[0].cells)

    def _is_the_sites(self, sighting: Sighting) -> bool:
        node = sighting.node
        if node.control:
            return bool(node.html_name) and node.control != "dropdown"
        if node.role == "tab" and not sighting.record:
            return True
        if sighting.record and not node.href and node.tag != "tr":
            return sighting.effect != "goto"
        return (
            sighting.effect in ("goto", "write")
            and (node.name, sighting.url) not in self._record_links
        )
