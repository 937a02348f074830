"""Signing in and out."""

from __future__ import annotations

import re
import secrets

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from ..accounts import authenticate, open_session
from ..forms import Form
from ..pages import render
from ..visit import SESSION_COOKIE, SignedIn, check_csrf

router = APIRouter()

# There is no session yet to hold the sign-in form's token, so a cookie does.
CSRF_COOKIE = "inkwell_csrf"
LOCAL_ADDRESS = re.compile(r"/(?!/)[\w/?=&%+.-]*", re.ASCII)


def _form(request: Request, username: str, errors: dict[str, str]) -> Response:
    token = request.cookies.get(CSRF_COOKIE) or secrets.token_urlsafe()
    status = 422 if errors else 200
    response = render("login.html", status, csrf_token=token, username=username, errors=errors)
    response.set_cookie(CSRF_COOKIE, token, httponly=True, samesite="strict")
    return response


@router.get("/login")
async def sign_in_page(request: Request) -> Response:
    return _form(request, "", {})


@router.post("/login")
async def sign_in(request: Request, next: str = "/") -> Response:
    form, db = Form(await request.form()), request.app.state.db
    check_csrf(form, request.cookies.get(CSRF_COOKIE, ""))
    user_id = authenticate(db, form.value("username"), str(form.data.get("password", "")))
    if user_id is None:
        return _form(request, form.value("username"), {"": "Incorrect username or password."})
    with db:
        token = open_session(db, user_id)
    response = RedirectResponse(next if LOCAL_ADDRESS.fullmatch(next) else "/", 303)
    # Strict, because a few links act on a plain GET and so carry no CSRF token.
    response.set_cookie(SESSION_COOKIE, token, httponly=True, samesite="strict")
    return response


@router.get("/logout")
async def sign_out(visit: SignedIn) -> Response:
    with visit.db:
        visit.db.execute("DELETE FROM sessions WHERE token_hash = ?", [visit.session["token_hash"]])
    response = RedirectResponse("/login", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response
