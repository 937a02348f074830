"""Turning templates into answers."""

from __future__ import annotations

import sqlite3
from datetime import datetime
from pathlib import Path

import jinja2
from fastapi.responses import HTMLResponse
from jinja2.runtime import Context


@jinja2.pass_context
def _day(context: Context, moment: str) -> str:
    user: sqlite3.Row = context["user"]
    return datetime.fromisoformat(moment).strftime(user["date_format"])


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["day"] = _day


def render(template: str, status: int, /, **context: object) -> HTMLResponse:
    headers = {"Cache-Control": "no-store", "X-Frame-Options": "SAMEORIGIN"}
    return HTMLResponse(_templates.get_template(template).render(context), status, headers)
