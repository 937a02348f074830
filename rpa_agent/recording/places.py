"""Keeping a record's name out of the other addresses that spell it.

A list shows that `/src/branch/main` names a record. The same record is also in `/edit/main` and
`/archive/main.zip`, to which no list leads.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote, unquote

from rpa_agent.model.address import path_of
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording.addresses import Addresses

Parts = tuple[str, ...]


def _owner(parts: Parts) -> Parts:
    """The start of a pattern that names the record that the rest belongs to, or nothing."""
    first = next((n for n, part in enumerate(parts) if BLANK in part), len(parts))
    end = next((n for n in range(first, len(parts)) if BLANK not in parts[n]), 0)
    return parts[:end]


class Places:
    def __init__(self, addresses: Addresses, urls: Iterable[str]) -> None:
        self._addresses = addresses
        self.names: set[str] = set()
        """The records that addresses call by name."""
        self._inside: dict[Parts, set[str]] = defaultdict(set)
        self._beside: dict[Parts, set[str]] = defaultdict(set)
        for path, pattern in addresses.prefixes.items():
            if pattern.endswith(f"/{BLANK}") and path != pattern:
                parts, name = self._parts(path), path.rpartition("/")[2]
                self.names.add(unquote(name))
                spellings = {name, quote(unquote(name))}
                self._beside[parts[:-1]] |= spellings
                if owner := _owner(parts):
                    self._inside[owner] |= spellings
        self._taken = self._only_records(set(urls))
        self._stored: dict[str, str] = {}

    def pattern(self, url: str) -> str:
        """`Addresses.pattern`, without the names that are known from elsewhere."""
        if url not in self._stored:
            parts: Parts = ()
            for part in self._blanked(self._parts(url)):
                parts += (BLANK if parts in self._taken and part and BLANK not in part else part,)
            pattern = self._addresses.pattern(url)
            self._stored[url] = "/".join(parts) + pattern.removeprefix(path_of(pattern))
        return self._stored[url]

    def path(self, url: str) -> str:
        return path_of(self.pattern(url))

    def _parts(self, url: str) -> Parts:
        return tuple(self._addresses.path(url).split("/"))

    def _blanked(self, parts: Parts) -> Parts:
        owner, blanked = _owner(parts), list(parts)
        for n, part in enumerate(parts):
            # The word just after the owner says what kind of thing follows, whatever a record is called.
            inside = self._inside.get(owner, ()) if n > len(owner) else ()
            for name in sorted({*inside, *self._beside.get(parts[:n], ())}, key=len, reverse=True):
                if name in part and (name != part or name in inside):
                    blanked[n] = re.sub(rf"(?<![^.:]){re.escape(name)}(?![^.:])", BLANK, blanked[n])
        return tuple(blanked)

    def _only_records(self, urls: set[str]) -> set[Parts]:
        """The places where one owner has nothing but records. Other owners have records there too."""
        seen: dict[tuple[Parts, Parts], list[tuple[str, str]]] = defaultdict(list)
        for url in urls:
            parts = self._parts(url)
            if (owner := _owner(parts)) in self._inside:
                segments, blanked = self._addresses.segments(url), self._blanked(parts)
                for n in range(len(owner) + 1, len(parts)):
                    seen[tuple(segments[: len(owner)]), blanked[:n]].append(
                        (segments[n], blanked[n])
                    )
        return {
            place
            for (_, place), found in seen.items()
            if any(unquote(segment) in self.names for segment, _ in found)
            and all(part in (BLANK, "") for _, part in found)
        }
