"""Listing requests, and acting on one."""

from __future__ import annotations

import sqlite3

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from .. import signing
from ..database import timestamp
from ..visit import RecordId, SignedIn, Visit

router = APIRouter(prefix="/requests")

ORDERS = {"newest": "id DESC", "oldest": "id", "title": "title", "due": "due_date NULLS LAST, id"}


@router.get("")
async def list_requests(visit: SignedIn, page: int = 1) -> Response:
    query = f"""
        {signing.LISTING}
        WHERE (contains(title, :q) OR contains(reference, :q))
            AND (:status IN ('', status) OR :status = 'waiting' AND my_turn)
        ORDER BY {ORDERS.get(visit.query("sort"), ORDERS["newest"])}
    """
    values = {"q": visit.query("q"), "status": visit.query("status"), "email": visit.user["email"]}
    found = visit.page(query, values, page)
    return visit.show("requests.html", page=found, statuses=signing.STATUSES)


@router.get("/{id}")
async def show_request(visit: SignedIn, id: RecordId) -> Response:
    return _show(visit, id)


def _show(visit: Visit, id: int, dialog: str | None = None) -> Response:
    return visit.show(
        "request.html",
        item=visit.record("requests", id),
        signers=signing.signers_of(visit.db, id),
        events=signing.events_of(visit.db, id),
        event_names=signing.EVENTS,
        my_turn=signing.awaited_signer(visit.db, id, visit.user["email"]) is not None,
        dialog=dialog,
        values=visit.form.data,
    )


def _own_signer(visit: Visit, id: int) -> sqlite3.Row:
    signer = signing.awaited_signer(visit.db, id, visit.user["email"])
    if signer is None:
        raise HTTPException(409, "This request is not waiting for your signature.")
    return signer


def _pending(visit: Visit, id: int) -> sqlite3.Row:
    item = visit.record("requests", id)
    if item["status"] != "pending":
        raise HTTPException(409, f"This request is already {item['status']}.")
    return item


@router.post("/{id}/sign")
async def sign(visit: SignedIn, id: RecordId) -> Response:
    item, signer = _pending(visit, id), _own_signer(visit, id)
    signature = visit.form.text("full_name", "Full name", required=True, longest=80)
    if not visit.form.checked("consent"):
        visit.form.reject("consent", "You must agree to sign electronically.")
    if visit.form.errors:
        return _show(visit, id, "sign")
    with visit.db:
        signing.sign(visit.db, signer, signature, timestamp())
    return visit.done(f"Request “{item['title']}” was signed.", f"/requests/{id}")


@router.post("/{id}/decline")
async def decline(visit: SignedIn, id: RecordId) -> Response:
    item, signer = _pending(visit, id), _own_signer(visit, id)
    reason = visit.form.text("reason", "Reason", required=True, longest=500)
    if not visit.form.checked("understood"):
        visit.form.reject("understood", "You must confirm that this closes the request.")
    if visit.form.errors:
        return _show(visit, id, "decline")
    with visit.db:
        signing.decline(visit.db, signer, reason, timestamp())
    return visit.done(f"Request “{item['title']}” was declined.", f"/requests/{id}")


@router.post("/{id}/remind")
async def remind(visit: SignedIn, id: RecordId) -> Response:
    item = _pending(visit, id)
    note = visit.form.text("note", "Note", longest=500)
    if visit.form.errors:
        return visit.refuse()
    with visit.db:
        signing.log(visit.db, id, "reminded", visit.user["name"], timestamp(), note)
    return visit.done(f"A reminder for “{item['title']}” was sent.", f"/requests/{id}")


@router.post("/{id}/void")
async def void(visit: SignedIn, id: RecordId) -> Response:
    item = _pending(visit, id)
    with visit.db:
        signing.close(visit.db, id, "voided", visit.user["name"], timestamp())
    return visit.done(f"Request “{item['title']}” was voided.", f"/requests/{id}")


@router.post("/{id}/delete")
async def delete(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("requests", id)
    if item["status"] == "pending":
        raise HTTPException(409, "Void this request before you delete it.")
    with visit.db:
        visit.db.execute("DELETE FROM requests WHERE id = ?", [id])
    return visit.done(f"Request “{item['title']}” was deleted.", "/requests")
