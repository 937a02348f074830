"""Fleet: workers, queues, schedules, limits, who ran what, and the dispatcher."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query
from fastapi.responses import Response

from rpa_agent.console.timeline import Timeline
from rpa_agent.console.visit import Posted, Visiting, text_of
from rpa_agent.model.errors import InputError

MOST_TRIES = 1000

router = APIRouter()


@router.get("/fleet")
def fleet(visit: Visiting, minutes: Annotated[int, Query(ge=1, le=10**6)] = 24 * 60) -> Response:
    fleet, now = visit.fleet, datetime.now(UTC)
    fleet.notice_deaths()
    workers = fleet.workers()
    tries = fleet.timeline(since=now - timedelta(minutes=minutes), limit=MOST_TRIES)
    return visit.page(
        "fleet.html",
        workers=workers,
        queue=fleet.runs(going=True),
        minutes=minutes,
        timeline=Timeline(tries, {w.name for w in workers if w.run is None}, now)
        if tries
        else None,
        cut=len(tries) == MOST_TRIES,
    )


@router.get("/fleet/schedules")
def schedules(visit: Visiting) -> Response:
    return visit.page(
        "schedules.html",
        schedules=visit.fleet.schedules.all(),
        limits=visit.fleet.limits(),
        bots=visit.workspace.bots(),
        files=visit.uploads.offered(lasting=True),
    )


@router.post("/fleet/schedules")
def add_schedule(visit: Visiting, form: Posted) -> Response:
    name, bot, cron, zone, rows = (
        text_of(form, n) for n in ("name", "bot", "cron", "zone", "rows")
    )
    data = visit.uploads.named(rows, lasting=True) if rows else None
    visit.fleet.schedules.add(name, bot, cron=cron, timezone=zone, data=data)
    return visit.go("fleet", "schedules")


@router.post("/fleet/schedules/{name}/{verb}")
def switch(visit: Visiting, name: str, verb: Literal["pause", "resume", "remove"]) -> Response:
    getattr(visit.fleet.schedules, verb)(name)
    return visit.go("fleet", "schedules")


@router.post("/fleet/limits")
def set_limit(
    visit: Visiting,
    site: Annotated[str, Form()],
    per_minute: Annotated[float | None, Form()] = None,
    at_once: Annotated[int | None, Form()] = None,
) -> Response:
    visit.fleet.set_limit(site, per_minute=per_minute, at_once=at_once)
    return visit.go("fleet", "schedules")


@router.post("/fleet/limits/lift")
def lift_limits(visit: Visiting, site: Annotated[str, Form()]) -> Response:
    visit.fleet.lift_limits(site)
    return visit.go("fleet", "schedules")


@router.get("/fleet/dispatcher")
def dispatcher(visit: Visiting) -> Response:
    live = visit.fleet.dispatcher()
    return visit.page("dispatcher.html", live=live, comparison=visit.comparisons.get(live))


@router.post("/fleet/dispatcher")
def compare(visit: Visiting) -> Response:
    live = visit.fleet.dispatcher()
    try:
        visit.comparisons[live] = datetime.now(UTC), visit.fleet.compare_dispatch()
    except InputError as error:
        raise InputError(f"Only the cases that workers ran for a process count. {error}") from None
    return visit.go("fleet", "dispatcher")
