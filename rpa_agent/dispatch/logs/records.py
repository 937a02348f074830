"""The rows of a CSV file and the events of an XES file, as the same records."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from xml.parsers import expat

from rpa_agent.dispatch.logs.layout import USUAL_NAMES, Layout, Record
from rpa_agent.model.errors import InputError

MAX_RECORDS = 1_000_000
MAX_LINE = 100_000
MAX_XML_DEPTH = 100
_EVENT = ["log", "trace", "event"]
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
FORMULA = re.compile(r"'*[=+\-@]")
"""A cell that starts like this is written behind an apostrophe, so that it stays text."""


def csv_records(text: str, layout: Layout, source: str) -> list[Record]:
    separator, header_line, header = _header(text, layout)
    found = layout.require(header, source)
    for name in found.values():
        if header.count(name) > 1:
            raise InputError(f'{source}, line {header_line}: two columns are called "{name}".')
    places = [header.index(found[role]) if role in found else None for role in USUAL_NAMES]
    needed = 1 + max(header.index(name) for name in found.values())
    _check_count(max(map(text.count, "\r\n")) - header_line, source)

    records = []
    line = 0
    try:
        for line, cells in _rows(text, separator, strict=True):
            if line <= header_line or not any(cells) or cells == header:
                continue
            if len(cells) < needed or any(cells[len(header) :]):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} cells, but the header has "
                    f"{len(header)}. Repair or remove this line."
                )
            values = ("" if place is None else _unguarded(cells[place]) for place in places)
            records.append(Record(line, *values))
            _check_count(len(records), source)
    except csv.Error as error:
        raise InputError(f"{source}, after line {line}: damaged CSV ({error}).") from None
    return records


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _lines(text: str) -> Iterator[str]:
    for line in io.StringIO(text, newline=""):
        if len(line) > MAX_LINE:
            raise csv.Error(f"a line of over {MAX_LINE:,} characters")
        yield line


def _header(text: str, layout: Layout) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the early row that names the most roles."""
    opening = text[:MAX_LINE]
    candidates = (
        (separator, line, cells)
        for separator in SEPARATORS
        for line, cells in islice(_rows(opening, separator, strict=False), HEADER_WITHIN_LINES)
    )
    return max(
        candidates,
        key=lambda row: (len(layout.find(row[2])), sum(map(bool, row[2]))),
        default=(",", 0, []),
    )


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def xes_records(data: bytes, layout: Layout, source: str) -> list[Record]:
    events = _XesEvents(source).parse(data)
    if not events:
        return []
    names = dict.fromkeys(name for _, trace, event in events for name in (*trace, *event))
    found = layout.require(names, source)
    keys = [found.get(role, "") for role in USUAL_NAMES]
    return [
        Record(line, *[event.get(key) or trace.get(key, "") for key in keys])
        for line, trace, event in events
    ]


class _XesEvents:
    """Each event's line, its trace's attributes (named `case:KEY`) and its own."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._path: list[str] = []
        self._trace: dict[str, str] = {}
        self._events: list[tuple[int, dict[str, str], dict[str, str]]] = []
        self._parser = expat.ParserCreate()
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._parser.StartElementHandler = self._enter
        self._parser.EndElementHandler = lambda _: self._path.pop()

    def parse(self, data: bytes) -> list[tuple[int, dict[str, str], dict[str, str]]]:
        try:
            self._parser.Parse(data, True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InputError(f"{self._source}: damaged XES ({error}). Export it again.") from None
        return self._events

    def _refuse_doctype(self, *_: object) -> None:
        # Entities can only be declared there, so none is ever expanded or fetched.
        raise InputError(f"{self._source}: XES has no DOCTYPE, and this file has one. Remove it.")

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        key, value = attributes.get("key"), attributes.get("value", "").strip()
        if key and self._path == _EVENT:  # nearly every element is an event's attribute
            self._path.append(tag)
            self._events[-1][2][key] = value
            return
        line = self._parser.CurrentLineNumber
        self._path.append(tag.rpartition(":")[2])
        match self._path:
            case ["log", "trace"]:
                self._trace = {"case:concept:name": f"trace {len(self._events)}"}
            case ["log", "trace", "event"]:
                self._events.append((line, self._trace, {}))
                _check_count(len(self._events), self._source)
            case ["log", "trace", _] if key:
                self._trace[f"case:{key}"] = value
            case [root] if root != "log":
                raise InputError(f"{self._source}: not XES, which starts with <log>, not <{root}>.")
            case path if len(path) > MAX_XML_DEPTH:
                raise InputError(f"{self._source}, line {line}: damaged XES (nested too deeply).")


def _check_count(records: int, source: str) -> None:
    if records > MAX_RECORDS:
        raise InputError(
            f"{source}: more than the limit of {MAX_RECORDS:,} rows or events. "
            "Export a shorter period."
        )
