"""What every signed-in handler gets: the user, their session and the checked form."""

from __future__ import annotations

import secrets
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response

from .accounts import find_session
from .database import Page, fetch_page
from .forms import Form
from .pages import render

SESSION_COOKIE = "inkwell_session"


def wants_json(request: Request) -> bool:
    return "application/json" in request.headers.get("accept", "")


def check_csrf(form: Form, expected: str) -> None:
    offered = form.value("csrf_token")
    if not offered or not secrets.compare_digest(offered.encode(), expected.encode()):
        raise HTTPException(403, "This form has expired. Reload the page and try again.")


@dataclass(frozen=True)
class Visit:
    request: Request
    db: sqlite3.Connection
    session: sqlite3.Row
    user: sqlite3.Row
    form: Form

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def record(self, table: Literal["requests", "contacts", "templates"], id: int) -> sqlite3.Row:
        query = f"SELECT * FROM {table} WHERE id = ?"
        row: sqlite3.Row | None = self.db.execute(query, [id]).fetchone()
        if row is None:
            raise HTTPException(404, "This record does not exist. It may have been deleted.")
        return row

    def page(self, query: str, values: Mapping[str, object], number: int) -> Page:
        return fetch_page(self.db, query, values, number=number, size=self.user["page_size"])

    def show(self, template: str, /, **context: object) -> Response:
        if self.session["flash"]:
            self._set_flash(None)
        return render(
            template,
            422 if self.form.errors else 200,
            request=self.request,
            user=self.user,
            csrf_token=self.session["csrf_token"],
            flash=self.session["flash"],
            errors=self.form.errors,
            **context,
        )

    def done(self, message: str, location: str) -> Response:
        """Send the browser on to `location`, which shows `message` once."""
        self._set_flash(message)
        if wants_json(self.request):
            return JSONResponse({"location": location})
        return RedirectResponse(location, 303)

    def refuse(self) -> Response:
        """Hand a script-driven form its errors."""
        return JSONResponse({"errors": self.form.errors}, 422)

    def _set_flash(self, message: str | None) -> None:
        with self.db:
            self.db.execute(
                "UPDATE sessions SET flash = ? WHERE token_hash = ?",
                [message, self.session["token_hash"]],
            )


async def _admit(request: Request) -> Visit:
    db: sqlite3.Connection = request.app.state.db
    session = find_session(db, request.cookies.get(SESSION_COOKIE, ""))
    if session is None:
        raise HTTPException(401, "Your session has ended. Sign in again.")
    form = Form(await request.form())
    if request.method == "POST":
        check_csrf(form, session["csrf_token"])
    user = db.execute("SELECT * FROM users WHERE id = ?", [session["user_id"]]).fetchone()
    return Visit(request, db, session, user, form)


SignedIn = Annotated[Visit, Depends(_admit)]
RecordId = Annotated[int, Path(ge=1, lt=2**63)]
