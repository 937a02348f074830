"""A user's file of rows, as a table of text."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rpa_agent.model.errors import InputError
from rpa_agent.model.table import Row, Table
from rpa_agent.running.results import JSON_LINES_SUFFIXES, unescape_formula
from rpa_agent.running.rows_grid import Grid, check_size, filled_width
from rpa_agent.running.rows_header import column_key, find_header, locate_columns
from rpa_agent.running.rows_report import refuse_units_line, without_footer
from rpa_agent.running.rows_text import read_delimited, read_json_lines
from rpa_agent.running.rows_workbook import WORKBOOK_SUFFIXES, read_workbook

STATUS_COLUMN = column_key("rpa_status")
RESULT_COLUMNS = {STATUS_COLUMN, column_key("rpa_message")}


def read_rows(
    path: Path, columns: Sequence[str], *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """Read the whole file, or raise InputError. `columns` are the names that the task uses."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return _tabulate(path, read_workbook(path, columns, sheet), columns)
    if sheet is not None:
        raise InputError(f"{path}: only a workbook has sheets. Leave out --sheet.")
    if suffix in JSON_LINES_SUFFIXES:
        grid = read_json_lines(path, encoding)
        return _select(path, grid, grid.rows[0], grid.rows[1:], columns)
    return _tabulate(path, read_delimited(path, columns, encoding), columns, escaped=True)


def _tabulate(path: Path, grid: Grid, columns: Sequence[str], *, escaped: bool = False) -> Table:
    if not grid.rows:
        raise InputError(f"{path}: the file is empty. It needs a header and then its rows.")
    start = find_header(grid.rows, columns).place
    header = grid.rows[start]
    # A wrong header makes every row look ragged, so its own fault has to come first.
    locate_columns(path, header, columns)
    check_size(path, rows=len(grid.rows) - start - 1, columns=len(header.cells))
    rows = without_footer(path, _body(path, header, grid.rows[start + 1 :]))
    refuse_units_line(path, rows)
    if escaped and STATUS_COLUMN in map(column_key, header.cells):
        header, *rows = (
            Row(line, tuple(map(unescape_formula, cells))) for line, cells in [header, *rows]
        )
    return _select(path, grid, header, rows, columns)


def _body(path: Path, header: Row, rows: list[Row]) -> list[Row]:
    """The rows at the header's width, less the copies of it that joined exports leave."""
    width, named = len(header.cells), filled_width(header.cells)
    keys = [column_key(name) for name in header.cells if name]
    body = []
    for row in rows:
        line, cells = row
        if len(cells) != width:
            if any(cells[named:]):
                raise InputError(
                    f"{path}, line {line}: {filled_width(cells)} cells, but the header has "
                    f"{named}. Put double quotes around a cell that holds the separator, or name "
                    "the extra column."
                )
            row = Row(line, cells[:width] + ("",) * (width - len(cells)))
        if column_key(next(filter(None, cells))) in keys:
            again = [column_key(cell) for cell in cells if cell]
            if again == keys and (len(keys) > 1 or row.cells == header.cells):
                continue
            if again != keys and sorted(again) == sorted(keys):
                raise InputError(
                    f"{path}, line {line}: a second header, with the columns in another order. "
                    "Put that part in a file of its own."
                )
        body.append(row)
    return body


def _select(path: Path, grid: Grid, header: Row, rows: list[Row], columns: Sequence[str]) -> Table:
    """Keep every column but an earlier run's results and those with neither name nor content."""
    positions = locate_columns(path, header, columns)
    used = set(positions.values())
    # A row of nothing but faults looks empty, so it is the other lines that can be listed.
    left_out = {row.line for row in grid.rows} - {row.line for row in rows} if grid.faults else ()
    for (line, place), fault in sorted(grid.faults.items()):
        if place in used and line > header.line and line not in left_out:
            raise InputError(f'{path}, line {line}, column "{header.cells[place]}": {fault}')

    def is_kept(place: int, name: str) -> bool:
        if not name:
            return any(row.cells[place] for row in rows)
        return place in used or column_key(name) not in RESULT_COLUMNS

    kept = [place for place, name in enumerate(header.cells) if is_kept(place, name)]
    if len(kept) < len(header.cells):
        header, *rows = (
            Row(line, tuple([cells[place] for place in kept])) for line, cells in [header, *rows]
        )
    positions = {name: kept.index(place) for name, place in positions.items()}
    return Table(source=path, header=header.cells, rows=rows, positions=positions)
