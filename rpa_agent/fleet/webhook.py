"""Telling another program that a run has ended, or that a row needs review."""

from __future__ import annotations

import hmac
import json
import os
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, Self

from rpa_agent.model.errors import InputError, RpaError

_TIMEOUT_S = 10


@dataclass(frozen=True)
class Webhook:
    """Its address often holds a token, so it is never stored or shown."""

    url: str
    key: str | None

    @classmethod
    def from_environment(cls) -> Self | None:
        if not (url := os.environ.get("RPA_WEBHOOK")):
            return None
        if not url.startswith(("http://", "https://")):
            raise InputError("RPA_WEBHOOK must start with http:// or https://.")
        return cls(url, os.environ.get("RPA_SECRET_WEBHOOK_KEY"))

    def post(self, event: dict[str, Any], note: Callable[[str], None]) -> None:
        body = json.dumps({**event, "text": _in_words(event)}).encode()
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["X-RPA-Signature"] = (
                f"sha256={hmac.new(self.key.encode(), body, 'sha256').hexdigest()}"
            )
        try:
            urllib.request.urlopen(
                urllib.request.Request(self.url, body, headers), timeout=_TIMEOUT_S
            ).close()
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "code", None) or type(getattr(error, "reason", error)).__name__
            note(said := f"The webhook did not take {event['event']} ({cause}).")
            raise RpaError(said) from None


def _in_words(event: dict[str, Any]) -> str:
    """What a chat service shows. It holds nothing that a site or a row said."""
    if event["event"] == "row.needs_review":
        return f"Line {event['line']} of run {event['run']} needs review."
    tally = ", ".join(f"{count:,} {status}" for status, count in event["counts"].items())
    return f"Run {event['run']} of {event['name']} is {event['state']}: {tally or 'no rows'}."
