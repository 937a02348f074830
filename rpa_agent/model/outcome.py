"""How a row ends."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from rpa_agent.model.errors import RpaError

Status = Literal["succeeded", "rejected", "failed", "needs_review", "ready", "waiting"]
"""`ready` is a dry run's `succeeded`. A row is `waiting` only while its run is going."""


@dataclass(frozen=True)
class Outcome:
    status: Status
    message: str = ""
    extracted: dict[str, str] = field(default_factory=dict)
    screenshot: str = ""


class RowError(RpaError):
    """Stops a row. Its type gives the row's status, unless something has been written."""

    status: Status = "failed"


class Stuck(RowError):
    """The bot cannot go on: the page is not as it should be."""


class Refused(RowError):
    """The data or the site said no."""

    status = "rejected"


class Unconfirmed(RowError):
    """A write was answered with something other than success or the same form with errors."""

    status = "needs_review"
