"""A run's results: the input's columns, the status, the message, and what was extracted."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa

from rpa_agent.fleet.plan import OPEN, Plan, find_run
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import Record, cases
from rpa_agent.ledger.shelf import MADE, Shelf
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Status
from rpa_agent.running.results import write_table


def check_destination(out: Path | None, source: Path | None) -> None:
    """Find out now, and not after the rows have been sent."""
    if out is None:
        return
    if source is not None and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"--out {out} is the rows file itself. Choose another name.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if out.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"--out {out}: a file cannot be written there.")


def files_beside(results: Path) -> Path:
    return results.with_name(f"{results.stem}-files")


@dataclass(frozen=True, slots=True)
class RowResult:
    line: int
    cells: tuple[str, ...]
    outcome: Outcome
    earlier: bool
    """It was settled by an earlier run, and nothing was sent for it now."""

    @classmethod
    def of(cls, case: Record, plan: Plan) -> RowResult:
        status: Status = "waiting" if case.status in OPEN else case.status
        outcome = Outcome(status, case.message, case.extracted, case.screenshot)
        return cls(case.line, tuple(case.cells[n] for n in plan.shown), outcome, case.earlier)


@dataclass
class Run:
    id: str
    columns: list[str]
    extracted: dict[str, bool]
    """The names in [extract], and whether each is a file."""
    rows: list[RowResult]
    path: Path
    stopped: str
    """Why the run ended early, if it did."""

    @classmethod
    def export(cls, ledger: Ledger, name: str, out: Path | None = None) -> Run:
        """Read a run from the ledger, and write its results and its workers' files."""
        shown = (
            cases.c[n]
            for n in ("line", "cells", "status", "message", "extracted", "screenshot", "earlier")
        )
        with ledger.reading() as db:
            plan = Plan.of_run(run := find_run(db, name))
            found = db.execute(
                sa.select(*shown).where(cases.c.run == run.id).order_by(cases.c.place)
            )
            rows = [RowResult.of(case, plan) for case in found]
        check_destination(out, Path(plan.source) if plan.source else None)
        own = ledger.workspace.private / "runs" / run.id / "results.csv"
        result = cls(run.id, plan.columns, plan.extracted, rows, out or own, run.why)
        result._unpack(Shelf(ledger, run.id), own.with_name("screenshots"))
        try:
            write_table(result.path, result.header, result.lines())
        except InputError as error:  # as when a spreadsheet has it open
            result.path, result.stopped = own, f"{result.stopped} {error}".strip()
            write_table(own, result.header, result.lines())
        return result

    def _unpack(self, shelf: Shelf, pictures: Path) -> None:
        def here(name: str, folder: Path) -> str:
            if name.startswith(MADE):
                return str(shelf.unpack(name, folder) or "")
            return "" if folder is pictures and not Path(name).is_file() else name  # it was pruned

        files = {name for name, is_file in self.extracted.items() if is_file}
        for n, row in enumerate(self.rows):
            found, picture = row.outcome.extracted, row.outcome.screenshot
            if picture or files:
                found = found | {
                    k: here(found[k], files_beside(self.path)) for k in files & found.keys()
                }
                outcome = replace(row.outcome, extracted=found, screenshot=here(picture, pictures))
                self.rows[n] = replace(row, outcome=outcome)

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
