"""From a user's file to an event log."""

from __future__ import annotations

import gc
import gzip
import json
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from rpa_agent.dispatch.logs.events import EventLog, LoggedTask
from rpa_agent.dispatch.logs.layout import Layout, Record
from rpa_agent.dispatch.logs.records import csv_records, xes_records
from rpa_agent.dispatch.logs.timestamps import read_times
from rpa_agent.model.errors import InputError
from rpa_agent.model.text import fold

MAX_BYTES = 200 * 2**20
STARTS = {"start", "started"}
COMPLETES = {"complete", "completed", "end", ""}
NO_VALUE = {"", "null", "none", "n/a", "na", "#n/a", "nan", "nat", "-"}


@contextmanager
def _without_collection() -> Iterator[None]:
    """A log is millions of small objects with no cycles. Looking for some takes a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collection()
def read_log(path: Path, layout: Layout | None = None) -> EventLog:
    """Read CSV or XES, gzipped or not."""
    layout, source = layout or Layout(), str(path)
    data = _unpacked(path)
    if not data.strip():
        raise InputError(f"{source}: the file is empty.")
    if data.startswith(b"PK\x03\x04"):
        raise InputError(f"{source}: a workbook or zip file. Save the log as CSV or XES.")
    if {".xes", ".xml"} & set(Path(path.name.lower()).suffixes) or data.startswith(b"<?xml"):
        records = xes_records(data, layout, source)
    else:
        records = csv_records(_decoded(data, layout.encoding, source), layout, source)
    if not records:
        raise InputError(f"{source}: no events.")

    notes: Counter[str] = Counter()
    records = list(_usable(records, notes))
    cells = ((row.line, text) for row in records for text in (row.start, row.end) if text)
    times = read_times(cells, layout, source)
    tasks = list(_tasks(records, times, notes, source))
    said = [f"{what}: {count:,}" for what, count in notes.items() if count]
    if not any(task.end > task.start for task in tasks):
        raise InputError(
            f"{source}: no task has a duration. A log needs a start and an end time for each task "
            "(--start-column, --end-column), or start and complete events (--lifecycle-column)."
            + "".join(f" {note}." for note in said)
        )
    return EventLog(tasks, source=source, notes=said)


def _unpacked(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}). Export it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB, unpacked. "
            "Export a shorter period."
        )
    return data


def _decoded(data: bytes, encoding: str | None, source: str) -> str:
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except LookupError:
        raise InputError(f'"{encoding}" is not a known text encoding.') from None
    except UnicodeError as error:
        raise InputError(
            f"{source}: cannot be read as text ({error}). Save it as UTF-8, or pass --encoding."
        ) from None


def _usable(records: list[Record], notes: Counter[str]) -> Iterator[Record]:
    activities = _spellings(record.activity for record in records)
    resources = _spellings(record.resource for record in records)
    for line, case, activity, resource, start, end, lifecycle, instance in records:
        start = "" if start.lower() in NO_VALUE else start
        end = "" if end.lower() in NO_VALUE else end
        lifecycle = lifecycle.lower()
        if not (case and activity and resource and end):
            notes["Left out, for lack of a case, activity, resource or end time"] += 1
        elif not start and lifecycle not in STARTS and lifecycle not in COMPLETES:
            notes["Left out, as neither a start nor a complete event"] += 1
        else:
            names = activities[activity], resources[resource]
            yield Record(line, case, *names, start, end, lifecycle, instance)


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Names that differ only in case or spacing all take their commonest spelling."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(fold(name), name)
        for name in sorted(counts, key=lambda name: (-counts[name], name))
    }


def _tasks(
    records: list[Record], times: dict[str, datetime], notes: Counter[str], source: str
) -> Iterator[LoggedTask]:
    """A record with two times is a task. Of the others, a complete ends the oldest open start."""
    opened: defaultdict[tuple[str, ...], deque[datetime]] = defaultdict(deque)
    for row in sorted(records, key=lambda row: (times[row.end], row.lifecycle not in STARTS)):
        names, end = (row.case, row.activity, row.resource), times[row.end]
        if row.start:
            if times[row.start] > end:
                raise InputError(
                    f'{source}, line {row.line}: the task ends ("{row.end}") before it starts '
                    f'("{row.start}"). Repair or remove this line.'
                )
            # Some exports repeat both times on the start event.
            if row.lifecycle not in STARTS:
                yield LoggedTask(*names, times[row.start], end)
        elif row.lifecycle in STARTS:
            opened[*names, row.instance].append(end)
        elif starts := opened.get((*names, row.instance)):
            yield LoggedTask(*names, starts.popleft(), end)
        else:
            notes["Taken to last no time, for lack of a start"] += 1
            yield LoggedTask(*names, end, end)
    notes["Left out, as started but never completed"] += sum(map(len, opened.values()))
