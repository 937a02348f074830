"""Rows of text, as read from a user's file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

Location = str | PathLike[str]
Rows = Location | Iterable[Mapping[str, object]]
"""A file of rows, or the rows themselves."""


class Row(NamedTuple):
    line: int
    """Where it stands in the file, as an editor or a spreadsheet numbers it."""
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    source: Path | None
    header: tuple[str, ...]
    """The column names as the file spells them."""
    rows: list[Row]
    """Each has as many cells as the header."""
    positions: dict[str, int]
    """For each column that was asked for, by the name it was asked by: its place in the header."""

    def values(self, row: Row) -> dict[str, str]:
        return {name: row.cells[place] for name, place in self.positions.items()}
