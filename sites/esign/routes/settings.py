"""The signed-in user's own settings."""

from __future__ import annotations

from collections.abc import Mapping

from fastapi import APIRouter
from fastapi.responses import Response

from ..visit import SignedIn, Visit

router = APIRouter(prefix="/settings")

DATE_FORMATS = {
    "%d %b %Y": "Day first",
    "%b %d, %Y": "Month first",
    "%Y-%m-%d": "Year first",
}
PAGE_SIZES = ("10", "25", "50")


def _show(visit: Visit, changes: Mapping[str, object]) -> Response:
    values = {**dict(visit.user), **changes}
    return visit.show(
        "settings.html", values=values, date_formats=DATE_FORMATS, page_sizes=PAGE_SIZES
    )


def _update(visit: Visit, changes: Mapping[str, object]) -> None:
    columns = ", ".join(f"{name} = :{name}" for name in changes)
    with visit.db:
        visit.db.execute(
            f"UPDATE users SET {columns} WHERE id = :id", {**changes, "id": visit.user["id"]}
        )


@router.get("")
async def show_settings(visit: SignedIn) -> Response:
    return _show(visit, {})


@router.post("/profile")
async def save_profile(visit: SignedIn) -> Response:
    changes = {
        "name": visit.form.text("name", "Display name", required=True),
        "job_title": visit.form.text("job_title", "Job title"),
        "company": visit.form.text("company", "Organisation"),
    }
    if visit.form.errors:
        return _show(visit, changes)
    _update(visit, changes)
    return visit.done("Your profile was saved.", "/settings")


@router.post("/preferences")
async def save_preferences(visit: SignedIn) -> Response:
    form = visit.form
    changes = {
        "date_format": form.choice("date_format", "Date format", DATE_FORMATS),
        "page_size": form.choice("page_size", "Rows per page", PAGE_SIZES),
        "default_message": form.text("default_message", "Default wording", longest=2000),
        "default_reminders": form.checked("default_reminders"),
    }
    if form.errors:
        return visit.refuse()
    _update(visit, changes)
    return visit.done("Your preferences were saved.", "/settings")


@router.post("/revoke-sessions")
async def revoke_sessions(visit: SignedIn) -> Response:
    with visit.db:
        visit.db.execute(
            "DELETE FROM sessions WHERE user_id = :user_id AND token_hash != :token_hash",
            dict(visit.session),
        )
    return visit.done("Your other sessions were ended.", "/settings")
