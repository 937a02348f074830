"""Templates, which escape all that they are given, and how they write numbers and times."""

from __future__ import annotations

import time
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rpa_agent.console.charts import Scale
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


def moment(when: float, layout: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(layout, time.localtime(when))


def ago(when: float) -> str:
    seconds = time.time() - when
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
_templates.globals.update(scale=Scale.over)
_templates.filters.update(
    ago=ago,
    counted=counted,
    duration=duration,
    moment=moment,
    number="{:,}".format,
    blanks=lambda text: text.replace(BLANK, "…"),
)


def render(template: str, /, **values: object) -> str:
    return _templates.get_template(template).render(values)
