"""What each format's reader gives: lines of clean cells, before a header is known."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from rpa_agent.model.errors import InputError
from rpa_agent.model.table import Row

MAX_BYTES = 64 * 2**20
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000

INVISIBLE = "\ufeff\u200b\u2060"
BLANKS = INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))


@dataclass
class Grid:
    rows: list[Row] = field(default_factory=list)
    """The lines that hold anything. They may differ in length."""
    faults: dict[tuple[int, int], str] = field(default_factory=dict)
    """By line and place, why a cell cannot be used. It matters only in a column of the task."""

    def add(self, line: int, cells: Iterable[str]) -> None:
        cleaned = tuple([normalize("NFC", cell.strip(BLANKS)) for cell in cells])
        if any(cleaned):
            self.rows.append(Row(line, cleaned))


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that holds anything."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)


def check_size(path: Path, *, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        excess = f"{MAX_COLUMNS:,} columns. Remove those that the task does not use."
    elif rows > MAX_ROWS:
        excess = f"{MAX_ROWS:,} rows. Split the file."
    elif rows * columns > MAX_CELLS:
        excess = f"{MAX_CELLS:,} cells. Split the file."
    else:
        return
    raise InputError(f"{path}: more than the limit of {excess}")
