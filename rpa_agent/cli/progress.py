"""Progress on stderr."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from rpa_agent.cli.options import say
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.text import counted
from rpa_agent.running.batch import Watcher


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

    def __enter__(self) -> RunProgress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def starting(self, new: int, done: int) -> None:
        say(f"{counted(new, 'new row')}, {done:,} already done.", aside=True)
        self._task = self._bar.add_task("", total=new)

    def finished(self, line: int, outcome: Outcome) -> None:
        self._bar.start()
        self._counts[outcome.status] += 1
        if outcome.status not in ("succeeded", "ready"):
            self.note(f"Line {line} {outcome.status}: {outcome.message}")
        tally = ", ".join(f"{count} {status}" for status, count in self._counts.items())
        self._bar.update(self._task, advance=1, description=tally)

    def note(self, text: str) -> None:
        say(text, aside=True)
