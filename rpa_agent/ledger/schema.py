"""The ledger's tables. Times are seconds since 1970, by the database's clock."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa

FORMAT = 1

Record = sa.Row[*tuple[Any, ...]]
"""One line of a table."""

tables = sa.MetaData()


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _needed(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


version = sa.Table("format", tables, _key("version", sa.Integer))

# What is kept for good: it is how a row that was sent is known again.
facts = sa.Table("facts", tables, _key("scope"), _key("kind"), _key("value"))
rows = sa.Table(
    "rows",
    tables,
    _key("scope"),
    _key("identity"),
    *_needed(sa.Integer, "marks", "place"),
    *_needed(sa.Text, "status", "message", "screenshot", "run"),
    *_needed(sa.Text, "content", "attempt", "source", "cells"),
    *_needed(sa.JSON, "extracted"),
)
halves = sa.Table(
    "halves",
    tables,
    _key("scope"),
    _key("identity"),
    *_needed(sa.Integer, "marks", "writes"),
    *_needed(sa.Text, "address"),
    *_needed(sa.Boolean, "go_on"),
    comment="How far a half-saved row got, under which of its marks.",
)

# Runs, which can be pruned.
runs = sa.Table(
    "runs",
    tables,
    _key("id"),
    *_needed(sa.Text, "name", "state", "why", "plan"),
    *_optional(sa.Text, "owner"),
    *_needed(sa.Double, "created", "fed"),
    *_optional(sa.Double, "ended"),
    *_needed(sa.Integer, "stages"),
    *_needed(sa.JSON, "streak"),
    sa.Index("runs_by_state", "state"),
)
cases = sa.Table(
    "cases",
    tables,
    _key("run"),
    _key("place", sa.Integer),
    *_needed(sa.Integer, "line", "stage"),
    *_needed(sa.JSON, "cells", "print", "extracted"),
    *_needed(sa.Text, "sealed", "scope", "identity", "status", "message", "screenshot"),
    *_needed(sa.Boolean, "earlier"),
    *_optional(sa.Integer, "again"),
    *_optional(sa.Text, "worker"),
    sa.Index("cases_of_run", "run", "status", "place"),
    sa.Index("cases_by_status", "status", "worker"),
    sa.Index("cases_of_row", "identity"),
    comment="A run's rows. `again` is the count of marks at which a person asked for a resend.",
)
tries = sa.Table(
    "tries",
    tables,
    _key("id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
    *_needed(sa.Integer, "place"),
    *_needed(sa.Text, "run", "scope", "identity", "site", "bot", "version", "worker"),
    *_needed(sa.Text, "status", "message"),
    *_needed(sa.Double, "started"),
    *_optional(sa.Double, "marked", "ended"),
    *_needed(sa.JSON, "trail"),
    sa.Index("tries_of_case", "run", "place"),
    sa.Index("tries_of_row", "identity"),
    sa.Index("tries_by_end", "ended"),
    comment="The audit trail. One with no end is a row in flight.",
)
blobs = sa.Table("blobs", tables, _key("digest"), *_needed(sa.LargeBinary, "body"))
files = sa.Table(
    "files",
    tables,
    _key("holder"),
    _key("name"),
    *_needed(sa.Text, "digest"),
    sa.Index("files_by_digest", "digest"),
    comment="A blob lasts while a run, a schedule or a repair holds it.",
)

# The fleet.
workers = sa.Table(
    "workers",
    tables,
    _key("name"),
    *_needed(sa.Text, "life", "host", "state", "note"),
    *_needed(sa.Integer, "lanes"),
    *_needed(sa.JSON, "offer"),
    *_needed(sa.Double, "started", "beat"),
)
sites = sa.Table(
    "sites",
    tables,
    _key("site"),
    *_optional(sa.Double, "per_minute"),
    *_optional(sa.Integer, "at_once"),
    *_needed(sa.Double, "next_at"),
)
repairs = sa.Table(
    "repairs",
    tables,
    _key("digest"),
    *_needed(sa.Text, "scope", "base"),
    *_needed(sa.Double, "at"),
)
