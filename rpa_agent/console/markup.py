"""Templates, which escape all that they are given, and how they write numbers and times."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rpa_agent.console.charts import Scale
from rpa_agent.ledger.database import storable
from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.text import counted


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def moment(when: datetime, layout: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
    return when.astimezone().strftime(layout)


def file_name(path: str) -> str:
    return PureWindowsPath(path).name  # it splits at both kinds of slash


def ago(when: datetime) -> str:
    seconds = (datetime.now(UTC) - when).total_seconds()
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if abs(seconds) >= size:
            span = counted(int(abs(seconds) // size), unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now" if seconds > -1 else "within a minute"


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(scale=Scale.over, now=lambda: datetime.now(UTC))
_templates.filters.update(
    ago=ago,
    counted=counted,
    duration=duration,
    file_name=file_name,
    moment=moment,
    numbered=lambda values: list(enumerate(values, 1)),
    number="{:,}".format,
    blanks=lambda text: text.replace(BLANK, "…"),
)


def render(template: str, /, **values: object) -> str:
    # Half of a surrogate pair in a name would make the whole page unsendable.
    return storable(_templates.get_template(template).render(values))
