"""The application: its routes, static files and errors."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from rpa_agent.console import json_api
from rpa_agent.console.guard import Guard
from rpa_agent.console.pages import bots, builder, fleet, jobs, review, runs, sites
from rpa_agent.console.visit import Console, Visit
from rpa_agent.ledger.database import LedgerDown
from rpa_agent.model.errors import RpaError


def create_app(console: Console) -> Guard:
    app = FastAPI(
        title="rpa-agent",
        version=version("rpa-agent"),
        summary="Submit rows to a bot, and read what became of them.",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.console = console
    for pages in (sites, builder, bots, runs, review, fleet, jobs):
        app.include_router(pages.router, include_in_schema=False)
    app.include_router(json_api.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.exception_handler(HTTPException)
    def refuse(request: Request, error: HTTPException) -> Response:
        visit, status = Visit(request), error.status_code
        if visit.wants_json:
            return JSONResponse({"detail": error.detail}, status)
        title = "This page cannot be shown" if request.method == "GET" else "That did not work"
        return visit.page("error.html", status=status, title=title, message=error.detail)

    @app.exception_handler(RpaError)
    def bad_input(request: Request, error: RpaError) -> Response:
        status = 503 if isinstance(error, LedgerDown) else 400
        return refuse(request, HTTPException(status, console.uploads.shortened(str(error))))

    @app.exception_handler(RequestValidationError)
    def bad_call(request: Request, error: RequestValidationError) -> Response:
        # FastAPI's own answer repeats the input, which may hold a secret.
        fault = error.errors()[0]
        inside = () if fault["type"] == "json_invalid" else fault["loc"][1:]
        where = ".".join(map(str, inside)) or fault["loc"][0]
        return refuse(request, HTTPException(422, f"{where}: {fault['msg']}."))

    return Guard(app, console.token)
