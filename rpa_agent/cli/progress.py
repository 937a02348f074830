"""Progress on stderr."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from rpa_agent.cli.options import say
from rpa_agent.fleet.watching import Watcher
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.fleet.history import RunSummary


def _bar() -> Progress:
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)


@contextmanager
def crawl_progress() -> Iterator[Callable[[int, int], None]]:
    bar = _bar()
    task = bar.add_task("pages", total=None)

    def update(seen: int, queued: int) -> None:
        if seen:
            bar.start()
        bar.update(task, completed=seen, total=seen + queued)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


class RunProgress(Watcher):
    def __init__(self) -> None:
        self._bar = _bar()
        self._counts: Counter[str] = Counter()
        self._task: TaskID | None = None

    def __enter__(self) -> RunProgress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def starting(self, new: int, done: int) -> None:
        say(f"{counted(new, 'new row')}, {done:,} already done.", aside=True)
        self._task = self._bar.add_task("", total=new)

    def finished(self, run: str, line: int, outcome: Outcome) -> None:
        self._bar.start()
        self._counts[outcome.status] += 1
        if outcome.status not in ("succeeded", "ready"):
            self.note(f"Line {line} {outcome.status}: {outcome.message}")
        self._show(self._counts)

    def note(self, text: str) -> None:
        say(text, aside=True)

    def stands(self, run: RunSummary) -> None:
        """For a run that other processes carry out."""
        from rpa_agent.fleet.plan import OPEN

        if self._task is None:
            self._task, self._why = self._bar.add_task("", total=sum(run.counts.values())), ""
        if run.why != self._why and run.state == "running":
            self._why = run.why
            self.note(run.why or "A worker has taken it up.")
        ended = {status: n for status, n in run.counts.items() if status not in OPEN}
        self._bar.start()
        self._show(ended)

    def _show(self, counts: Mapping[str, int]) -> None:
        assert self._task is not None
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        self._bar.update(self._task, completed=sum(counts.values()), description=tally)


class WorkerLog(Watcher):
    def finished(self, run: str, line: int, outcome: Outcome) -> None:
        self.note(f"Run {run}, line {line}: {outcome.status}. {outcome.message}".rstrip())

    def note(self, text: str) -> None:
        say(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}", aside=True)
