"""What a page has to hand: the workspace, the posted form, and the ways to answer."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.datastructures import FormData

from rpa_agent.console.jobs import Jobs
from rpa_agent.console.markup import render
from rpa_agent.console.uploads import Uploads
from rpa_agent.fleet.front import Fleet
from rpa_agent.ledger.database import LedgerDown
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

_SECTIONS = {"tasks": "bots"}
"""The part of the menu that an address belongs to, where that is not its first word."""


@dataclass(frozen=True)
class Console:
    workspace: Workspace
    token: str
    fleet: Fleet
    jobs: Jobs
    uploads: Uploads
    comparisons: dict[str, tuple[datetime, dict[str, Any]]] = field(default_factory=dict)
    """By a dispatcher's name: its last simulation beside the baselines, and when that was."""


class Visit:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._console: Console = request.app.state.console
        self.workspace: Workspace = self._console.workspace
        self.fleet: Fleet = self._console.fleet
        self.jobs: Jobs = self._console.jobs
        self.uploads: Uploads = self._console.uploads
        self.comparisons, self.query = self._console.comparisons, request.query_params
        self._path: str = request.scope["path"]

    @property
    def wants_json(self) -> bool:
        """It comes from a program, or from the script that posts a page's forms."""
        accepts = self._request.headers.get("accept")
        return self._path.startswith("/api/") or accepts == "application/json"

    def url(self, *parts: object, **query: object) -> str:
        path = "/".join(quote(str(part), safe="") for part in (self._console.token, *parts))
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"/{path}?{urlencode(given)}" if given else f"/{path}"

    def page(self, template: str, /, status: int = 200, **values: object) -> Response:
        shell = {
            "url": self.url,
            "section": _SECTIONS.get(first := self._path.split("/")[1], first),
            "workspace": self.workspace.root,
            "busy": [job for job in self.jobs if job.status is None],
            "to_review": 0,
        }
        with suppress(LedgerDown):  # the page that says so has a menu too
            shell["to_review"] = self.fleet.review_count()
        return HTMLResponse(render(template, **(shell | values)), status)

    def go(self, *parts: object, **query: object) -> Response:
        url = self.url(*parts, **query)
        return JSONResponse({"go": url}) if self.wants_json else RedirectResponse(url, 303)

    def private_file(self, path: Path, *, download: str | None = None) -> Response:
        """A file that a recording or a run left in the workspace, and no other."""
        real = path.resolve()
        if not (real.is_relative_to(self.workspace.private.resolve()) and real.is_file()):
            raise HTTPException(404, "That file is not in the workspace.")
        return FileResponse(real, filename=download)


def attachment(body: str | bytes, name: str) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(body, headers=disposition, media_type="application/octet-stream")


def text_of(form: FormData, name: str) -> str:
    value = form.get(name)
    return value.strip() if isinstance(value, str) else ""


def number_of(form: FormData, name: str) -> int | None:
    if (text := text_of(form, name)) and not (text.isdecimal() and len(text) < 10):
        raise InputError(f'{name}: "{text[:20]}" is not a whole number under a billion.')
    return int(text) if text else None


async def _form(request: Request) -> AsyncIterator[FormData]:
    async with request.form(max_files=5000, max_fields=5000) as form:
        yield form


Visiting = Annotated[Visit, Depends()]
Posted = Annotated[FormData, Depends(_form)]
