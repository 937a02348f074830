"""What is known for good of one bot's rows on one site."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import sqlalchemy as sa

from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import Record, facts, rows
from rpa_agent.model.outcome import Outcome, Status

_ALL = sa.select(rows).where(rows.c.scope == sa.bindparam("scope"))
_ONE = _ALL.where(rows.c.identity == sa.bindparam("identity"))


class Print(NamedTuple):
    """A row as the ledger knows it for good: by digests, never by its values."""

    identity: str
    content: str
    """Of the values that the task uses."""
    attempt: str
    """Of everything that could change the site's answer: the values, the task and its secrets."""
    source: str
    place: int
    cells: str


@dataclass(frozen=True, slots=True)
class Entry:
    print: Print
    marks: int
    """How often the row has been marked. Only one try can take it from one number to the next."""
    status: Status | Literal["sending"]
    message: str
    extracted: dict[str, str]
    screenshot: str

    @classmethod
    def of(cls, r: Record) -> Entry:
        mine = Print(r.identity, r.content, r.attempt, r.source, r.place, r.cells)
        return cls(mine, r.marks, r.status, r.message, r.extracted, r.screenshot)

    @property
    def sent(self) -> bool:
        """Or about to be, by a run that has it waiting. A row that was only read has no mark."""
        marked = self.marks > 0 and self.status in ("succeeded", "needs_review", "sending")
        return marked or self.status == "waiting"

    @property
    def outcome(self) -> Outcome:
        if self.status == "sending":
            message = "A worker stopped after it had sent this row, and before it saw the answer."
            return Outcome("needs_review", message)
        return Outcome(self.status, self.message, self.extracted, self.screenshot)


class Entries:
    def __init__(self, ledger: Ledger, scope: str) -> None:
        self._ledger, self.scope = ledger, scope
        self._put = ledger.upsert(rows, rows.c.marks == sa.bindparam("seen"))

    def all(self, db: sa.Connection) -> dict[str, Entry]:
        return {r.identity: Entry.of(r) for r in db.execute(_ALL, {"scope": self.scope})}

    def get(self, db: sa.Connection, identity: str) -> Entry | None:
        found = db.execute(_ONE, {"scope": self.scope, "identity": identity}).first()
        return None if found is None else Entry.of(found)

    def mark(self, db: sa.Connection, run: str, row: Print, marks: int) -> bool:
        """Store that the row is being sent. False if it has been marked since it had `marks`."""
        return self._swap(db, run, row, marks, marks + 1, "sending", Outcome("failed"))

    def finish(self, db: sa.Connection, run: str, row: Print, marks: int, outcome: Outcome) -> bool:
        return self._swap(db, run, row, marks, marks, outcome.status, outcome)

    def overrule(
        self, db: sa.Connection, run: str, row: Print, marks: int, outcome: Outcome
    ) -> None:
        """A person's word. It counts as a mark, so that no worker's late answer replaces it."""
        self._swap(db, run, row, marks, marks + 1, outcome.status, outcome)

    def _swap(
        self,
        db: sa.Connection,
        run: str,
        row: Print,
        seen: int,
        marks: int,
        status: str,
        outcome: Outcome,
    ) -> bool:
        values = {
            **row._asdict(),
            "scope": self.scope,
            "seen": seen,
            "marks": marks,
            "status": status,
            "message": outcome.message,
            "extracted": outcome.extracted,
            "screenshot": outcome.screenshot,
            "run": run,
        }
        return (
            db.execute(self._put, values, execution_options={"preserve_rowcount": True}).rowcount
            == 1
        )

    def facts(self, db: sa.Connection, kind: str) -> list[str]:
        query = sa.select(facts.c.value).where(facts.c.scope == self.scope, facts.c.kind == kind)
        return list(db.scalars(query))

    def add_fact(self, db: sa.Connection, kind: str, value: str) -> None:
        new = self._ledger.insert(facts).values(scope=self.scope, kind=kind, value=value)
        db.execute(new.on_conflict_do_nothing())
