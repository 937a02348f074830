"""Rows saved as text: separated values and JSON Lines."""

from __future__ import annotations

import contextlib
import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rpa_agent.model.errors import InputError
from rpa_agent.model.files import read_text
from rpa_agent.model.table import Row
from rpa_agent.running.rows_grid import MAX_BYTES, Grid, check_size
from rpa_agent.running.rows_header import HEAD_LINES, find_header

SEPARATORS = ",;\t|"

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n', re.IGNORECASE)
_LINE = re.compile(r".*\n|.+")


def _load(path: Path, encoding: str | None) -> str:
    try:
        text = read_text(path, limit=MAX_BYTES, encoding=encoding)
    except InputError as error:
        if isinstance(error.__context__, UnicodeDecodeError):
            hint = "Or name its encoding, such as --encoding cp1252."
            raise InputError(f"{error} {hint}") from None
        raise
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, line {line}: a NUL character, which text does not have. Remove it, or save "
            "the rows as CSV, xlsx or JSON Lines."
        )
    text = _unix_newlines(text.removeprefix("\ufeff"))
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        # Pasted from Markdown. The first line stays, empty, so the rest keep their numbers.
        return text[text.index("\n") :].rstrip().removesuffix("```")
    return text


def _unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def read_delimited(path: Path, columns: Sequence[str], encoding: str | None) -> Grid:
    text = _load(path, encoding)
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        usual = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
        separator = max(usual + SEPARATORS, key=lambda mark: _fit(text, mark, columns))
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    grid, line = Grid(), 1
    try:
        for cells in reader:
            check_size(path, rows=len(grid.rows) - HEAD_LINES, columns=len(cells))
            grid.add(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        fault = "a double quote opens a cell, and none closes it at the cell's end"
        if "limit" in str(error):
            fault = f"a cell is over {csv.field_size_limit():,} characters long, or {fault}"
        raise InputError(
            f'{path}, line {line}: {fault}. Close it, and write each quote inside it as "".'
        ) from None
    return grid


def _fit(text: str, separator: str, columns: Sequence[str]) -> tuple[int, int]:
    """How good a header the first lines give with this separator."""
    head = Grid()
    # The real reading reports a fault, with its line, if this separator wins.
    with contextlib.suppress(csv.Error):
        for cells in csv.reader(_lines(text), delimiter=separator, skipinitialspace=True):
            head.add(0, cells)
            if len(head.rows) == HEAD_LINES:
                break
    header = find_header(head.rows, columns)
    return header.matches, header.support


def read_json_lines(path: Path, encoding: str | None) -> Grid:
    """The grid's first row is the header: every key, in the order of first use."""
    # Numbers stay as they are written: 1.50 is not 1.5, and a long id keeps its digits.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_without_twins
    )
    grid = Grid()
    places: dict[str, int] = {}
    for line, source in enumerate(_lines(_load(path, encoding)), 1):
        if source.isspace():
            continue
        try:
            record = decoder.decode(source)
            if not isinstance(record, dict):
                raise ValueError("not an object")
            cells = [""] * (len(places) + len(record.keys() - places.keys()))
            for key, value in record.items():
                place = places.setdefault(key, len(places))
                if isinstance(value, list | dict):
                    grid.faults[line, place] = "holds a list or an object. Write it as text."
                    value = json.dumps(json.loads(source)[key], ensure_ascii=False)
                cells[place] = _json_text(value)
            "".join([*record, *cells]).encode()  # JSON can spell half of a surrogate pair
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", None) or getattr(error, "reason", error)
            if source.startswith("["):
                cause = "a JSON array"
            raise InputError(
                f"{path}, line {line}: not JSON Lines ({cause}). Write one object on each line."
            ) from None
        grid.add(line, cells)
        check_size(path, rows=len(grid.rows), columns=len(places))
    if not places:
        raise InputError(f"{path}: the file is empty. Write one JSON object on each line.")
    rows = (Row(line, cells + ("",) * (len(places) - len(cells))) for line, cells in grid.rows)
    return Grid([Row(0, tuple(places)), *rows], grid.faults)


def _json_text(value: str | bool | None) -> str:
    if isinstance(value, str):
        return _unix_newlines(value)
    return "" if value is None else json.dumps(value)


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key appears twice")
    return record
