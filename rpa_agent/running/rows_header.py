"""Finding the header among a file's first lines, and the task's columns in the header."""

from __future__ import annotations

import difflib
import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from rpa_agent.model.errors import InputError
from rpa_agent.model.table import Row
from rpa_agent.running.rows_grid import INVISIBLE, filled_width

HEAD_LINES = 50
"""How many lines that hold anything are searched for the header."""

_IGNORED = re.compile(rf"[\s_\-\u2010-\u2015\u00ad{INVISIBLE}]+|^'+|[:*]+$")


class Header(NamedTuple):
    place: int
    matches: int
    """How many of the wanted columns it has."""
    support: int
    """How much it looks like a table's header. It compares readings of one file."""


def column_key(name: str) -> str:
    """What is left of a name without its case, spacing, underscores and hyphens."""
    return _IGNORED.sub("", normalize("NFKC", name).casefold()) or name


def find_header(rows: Sequence[Row], columns: Sequence[str]) -> Header:
    """The line with most of the wanted columns; without any, the first of the table's width."""
    head = [row.cells for row in rows[:HEAD_LINES]]
    if not head:
        return Header(0, 0, 0)
    wanted = {column_key(name) for name in columns}
    matches = [len(wanted.intersection(map(column_key, cells))) for cells in head]
    if best := max(matches):
        # A title line such as "Name, Payroll" can match too, but the header is wider.
        places = [place for place, count in enumerate(matches) if count == best]
        place = max(places, key=lambda place: filled_width(head[place]))
        return Header(place, best, filled_width(head[place]))
    width = max(statistics.multimode(map(len, head)))
    filled = [sum(map(bool, cells)) if len(cells) >= width else 0 for cells in head]
    place = next(place for place, count in enumerate(filled) if count > max(filled) / 2)
    return Header(place, 0, (width > 1) * sum(len(cells) == width for cells in head))


def locate_columns(path: Path, header: Row, columns: Sequence[str]) -> dict[str, int]:
    keys = [column_key(name) for name in header.cells]
    if missing := [name for name in dict.fromkeys(columns) if column_key(name) not in keys]:
        raise InputError(_explain_missing(path, header, missing, columns))
    for name in columns:
        places = [place for place, key in enumerate(keys) if key == column_key(name)]
        if len(places) > 1:
            twins = " and ".join(f'"{header.cells[p]}" (column {p + 1})' for p in places)
            raise InputError(f'{path}: {twins} each fit the column "{name}". Rename all but one.')
    return {name: keys.index(column_key(name)) for name in columns}


def _explain_missing(path: Path, header: Row, missing: list[str], columns: Sequence[str]) -> str:
    taken = {column_key(name) for name in columns}
    spare = {key: name for name in header.cells if name and (key := column_key(name)) not in taken}
    # With no match at all, the line may be a row of data, whose cells can be private.
    is_header = len(missing) < len(set(columns))
    faults = []
    for name in missing:
        near = difflib.get_close_matches(column_key(name), spare, cutoff=0 if is_header else 0.6)
        closest = ", ".join(f'"{spare[key][:60]}"' for key in near)
        faults.append(f'no column "{name}"' + (f" (closest: {closest})" if near else ""))
    return f"{path}: {'; '.join(faults)}. The header must name each column that the task uses."
