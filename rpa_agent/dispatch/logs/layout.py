"""Which column, or XES attribute, holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rpa_agent.model.errors import InputError

# Without case, spaces and punctuation. The first name that a file has wins.
USUAL_NAMES = {
    "case": "caseconceptname caseid case traceid trace processinstanceid casenumber casekey",
    "activity": "conceptname activity activityname task taskname event eventname activityid",
    "resource": "orgresource resource resourcename resourceid worker user agent performer userid",
    "start": "starttime starttimestamp timestart start startedat started startdate begin",
    "end": "endtime endtimestamp completetimestamp completetime timecomplete end complete endedat "
    "completedat completed finishedat finished finishtime finish enddate "
    "timetimestamp timestamp eventtime datetime time",
    "lifecycle": "lifecycletransition lifecycle transition eventtype",
    "instance": "conceptinstance activityinstance activityinstanceid",
}
REQUIRED = ("case", "activity", "resource", "end")


class Record(NamedTuple):
    """A CSV row or an XES event, as text. After `line`, the fields are those of `USUAL_NAMES`."""

    line: int
    case: str
    activity: str
    resource: str
    start: str
    end: str
    lifecycle: str
    instance: str


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a file does not say about itself. A column left as None is found by its usual names."""

    case: str | None = None
    activity: str | None = None
    resource: str | None = None
    start: str | None = None
    end: str | None = None
    """Also the only time column of a log of start and complete events."""
    lifecycle: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    """Of the times that have no offset."""
    encoding: str | None = None

    def find(self, names: Iterable[str]) -> dict[str, str]:
        """For each role that one of `names` can fill, that name."""
        names = list(names)
        known = {_plain(name): name for name in reversed(names)}
        found = {}
        for role, usual in USUAL_NAMES.items():
            chosen = getattr(self, role, None)
            if chosen in names:
                found[role] = chosen
                continue
            wanted = [_plain(chosen)] if chosen else usual.split()
            if match := next((known[name] for name in wanted if name in known), None):
                found[role] = match
        return found

    def require(self, names: Iterable[str], source: str) -> dict[str, str]:
        """As `find`, but a log must be readable from the result."""
        names = [name for name in names if name]
        found = self.find(names)
        for role in USUAL_NAMES:
            chosen = getattr(self, role, None)
            if role not in found and (chosen or role in REQUIRED):
                what = f'column "{chosen}"' if chosen else f"{role} column"
                listed = ", ".join(f'"{name[:40]}"' for name in names[:20]) or "none"
                raise InputError(
                    f"{source}: no {what}. Its columns: {listed}. "
                    f"Name the right one with --{role}-column."
                )
        return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()) or name
