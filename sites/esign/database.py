"""The SQLite file, and the queries that every list shares."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path


def connect(path: Path) -> sqlite3.Connection:
    """One connection serves the whole site: no handler awaits, so none can interleave."""
    path.parent.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    db.executescript(Path(__file__).with_name("schema.sql").read_text("utf-8"))
    # LIKE would take % and _ for wildcards, and it folds the case of ASCII only.
    db.create_function("contains", 2, _contains, deterministic=True)
    return db


def _contains(text: str, part: str) -> bool:
    return part.casefold() in text.casefold()


def timestamp(*, days: float = 0) -> str:
    """Now, or so many days from now, in a form that sorts as text."""
    return (datetime.now(UTC) + timedelta(days=days)).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Page:
    rows: list[sqlite3.Row]
    number: int
    last: int
    total: int


def fetch_page(
    db: sqlite3.Connection, query: str, values: Mapping[str, object], *, number: int, size: int
) -> Page:
    total = db.execute(f"SELECT count(*) FROM ({query})", values).fetchone()[0]
    last = max(1, math.ceil(total / size))
    number = min(max(number, 1), last)
    window = {**values, "size": size, "skip": (number - 1) * size}
    rows = db.execute(f"{query} LIMIT :size OFFSET :skip", window).fetchall()
    return Page(rows, number, last, total)
