"""The application: its routes, static files and error pages."""

from __future__ import annotations

import sqlite3
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from .pages import render
from .routes import auth, contacts, downloads, overview, publishing, requests, settings, templates
from .visit import wants_json


def create_app(db: sqlite3.Connection) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.db = db
    # publishing comes before requests, whose /requests/{id} would take /requests/new.
    for routes in (auth, overview, publishing, requests, downloads, contacts, templates, settings):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.exception_handler(HTTPException)
    async def show_error(request: Request, error: HTTPException) -> Response:
        if wants_json(request):
            return JSONResponse({"errors": {"": error.detail}}, error.status_code)
        if error.status_code == HTTPStatus.UNAUTHORIZED:
            return RedirectResponse(_sign_in_address(request), 303)
        title = HTTPStatus(error.status_code).phrase
        return render("error.html", error.status_code, title=title, detail=error.detail)

    @app.exception_handler(RequestValidationError)
    async def show_bad_address(request: Request, _: RequestValidationError) -> Response:
        return await show_error(request, HTTPException(404, "There is no page at this address."))

    return app


def _sign_in_address(request: Request) -> str:
    wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
    if request.method != "GET" or wanted in ("/", "/logout"):
        return "/login"
    return "/login?" + urlencode({"next": wanted})
