"""A request's files."""

from __future__ import annotations

from urllib.parse import quote

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from ..documents import audit_trail, signed_file
from ..signing import events_of, signers_of
from ..visit import RecordId, SignedIn

router = APIRouter(prefix="/requests/{id}")


def _attachment(name: str, contents: bytes) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(contents, media_type="application/octet-stream", headers=headers)


@router.get("/original")
async def download_original(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("requests", id)
    return _attachment(item["document_name"], item["document"])


@router.get("/signed-file")
async def download_signed_file(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("requests", id)
    if item["status"] != "completed":
        raise HTTPException(409, "There is no signed file until everyone has signed.")
    return _attachment(*signed_file(item, signers_of(visit.db, id)))


@router.get("/audit-trail")
async def download_audit_trail(visit: SignedIn, id: RecordId) -> Response:
    return _attachment(*audit_trail(visit.record("requests", id), events_of(visit.db, id)))
