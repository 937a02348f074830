"""Opening the ledger: a SQLite file in the workspace, or the PostgreSQL that RPA_DATABASE names."""

from __future__ import annotations

import json
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

import sqlalchemy as sa

from rpa_agent.ledger import schema
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

_LOCK = sa.text("SELECT pg_advisory_xact_lock(7303001)")
_FROZEN_MS = 10_000
"""PostgreSQL drops a client that stands still for this long in a transaction."""
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class LedgerDown(InputError):
    """The database cannot be used now."""


def storable(text: str) -> str:
    """A site's text without what a text column refuses."""
    return _UNSTORABLE.sub("\ufffd", text)


class Ledger:
    """Safe to share between threads."""

    def __init__(self, workspace: Workspace, address: str | None) -> None:
        """`address` is a PostgreSQL URL, or None for the workspace's own file."""
        self.workspace, self._skew, self._turn = workspace, 0.0, threading.Lock()
        self.is_local = address is None
        self.url = _postgres(address) if address else _sqlite(workspace)
        self.name = str(self.url.database)
        arguments: dict[str, Any] = {"timeout": 120, "isolation_level": "IMMEDIATE"}
        if address:
            self.name = f"postgresql://{self.url.host or ''}:{self.url.port or 5432}/{self.name}"
            options = f"{self.url.query.get('options', '')} -c idle_in_transaction_session_timeout="
            arguments = {"connect_timeout": 10, "options": f"{options}{_FROZEN_MS}"}
        self.engine = sa.create_engine(
            self.url,
            connect_args=arguments,
            pool_size=3,
            max_overflow=-1,
            pool_pre_ping=not self.is_local,
            hide_parameters=True,
            json_serializer=self.as_json,
        )
        if self.is_local:  # DBOS deletes by cascade
            sa.event.listen(
                self.engine, "connect", lambda db, _: db.execute("PRAGMA foreign_keys=ON")
            )

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """The workspace's ledger, made on first use. It forgets no sent row when the address changes."""
        address, note = os.environ.get("RPA_DATABASE") or None, workspace.private / "database"
        ledger = cls(workspace, address)
        used = note.read_text("utf-8").strip() if note.exists() else None
        if used not in (None, ledger.name):
            raise InputError(
                f"This workspace's ledger is {used}, and RPA_DATABASE does not name it. Set that, "
                f"or delete {note} to use another ledger, which may not know what was sent."
            )
        ledger._prepare()
        if address and used is None:
            ledger._inherit(cls(workspace, None))
            note.write_text(ledger.name, "utf-8")
        return ledger

    def _prepare(self) -> None:
        with self.reading() as db:
            if self.is_local:
                db.exec_driver_sql("PRAGMA journal_mode=WAL")
            whole = set(schema.tables.tables) <= set(sa.inspect(db).get_table_names())
        if not whole:
            with self.writing() as db:
                schema.tables.create_all(db)
                first = self.insert(schema.version).values(version=schema.FORMAT)
                db.execute(first.on_conflict_do_nothing())
        with self.reading() as db:
            if max(db.scalars(sa.select(schema.version))) > schema.FORMAT:
                raise InputError(f"{self.name} is from a later release. Upgrade rpa-agent.")
        self.set_clock()

    def _inherit(self, local: Ledger) -> None:
        """Copy what the workspace's own file knows of rows. A row sent there counts as sent."""
        if not (self.workspace.private / "ledger.sqlite3").exists():
            return
        with local, local.reading() as source:
            local._prepare()
            for table in (schema.facts, schema.rows, schema.halves):
                copy = self.insert(table).on_conflict_do_nothing()
                if table is schema.rows:
                    copy = self.upsert(table, table.c.status.in_(["failed", "rejected"]))
                for some in source.execute(sa.select(table)).mappings().partitions(2000):
                    with self.writing() as db:
                        for row in some:
                            db.execute(copy, dict(row))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @staticmethod
    def as_json(value: object) -> str:
        return json.dumps(value, separators=(",", ":"))

    def set_clock(self) -> None:
        if not self.is_local:
            with self.reading() as db:
                there = db.scalar(sa.text("SELECT extract(epoch FROM clock_timestamp())"))
            self._skew = float(there) - time.time()

    def now(self) -> float:
        """By the database's clock, so that machines agree."""
        return time.time() + self._skew

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as db:
                yield db
        except sa.exc.DBAPIError as error:
            cause = str(error.orig).splitlines()[0]
            raise LedgerDown(
                f"{self.name}: the ledger cannot be used ({cause}). If it is damaged, restore it "
                "from a backup: without it, rows that were sent would be sent again."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A durable transaction. They go one at a time, so each may act on what it reads."""
        with self._turn, self.reading() as db, db.begin():
            if self.is_local:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                db.execute(_LOCK)
            yield db

    def insert(self, table: sa.Table) -> Insert:
        """With the ON CONFLICT clauses, which the two dialects spell alike."""
        if self.is_local:
            from sqlalchemy.dialects.sqlite import insert

            return insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)  # type: ignore[return-value]

    def upsert(self, table: sa.Table, where: sa.ColumnElement[bool] | None = None) -> Insert:
        new = self.insert(table)
        return new.on_conflict_do_update(table.primary_key, set_=dict(new.excluded), where=where)


def _sqlite(workspace: Workspace) -> sa.URL:
    return sa.URL.create("sqlite", database=str((workspace.private / "ledger.sqlite3").resolve()))


def _postgres(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or not url.drivername.startswith("postgres") or not url.database:
        raise InputError("RPA_DATABASE must look like postgresql://user:password@host/database.")
    return url.set(drivername="postgresql+psycopg")
