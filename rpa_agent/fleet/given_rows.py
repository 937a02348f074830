"""A run's rows as a table, whether they were given as a file, as mappings or not at all."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.process import input_columns
from rpa_agent.model.table import Row, Rows, Table
from rpa_agent.model.text import quoted
from rpa_agent.model.workspace import Workspace


def table_for(
    workspace: Workspace,
    name: str,
    bots: dict[str, Bot],
    rows: Rows | None,
    encoding: str | None,
    sheet: str | None,
) -> Table:
    """With no rows: the values that were typed when the bot was imported, or one empty row."""
    columns = input_columns(bots)
    if rows is None and columns and not (rows := workspace.recorded_row(name)).exists():
        raise InputError(f'"{name}" needs --data: a file with the columns {quoted(columns)}.')
    return _table_of([{}] if rows is None else rows, columns, encoding, sheet)


def _table_of(rows: Rows, columns: Sequence[str], encoding: str | None, sheet: str | None) -> Table:
    if isinstance(rows, str | PathLike):
        from rpa_agent.running.rows import read_rows

        return read_rows(Path(rows), columns, encoding=encoding, sheet=sheet)
    given = list(rows)
    if not all(isinstance(row, Mapping) for row in given):
        raise InputError('Rows are a file, or a list of mappings such as [{"name": "Ada"}].')
    header = tuple(
        dict.fromkeys([*(name for row in given for name in row), *(() if given else columns)])
    )
    if missing := [name for name in columns if name not in header]:
        raise InputError(f"The rows have no {quoted(missing)}. They have {quoted(header)}.")
    cells = (tuple(_as_cell(row.get(name)) for name in header) for row in given)
    positions = {name: header.index(name) for name in columns}
    return Table(None, header, [Row(n, row) for n, row in enumerate(cells, 1)], positions)


def _as_cell(value: object) -> str:
    """A data frame's blank cell is NaN."""
    blank = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if blank else str(value).strip()
