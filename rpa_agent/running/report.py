"""A run's results: the input's columns, the status, the message, and what was extracted."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Status
from rpa_agent.model.secrets import MASK
from rpa_agent.model.table import Table
from rpa_agent.model.text import label_key
from rpa_agent.running.identity import Item
from rpa_agent.running.results import write_table


def check_destination(out: Path | None, table: Table) -> None:
    """Find out now, and not after the rows have been sent."""
    if out is None:
        return
    if table.source is not None and out.exists() and out.samefile(table.source):
        raise InputError(f"--out {out} is the rows file itself. Choose another name.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if out.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"--out {out}: a file cannot be written there.")


@dataclass(frozen=True)
class RowResult:
    line: int
    cells: tuple[str, ...]
    outcome: Outcome
    earlier: bool
    """It was settled by an earlier run, and nothing was sent for it now."""


@dataclass
class Run:
    columns: list[str]
    extracted: dict[str, bool]
    """The names in [extract], and whether each is a file."""
    rows: list[RowResult]
    path: Path
    stopped: str
    """Why the run ended early, if it did."""

    @classmethod
    def of(cls, bot: Bot, table: Table, items: Sequence[Item], path: Path, *, stopped: str) -> Run:
        extracted = {
            name: bool(what.table is not None or what.download)
            for name, what in bot.task.extract.items()
        }
        masked = {table.positions[name] for name in bot.password_columns}
        # An earlier results file brings its old extracted columns along.
        stale = set(map(label_key, extracted)) - set(map(label_key, table.positions))
        kept = [n for n, name in enumerate(table.header) if label_key(name) not in stale]
        rows = [
            RowResult(
                item.row.line,
                tuple(
                    MASK if n in masked and item.row.cells[n] else item.row.cells[n] for n in kept
                ),
                item.outcome,
                item.earlier,
            )
            for item in items
            if item.outcome is not None
        ]
        return cls([table.header[n] for n in kept], extracted, rows, path, stopped)

    @property
    def counts(self) -> dict[Status, int]:
        return dict(Counter(row.outcome.status for row in self.rows))

    @property
    def ok(self) -> bool:
        return set(self.counts) <= {"succeeded", "ready"}

    @property
    def header(self) -> list[str]:
        return [*self.columns, "rpa_status", "rpa_message", *self.extracted]

    def lines(self) -> Iterator[list[str]]:
        for row in self.rows:
            found = [row.outcome.extracted.get(name, "") for name in self.extracted]
            yield [*row.cells, row.outcome.status, row.outcome.message, *found]

    def save(self, fallback: Path) -> None:
        try:
            write_table(self.path, self.header, self.lines())
        except InputError as error:  # as when a spreadsheet has it open
            self.path, self.stopped = fallback, f"{self.stopped} {error}".strip()
            write_table(self.path, self.header, self.lines())
