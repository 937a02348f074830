"""A run's report: one HTML file that needs nothing else and runs no script."""

from __future__ import annotations

from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

from markupsafe import Markup

from rpa_agent.console.markup import render
from rpa_agent.fleet.front import Fleet

MOST_ROWS = 10_000
MOST_PROBLEMS = 50
"""How many rows that did not succeed are shown with their steps and screenshot."""
_STYLES = [Path(__file__).with_name("static") / name for name in ("base.css", "results.css")]


def report_of(fleet: Fleet, run: str) -> str:
    summary = fleet.run(run)
    problems = [
        row
        for status in ("needs_review", "failed", "rejected")
        for row in fleet.rows(summary.id, status=status, limit=MOST_PROBLEMS)
    ][:MOST_PROBLEMS]
    pictures = {row.line: fleet.screenshot(summary.id, row.line) for row in problems}
    return render(
        "report.html",
        run=summary,
        rows=fleet.rows(summary.id, limit=MOST_ROWS),
        audits=[fleet.audit(summary.id, row.line) for row in problems],
        pictures={
            line: f"data:image/png;base64,{b64encode(picture).decode()}"
            for line, picture in pictures.items()
            if picture
        },
        style=Markup("".join(file.read_text("utf-8") for file in _STYLES)),
        made=datetime.now(UTC),
    )
