"""Rows saved by a spreadsheet program."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError

from rpa_agent.model.errors import InputError
from rpa_agent.running.rows_grid import MAX_BYTES, Grid, check_size
from rpa_agent.running.rows_header import HEAD_LINES, column_key, find_header
from rpa_agent.running.rows_numbers import format_number
from rpa_agent.running.rows_xlsx import Markup, scan_sheet

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

XLSX_SUFFIXES = (".xlsx", ".xlsm")
WORKBOOK_SUFFIXES = (*XLSX_SUFFIXES, ".xls", ".xlsb", ".ods")
MERGING_SUFFIXES = (*XLSX_SUFFIXES, ".xls")
"""The formats whose merged cells calamine can report."""
MAX_UNPACKED_BYTES = 8 * MAX_BYTES

NO_RESULT = "a formula with no stored result. Open the file in a spreadsheet program and save it."
ERROR_RESULT = "a formula that gives an error, such as #N/A. Correct it."

_DAMAGE = (zipfile.BadZipFile, zlib.error, ExpatError, SyntaxError, LookupError, ValueError)


def read_workbook(path: Path, columns: Sequence[str], sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        _check_bytes(path)
        with CalamineWorkbook.from_path(path) as book:
            grids = {name: _read_sheet(path, book, name) for name in _sheets(path, book, sheet)}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except PasswordError:
        raise InputError(f"{path}: the workbook has a password. Save a copy without it.") from None
    except (CalamineError, *_DAMAGE):
        raise InputError(
            f"{path}: damaged, or not a workbook. Save it again as xlsx; if it is text, give it a "
            "name that ends in .csv."
        ) from None
    return _choose(path, {name: grid for name, grid in grids.items() if grid.rows}, columns)


def _check_bytes(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB.")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 2**20
                raise InputError(f"{path}: unpacks to more than the limit of {limit} MB.")


def _sheets(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return found
    raise InputError(f'{path}: no sheet "{wanted}". It has {_quoted(names)}.')


def _choose(path: Path, grids: dict[str, Grid], columns: Sequence[str]) -> Grid:
    matches = {name: find_header(grid.rows, columns).matches for name, grid in grids.items()}
    whole = [name for name in grids if matches[name] == len(set(map(column_key, columns)))]
    if len(whole) > 1:
        raise InputError(
            f"{path}: the sheets {_quoted(whole)} could each hold the rows. Name one with --sheet."
        )
    return grids[max(grids, key=matches.__getitem__)] if grids else Grid()


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _read_sheet(path: Path, book: CalamineWorkbook, name: str) -> Grid:
    markup = scan_sheet(path, name) if path.suffix.lower() in XLSX_SUFFIXES else Markup()
    merges = path.suffix.lower() in MERGING_SUFFIXES
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    last_row, last_column = sheet.end or (0, 0)
    check_size(path, rows=last_row - HEAD_LINES, columns=last_column + 1)
    values = sheet.to_python(skip_empty_area=False)
    # A cell merged down over several rows shows its value for each of them.
    for (top, place), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
        for index in range(top + 1, min(bottom + 1, len(values)) if place <= last_column else 0):
            values[index][place] = _text(values[top][place], markup.formats.get((top + 1, place)))
    grid, formats = Grid(), markup.formats
    for line, place in markup.formulas:
        if line > len(values) or place > last_column or values[line - 1][place] == "":
            grid.faults[line, place] = NO_RESULT
    grid.faults.update(dict.fromkeys(markup.errors, ERROR_RESULT))
    for line, row in enumerate(values, 1):
        grid.add(line, [_text(cell, formats.get((line, place))) for place, cell in enumerate(row)])
    return grid


def _text(value: object, number_format: str | None) -> str:
    match value:
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n")
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return format_number(value, number_format)
        case datetime():
            moment = (value + timedelta(milliseconds=500)).replace(microsecond=0)
            return moment.isoformat().removesuffix("T00:00:00").removesuffix(":00")
        case date():
            return value.isoformat()
        case time():
            return _clock(datetime.combine(date.min, value) - datetime.min)
        case timedelta():
            return _clock(value)
    return str(value)


def _clock(duration: timedelta) -> str:
    minutes, seconds = divmod(round(abs(duration).total_seconds()), 60)
    sign = "-" if duration < timedelta() else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
