"""Putting a design between the browser and the site, which knows nothing of it."""

from __future__ import annotations

import json
import re
import sqlite3

from bs4 import BeautifulSoup, Tag
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import structure, surface
from .design import TWINS, Design, carried
from .structure import DECOY, DETOUR

_IN_ORDER = (
    ("decoys", structure.decoys),
    ("required", structure.required),
    ("removed", structure.removed),
    ("swapped", structure.swapped),
    ("tabs", structure.tabs),
    ("order", structure.order),
    ("detour", structure.detour),
    ("menu", structure.menu),
    ("wrappers", structure.wrappers),
    ("wording", surface.reword),
)
_FIELD_NAME = re.compile(rb'(?<=; name=")\w+(?=")|(?:^|(?<=&))\w+(?==)')
_GONE = "/gone"


class Redesigned:
    """The site in a design, which may be changed while it runs. Mistakes go to the table `strays`."""

    def __init__(self, site: ASGIApp, db: sqlite3.Connection, design: Design) -> None:
        self._site, self._db, self.design = site, db, design
        db.execute("CREATE TABLE IF NOT EXISTS strays (what TEXT NOT NULL)")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._site(scope, receive, send)
        response = await self._answer(Request(scope, receive), self.design)
        return await response(scope, receive, send)

    async def _answer(self, request: Request, design: Design) -> Response:
        asked, body = request.url.path, await request.body()
        path = carried(asked, {new: old for old, new in design.moves.items()})
        if (home := carried(path, design.moves)) != asked and request.method == "GET":
            if design.redirects:
                # A browser would otherwise keep this move into the next design at the same address.
                fresh = {"Cache-Control": "no-store"}
                return RedirectResponse(request.url.replace(path=home), 301, fresh)
            path = _GONE
        if design.removed("sign") == "page":
            path = carried(path, dict.fromkeys(TWINS.values(), _GONE))
        real = carried(path, TWINS) if design.has_twins else path
        if request.method == "POST":
            fields = {name: value for name, value in (await request.form()).items() if value}
            strays = [name for name in fields if name.startswith(DECOY[1:])]
            elsewhere = path == DECOY or real != path
            with self._db:
                mistakes = [[what] for what in [*strays, *[path] * elsewhere]]
                self._db.executemany("INSERT INTO strays VALUES (?)", mistakes)
            if elsewhere or "decoy_intent" in strays:
                return HTMLResponse("<p>Done.</p>")
            known = {new.encode(): old.encode() for old, new in design.names.items()}
            body = _FIELD_NAME.sub(lambda name: known.get(name[0], name[0]), body)
        on_the_way = path.startswith(f"{DETOUR}/")
        status, headers, content = await self._ask(request, "/help" if on_the_way else real, body)
        kind = headers.get("content-type", "")
        if "html" in kind:
            page = BeautifulSoup(content.decode(), "html.parser")
            twin = {old: new for new, old in TWINS.items()} if real != path else {}
            content = _redrawn(design, page, twin, path.removeprefix(DETOUR) * on_the_way).encode()
        elif "css" in kind:
            content = surface.restyle(design, content.decode()).encode()
        elif "javascript" in kind:
            content = surface.rescript(design, content.decode()).encode()
        elif "json" in kind and "location" in (reply := json.loads(content)):
            content = json.dumps({"location": carried(reply["location"], design.moves)}).encode()
        if "location" in headers:
            headers["location"] = carried(headers["location"], design.moves)
        for name in ("etag", "last-modified"):
            del headers[name]
        headers["cache-control"] = "no-store"
        headers["content-length"] = str(len(content))
        response = Response(content, status)
        response.raw_headers = headers.raw
        return response

    async def _ask(
        self, request: Request, path: str, body: bytes
    ) -> tuple[int, MutableHeaders, bytes]:
        said: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def send(message: Message) -> None:
            said.append(message)

        # From this version of ASGI on, a response does not listen for the browser hanging up.
        scope = {**request.scope, "path": path, "asgi": {"version": "3.0", "spec_version": "2.4"}}
        await self._site(scope, receive, send)
        content = b"".join(message.get("body", b"") for message in said[1:])
        return said[0]["status"], MutableHeaders(raw=list(said[0]["headers"])), content


def _redrawn(design: Design, page: Tag, twin: dict[str, str], onward: str) -> str:
    if twin:
        surface.as_twin(page)
        _move(page, "main", twin)
    if design.has_twins:
        structure.twins(design, page)
    for kind, change in _IN_ORDER:
        if kind in design.kinds:
            change(design, page)
    if onward:
        structure.detour_page(page, onward)
    _move(page, "body", design.moves)
    if "buttons" in design.kinds:
        structure.buttons(design, page)
    if "cards" in design.kinds:
        structure.cards(design, page)
    surface.recode(design, page)
    return str(page)


def _move(page: Tag, within: str, moves: dict[str, str]) -> None:
    for attribute in ("href", "action") if moves else ():
        for element in page.select(f"{within} [{attribute}]"):
            element[attribute] = carried(str(element[attribute]), moves)
