"""Writing a table for a person to open in a spreadsheet program."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".json")

# Apostrophes in front count too: a cell that only looks escaped must survive the round trip.
_FORMULA = re.compile(r"['\s\ufeff]*[-=+@－＝＋＠]")
_NEGATIVE_NUMBER = re.compile(r"-(\d+([.,]\d+)*|\.\d+)([eE][-+]?\d+)?%?", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NEGATIVE_NUMBER.fullmatch(cell)


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _is_formula(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write all of it or nothing, in the format that the suffix names."""
    suffix = path.suffix.lower()
    try:
        with replacing(path) as draft:
            if suffix == ".xlsx":
                _write_xlsx(draft, header, rows)
            elif suffix in JSON_LINES_SUFFIXES:
                _write_json_lines(draft, header, rows)
            else:
                _write_delimited(draft, chain([header], rows), "\t" if suffix == ".tsv" else ",")
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Close it if another program has it "
            "open, or name another file."
        ) from None


def _write_delimited(path: Path, rows: Iterable[Sequence[str]], separator: str) -> None:
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(escape_formula, row) for row in rows)


def _write_json_lines(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    keys: list[str] = []
    for name in header:
        numbered = (key for n in count(2) if (key := f"{name} ({n})") not in [*header, *keys])
        keys.append(next(numbered) if name in keys else name)
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for row in rows:
            print(json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False), file=file)


def _write_xlsx(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Results")
        plain = book.add_format({"num_format": "@"})
        bold = book.add_format({"num_format": "@", "bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(header) - 1, 0), 24, plain)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for index, row in enumerate(chain([header], rows)):
            style = plain if index else bold
            for place, cell in enumerate(row):
                cell = _SURROGATE.sub("?", cell)
                if cell.startswith("<r>"):
                    # XlsxWriter would take the text for its own markup and write it unescaped.
                    sheet.write_rich_string(index, place, cell[:1], plain, cell[1:32767], style)
                elif cell:
                    sheet.write_string(index, place, cell, style)
