"""Telling a report's totals, notes and units from its rows."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path

from rpa_agent.model.errors import InputError
from rpa_agent.model.table import Row

log = logging.getLogger(__name__)

MAX_FOOTER_LINES = 5

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|итого|合計|合计) ?:?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"[-+(]?[$€£¥]? ?-?\d[\d.,' \u00a0\u202f]*[$€£¥%)]?")
_COUNT = re.compile(
    r"\(?(total:? )?\d[\d,]* (rows?|records?|row\(s\))( \w+)?\)?\.?"
    r"|(total|count|rows|records)( rows| records)?: ?\d[\d,.]*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(report )?(generated|exported|printed|downloaded)( on| at| by| from|:| \d).*"
    r"|(source|notes?):.*|page \d+( of \d+)?|\W*end of (report|file|data)\W*|[-=_*]{3,}",
    re.IGNORECASE | re.DOTALL,
)


def without_footer(path: Path, rows: list[Row]) -> list[Row]:
    end = len(rows)
    while end > max(1, len(rows) - MAX_FOOTER_LINES) and _is_footer(rows[end - 1], rows[: end - 1]):
        end -= 1
    if end > 1 and _stands_apart(rows[end - 1], rows[: end - 1]):
        raise InputError(
            f"{path}, line {rows[end - 1].line}: one cell alone below an empty line may be a note "
            "or a row. Delete it if it is a note; otherwise delete the empty line."
        )
    for row in rows[end:]:
        log.warning("%s, line %d: left out, as it is a total or a footer.", path, row.line)
    return rows[:end]


def refuse_units_line(path: Path, rows: list[Row]) -> None:
    """Catch a first row such as ",kg,$": gaps, and words only above columns of numbers."""
    if len(rows) < 3 or all(rows[0].cells):
        return
    for place, cell in enumerate(rows[0].cells):
        if not cell:
            continue
        below = [row.cells[place] for row in rows[1:] if row.cells[place]]
        if _AMOUNT.fullmatch(cell) or not below or not all(map(_AMOUNT.fullmatch, below)):
            return
    raise InputError(
        f"{path}, line {rows[0].line}: this looks like a line of units, not a row. Delete it; if "
        "it is a row, move it further down."
    )


def _is_footer(row: Row, above: Sequence[Row]) -> bool:
    label, *others = filter(None, row.cells)
    if not others and (_COUNT.fullmatch(label) or _NOTE.fullmatch(label)):
        return len(row.cells) > 1 or bool(_COUNT.fullmatch(label))
    if not _TOTAL.fullmatch(label) or not all(map(_AMOUNT.fullmatch, others)):
        return False
    # "Total" is also a company's name, so the word alone is not enough.
    return any(
        _adds_up(cell, [other.cells[place] for other in above])
        if cell
        else 2 * sum(bool(other.cells[place]) for other in above) > len(above)
        for place, cell in enumerate(row.cells)
    )


def _adds_up(total: str, cells: list[str]) -> bool:
    try:
        amounts = [float(re.sub(r"[^\d.,-]", "", cell).replace(",", ".")) for cell in cells if cell]
        stated = float(re.sub(r"[^\d.,-]", "", total).replace(",", "."))
    except ValueError:
        return False
    return len(amounts) > 1 and math.isclose(stated, sum(amounts))


def _stands_apart(row: Row, above: Sequence[Row]) -> bool:
    last = above[-1]
    next_line = last.line + 1 + sum(cell.count("\n") for cell in last.cells)
    return (
        row.line > next_line
        and sum(map(bool, row.cells)) == 1
        and all(sum(map(bool, other.cells)) > 2 for other in above)
    )
