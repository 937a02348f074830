"""An event log in memory."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple


class LoggedTask(NamedTuple):
    """One activity that one resource did for one case. Both times have a time zone."""

    case: str
    activity: str
    resource: str
    start: datetime
    end: datetime

    @property
    def minutes(self) -> float:
        return (self.end - self.start).total_seconds() / 60


class EventLog:
    """Tasks in time order, whatever order they came in."""

    def __init__(
        self, tasks: Iterable[LoggedTask], *, source: str = "event log", notes: Iterable[str] = ()
    ) -> None:
        self.tasks = sorted(tasks, key=lambda task: (task.start, task.end, task))
        self.source = source
        """What messages call this log."""
        self.notes = list(notes)
        """What reading left out or assumed."""

    def cases(self) -> list[list[LoggedTask]]:
        """Each case's tasks, with the cases in order of their first start."""
        cases: dict[str, list[LoggedTask]] = {}
        for task in self.tasks:
            cases.setdefault(task.case, []).append(task)
        return list(cases.values())
