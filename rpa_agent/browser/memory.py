"""Answers that a page asks for on every load, and that have not been seen to change."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

FRESH_S = 10.0
"""An answer is used for this long: no older than in a form that a person has just opened."""
_MOST_ANSWERS = 64


@dataclass
class _Kept:
    body: str | None
    """In base64. None once two answers have differed."""
    headers: list[dict[str, str]]
    until: float = 0.0


class Memory:
    """One sign-in's. An answer is used again only after it has come twice, byte for byte."""

    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}

    def recall(self, url: str) -> tuple[str, dict[str, Any]] | None:
        """The command that answers a paused request."""
        kept = self._kept.get(url)
        if kept is None or kept.body is None or time.monotonic() > kept.until:
            return None
        answer = {"responseCode": 200, "responseHeaders": kept.headers, "body": kept.body}
        return "Fetch.fulfillRequest", answer

    def wants(self, url: str, headers: dict[str, str]) -> bool:
        kept = self._kept.get(url)
        return (
            (len(self._kept) < _MOST_ANSWERS if kept is None else kept.body is not None)
            and "no-store" not in headers.get("cache-control", "")
            and "set-cookie" not in headers
        )

    def note(self, url: str, headers: dict[str, str], body: str) -> None:
        if kept := self._kept.get(url):
            kept.body, kept.until = body if body == kept.body else None, time.monotonic() + FRESH_S
            return
        lasting = set(headers) - {"content-encoding", "content-length"}
        self._kept[url] = _Kept(body, [{"name": name, "value": headers[name]} for name in lasting])


class Blank(Memory):
    """Lets no read through, to show whether a form depends on any."""

    asked = False

    def recall(self, url: str) -> tuple[str, dict[str, Any]]:
        self.asked = True
        return "Fetch.failRequest", {"errorReason": "Aborted"}
