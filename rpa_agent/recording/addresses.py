"""Which parts of a site's addresses name a record, and which a kind of screen."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import unquote

from rpa_agent.model.address import local, path_of, query_of
from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.text import slug

_ID = re.compile(
    r"\d+([-_.].*)?|.*[@%].*|(?=.*\d)[0-9a-f-]{7,}(\.\w+)?|(?=(.*\d){2})[\w-]{14,}|.*\d{3}.*", re.I
)
_WORD = re.compile(r"[^\W\d][^\W\d./-]*([./-][^\W\d]+){0,3}")
_ID_KEY = re.compile(r"(.*[_-])?(id|ID|pk|uid|uuid)|.*[a-z]I[dD]|record")
_PASSING_KEY = re.compile(r".*(next|redirect|return|referr?er|back|filters$|utm_).*", re.I)
TOKEN_KEY = re.compile(
    r".*(token|csrf|xsrf|nonce|sess|secret|signature|auth).*|key|sid|sig|code", re.I
)


class Addresses:
    def __init__(self, prefixes: dict[str, str]) -> None:
        self.prefixes = dict(prefixes)
        """The paths of records that have a name where others have a number, and their patterns."""
        self.ambient: set[str] = set()
        """Ids that the first screen already has, such as a tenant's."""
        self._known: dict[str, tuple[str, frozenset[str]]] = {}

    def learn(self, url: str, places: range | list[int]) -> None:
        """Note that these segments of the address name a record."""
        segments = self.segments(url)[: max(places) + 1]
        pattern = self.prefixes.get(path := "/".join(segments), path).split("/")
        self._set(path, "/".join(BLANK if n in places else s for n, s in enumerate(pattern)))

    def learn_typed(self, url: str, typed: Iterable[str]) -> None:
        """A segment that spells a typed value names the record that was saved."""
        slugs = set(map(slug, typed))
        for place, segment in enumerate(self.segments(url)):
            if segment and slug(unquote(segment)) in slugs:
                self.learn(url, [place])

    def learn_numbered(self, url: str, place: int) -> None:
        """Note that a segment such as `issue12` is a record's, whatever its number."""
        segments = self.segments(url)[: place + 1]
        stem = "/".join([*segments[:-1], re.sub(r"\d+", BLANK, segments[-1])])
        self._set(stem, stem)

    def learn_keyed(self, url: str, name: str) -> None:
        """Note that a query's key such as `edit[ann]` names a record."""
        for key, _ in query_of(local(url)):
            if key.endswith(f"[{name}]"):
                stem = f"?{key.removesuffix(f'{name}]')}{BLANK}]"
                self._set(stem, stem)

    def _set(self, path: str, pattern: str) -> None:
        if self.prefixes.get(path) != pattern:
            self.prefixes[path] = pattern
            self._known.clear()

    @staticmethod
    def segments(url: str) -> list[str]:
        return [segment.partition(";")[0] for segment in path_of(local(url)).split("/")]

    def pattern(self, url: str) -> str:
        """The address without any record's part or any token."""
        return self._read(url)[0]

    def path(self, url: str) -> str:
        return path_of(self.pattern(url))

    def ids(self, url: str) -> frozenset[str]:
        """The parts that say which record it is."""
        return self._read(url)[1] - self.ambient

    def _read(self, url: str) -> tuple[str, frozenset[str]]:
        if url not in self._known:
            segments = self.segments(url)
            blanked = [BLANK if _ID.fullmatch(segment) else segment for segment in segments]
            for end, segment in enumerate(segments):
                stem = re.sub(r"\d+", BLANK, segment)
                if stem != segment and "/".join([*segments[:end], stem]) in self.prefixes:
                    blanked[end] = stem
                learned = self.prefixes.get("/".join(segments[: end + 1]), "")
                for n, part in enumerate(learned.split("/")):
                    blanked[n] = BLANK if part == BLANK else blanked[n]
            ids = {unquote(old) for old, new in zip(segments, blanked, strict=True) if old != new}
            query = {}
            for key, value in query_of(local(url)):
                start, _, name = key.rpartition("[")
                if stem := self.prefixes.get(f"?{start}[{BLANK}]", ""):
                    ids.add(name.removesuffix("]"))
                    query[stem[1:]] = BLANK
                    continue
                if _ID_KEY.fullmatch(key) and value.strip("0"):
                    ids.add(value)
                if value and not _PASSING_KEY.fullmatch(key):
                    plain = len(value) < 32 and _WORD.fullmatch(value) and value not in ids
                    query[key] = value if plain and not TOKEN_KEY.fullmatch(key) else BLANK
            path = "/".join(blanked).rstrip("/") or "/"
            pairs = "&".join(f"{key}={value}" for key, value in sorted(query.items()))
            self._known[url] = (path + (f"?{pairs}" if pairs else ""), frozenset(ids))
        return self._known[url]
