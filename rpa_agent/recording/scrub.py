"""Taking records' contents out of names before they are stored."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rpa_agent.model.sitemap import BLANK

_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")
_QUOTED = re.compile(r"(?<=[“\"‘'«])[^”\"’'»]+(?=[”\"’'»])")


class Scrubber:
    def __init__(self, texts: Iterable[str]) -> None:
        known = sorted({text for text in texts if len(text) > 1}, key=len, reverse=True)
        self._known = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, known)) or '(?!)'})(?!\w)")

    def name(self, text: str) -> str:
        """Long numbers are ids, dates or counts, and would not be the same next time."""
        text = re.sub(
            r"#\d+|\d[\d.,:/-]+\d", BLANK, _EMAIL.sub(BLANK, self._known.sub(BLANK, text))
        )
        return re.sub(r"\{\}(\W*\{\})+", BLANK, text)

    def question(self, text: str) -> str:
        return re.sub(r"\d+", BLANK, _QUOTED.sub(BLANK, self.name(text)))

    def trail(self, trail: Iterable[str]) -> tuple[str, ...]:
        def part(text: str) -> str:
            kind, _, name = text.partition(":")
            return text if self.name(name) == name else "" if kind in ("section", "row") else kind

        return tuple(filter(None, map(part, trail)))
