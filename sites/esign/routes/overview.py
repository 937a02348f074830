"""Pages that only report: the dashboard, activity and help."""

from __future__ import annotations

from fastapi import APIRouter
from fastapi.responses import Response

from ..signing import EVENTS, LISTING
from ..visit import SignedIn

router = APIRouter()


@router.get("/")
async def dashboard(visit: SignedIn) -> Response:
    counts = visit.db.execute("SELECT status, count(*) FROM requests GROUP BY status")
    waiting = visit.page(f"{LISTING} WHERE my_turn ORDER BY id DESC", dict(visit.user), 1)
    return visit.show("dashboard.html", counts=dict(counts), waiting=waiting)


@router.get("/activity")
async def activity(visit: SignedIn, page: int = 1) -> Response:
    query = """
        SELECT e.*, r.title FROM events e JOIN requests r ON r.id = e.request_id
        WHERE contains(r.title || ' ' || e.actor, :q) AND :kind IN ('', e.kind) AND e.at >= :since
        ORDER BY e.at DESC, e.id DESC
    """
    filters = {name: visit.query(name) for name in ("q", "kind", "since")}
    return visit.show("activity.html", page=visit.page(query, filters, page), event_names=EVENTS)


@router.get("/help")
async def help_page(visit: SignedIn) -> Response:
    return visit.show("help.html")
