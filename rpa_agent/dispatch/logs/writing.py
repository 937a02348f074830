"""From an event log to a file that process-mining tools read."""

from __future__ import annotations

import csv
import gzip
import re
from functools import lru_cache
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import quoteattr

from rpa_agent.dispatch.logs.events import EventLog
from rpa_agent.dispatch.logs.records import FORMULA
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
EXTENSIONS = {
    "Concept": "concept",
    "Lifecycle": "lifecycle",
    "Organizational": "org",
    "Time": "time",
}


def write_log(log: EventLog, path: Path) -> None:
    """The name chooses the format: `.csv` or `.xes`, with or without `.gz`."""
    name = path.name.lower()
    write = {".csv": _write_csv, ".xes": _write_xes}.get(Path(name.removesuffix(".gz")).suffix)
    if write is None:
        raise InputError(f"{path}: an event log's name ends in .csv, .xes, .csv.gz or .xes.gz.")
    opener = gzip.open if name.endswith(".gz") else open
    try:
        with replacing(path) as draft, opener(draft, "wt", encoding="utf-8", newline="") as file:
            write(log, file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _write_csv(log: EventLog, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(["case_id", "activity", "resource", "start_time", "end_time"])
    for task in log.tasks:
        names = (task.case, task.activity, task.resource)
        guarded = (f"'{name}" if FORMULA.match(name.lstrip()) else name for name in names)
        writer.writerow([*guarded, task.start.isoformat(), task.end.isoformat()])


def _write_xes(log: EventLog, file: TextIO) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<log xes.version="1.0" xmlns="http://www.xes-standard.org/">\n')
    for name, prefix in EXTENSIONS.items():
        uri = f"http://www.xes-standard.org/{prefix}.xesext"
        file.write(f'  <extension name="{name}" prefix="{prefix}" uri="{uri}"/>\n')
    for tasks in log.cases():
        file.write(f"  <trace>\n    {_string('concept:name', tasks[0].case)}\n")
        events = sorted(
            (time, instance, transition == "complete", transition, task)
            for instance, task in enumerate(tasks)
            for time, transition in ((task.start, "start"), (task.end, "complete"))
        )
        for time, instance, _, transition, task in events:
            attributes = (
                _string("concept:name", task.activity),
                _string("concept:instance", str(instance)),
                _string("org:resource", task.resource),
                _string("lifecycle:transition", transition),
                f'<date key="time:timestamp" value="{time.isoformat()}"/>',
            )
            file.write(f"    <event>{''.join(attributes)}</event>\n")
        file.write("  </trace>\n")
    file.write("</log>\n")


@lru_cache(maxsize=4096)
def _string(key: str, value: str) -> str:
    legal = NOT_IN_XML.sub("\ufffd", value)
    return f'<string key="{key}" value={quoteattr(legal)}/>'
