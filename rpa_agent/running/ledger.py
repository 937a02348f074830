"""The ledger: the durable truth about each row."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Status
from rpa_agent.model.workspace import Workspace

FORMAT = 1

_schema = sa.MetaData()
_format = sa.Table("format", _schema, sa.Column("version", sa.Integer, primary_key=True))
_facts = sa.Table(
    "facts",
    _schema,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, primary_key=True),
)
_rows = sa.Table(
    "rows",
    _schema,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("identity", sa.Text, primary_key=True),
    sa.Column("marks", sa.Integer, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("extracted", sa.JSON, nullable=False),
    sa.Column("screenshot", sa.Text, nullable=False),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
    sa.Column("attempt", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("place", sa.Integer, nullable=False),
    sa.Column("cells", sa.Text, nullable=False),
)
_events = sa.Table(
    "events",
    _schema,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("identity", sa.Text, nullable=False),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("at", sa.Text, nullable=False),
    sa.Column("step", sa.Integer),
    sa.Column("what", sa.Text, nullable=False),
    sa.Index("events_of_row", "scope", "identity"),
)


@dataclass(frozen=True, slots=True)
class Print:
    """A row as the ledger knows it: by digests, never by its values."""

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
    """How often the row has been marked. Only one run can take it from one number to the next."""
    status: Status | Literal["sending"]
    message: str
    extracted: dict[str, str]
    screenshot: str
    run: str

    @property
    def sent(self) -> bool:
        return self.status in ("succeeded", "needs_review", "sending")

    @property
    def outcome(self) -> Outcome:
        if self.status == "sending":
            message = "A run stopped after it had sent this row, and before it saw the answer."
            return Outcome("needs_review", message)
        return Outcome(self.status, self.message, self.extracted, self.screenshot)


Event = tuple[int | None, str]
"""A step's number, and what happened."""


class Ledger:
    """One bot's rows on one site."""

    def __init__(self, workspace: Workspace, scope: str, run: str) -> None:
        self.scope, self.run = scope, run
        self._path = workspace.private / "ledger.sqlite3"

    def __enter__(self) -> Self:
        url = sa.URL.create("sqlite", database=str(self._path))
        self._engine = sa.create_engine(url, connect_args={"timeout": 60})
        with self._transaction() as db:
            db.exec_driver_sql("PRAGMA journal_mode=WAL")
            for table in _schema.sorted_tables:
                db.execute(sa.schema.CreateTable(table, if_not_exists=True))
                for index in table.indexes:
                    db.execute(sa.schema.CreateIndex(index, if_not_exists=True))
            version = db.scalar(sa.select(sa.func.max(_format.c.version)))
            if version is None:
                db.execute(insert(_format).values(version=FORMAT).on_conflict_do_nothing())
            elif version > FORMAT:
                raise InputError(f"{self._path} is from a later release. Upgrade rpa-agent.")
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except sa.exc.DatabaseError as error:
            raise InputError(
                f"{self._path}: the ledger cannot be used ({error.orig}). If it is damaged, restore "
                "it from a backup: without it, rows that were sent would be sent again."
            ) from None

    def facts(self, kind: str) -> list[str]:
        query = sa.select(_facts.c.value).where(_facts.c.scope == self.scope, _facts.c.kind == kind)
        with self._transaction() as db:
            return list(db.scalars(query))

    def add_fact(self, kind: str, value: str) -> None:
        with self._transaction() as db:
            db.execute(
                insert(_facts)
                .values(scope=self.scope, kind=kind, value=value)
                .on_conflict_do_nothing()
            )

    def entries(self, identity: str | None = None) -> dict[str, Entry]:
        query = sa.select(_rows).where(_rows.c.scope == self.scope)
        if identity is not None:
            query = query.where(_rows.c.identity == identity)
        with self._transaction() as db:
            return {
                r.identity: Entry(
                    Print(r.identity, r.content, r.attempt, r.source, r.place, r.cells),
                    *(r.marks, r.status, r.message, r.extracted, r.screenshot, r.run),
                )
                for r in db.execute(query)
            }

    def mark(self, row: Print, marks: int, step: int) -> bool:
        """Store, durably, that the row is being sent. False if another run got there first."""
        return self._write(row, marks, marks + 1, "sending", Outcome("failed"), [(step, "marked")])

    def note(self, row: Print, events: Sequence[Event]) -> None:
        with self._transaction() as db:
            self._add_events(db, row, events)

    def finish(
        self, row: Print, marks: int, outcome: Outcome, events: Sequence[Event] = ()
    ) -> bool:
        """Store the outcome, unless another run has marked the row since it had `marks` marks."""
        return self._write(
            row, marks, marks, outcome.status, outcome, [*events, (None, outcome.status)]
        )

    def _write(
        self,
        row: Print,
        before: int,
        after: int,
        status: str,
        outcome: Outcome,
        events: Sequence[Event],
    ) -> bool:
        values: dict[str, Any] = {
            **{name: getattr(row, name) for name in Print.__slots__},
            "scope": self.scope,
            "marks": after,
            "status": status,
            "message": outcome.message,
            "extracted": outcome.extracted,
            "screenshot": outcome.screenshot,
            "run": self.run,
        }
        upsert = insert(_rows).values(values)
        statement = upsert.on_conflict_do_update(
            index_elements=["scope", "identity"], set_=values, where=_rows.c.marks == before
        )
        with self._transaction() as db:
            if won := db.execute(statement).rowcount == 1:
                self._add_events(db, row, events)
        return won

    def _add_events(self, db: sa.Connection, row: Print, events: Sequence[Event]) -> None:
        at = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        common = {"scope": self.scope, "identity": row.identity, "run": self.run, "at": at}
        if events:
            db.execute(
                _events.insert(), [{**common, "step": s, "what": what} for s, what in events]
            )
