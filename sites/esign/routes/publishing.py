"""The wizard that publishes a request."""

from __future__ import annotations

from itertools import zip_longest
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response
from starlette.datastructures import UploadFile

from ..database import timestamp
from ..documents import LARGEST_MB, SUFFIXES, suffix_of
from ..forms import Form
from ..signing import Draft, publish
from ..visit import SignedIn

router = APIRouter()

OptionalId = Annotated[int | None, Query(ge=1, lt=2**63)]


@router.get("/requests/new")
async def wizard(
    visit: SignedIn, template: OptionalId = None, contact: OptionalId = None
) -> Response:
    defaults = {name: visit.user[f"default_{name}"] for name in ("message", "reminders")}
    return visit.show(
        "request_new.html",
        preset=visit.record("templates", template) if template else defaults,
        signer=visit.record("contacts", contact) if contact else {},
        suffixes=SUFFIXES,
        largest_mb=LARGEST_MB,
    )


@router.post("/requests")
async def publish_request(visit: SignedIn) -> Response:
    form = visit.form
    title = form.text("title", "Title", required=True)
    if visit.db.execute("SELECT 1 FROM requests WHERE title = ?", [title]).fetchone():
        form.reject("title", f"A request titled “{title}” already exists.")
    document_name, document = _document(form)
    draft = Draft(
        title=title,
        document_name=document_name,
        document=document,
        signers=_signers(form),
        message=form.text("message", "Message", longest=2000),
        due_date=form.day("due_date", "Due date"),
        reminders=form.checked("reminders"),
    )
    if form.errors:
        return visit.refuse()
    with visit.db:
        request_id = publish(visit.db, draft, visit.user["name"], timestamp())
    return visit.done(f"Request “{title}” was published.", f"/requests/{request_id}")


def _document(form: Form) -> tuple[str, bytes]:
    upload = form.data.get("document")
    if not isinstance(upload, UploadFile) or not upload.filename:
        form.reject("document", "Document is required.")
        return "", b""
    largest = LARGEST_MB * 2**20
    contents = upload.file.read(largest + 1)
    if not contents:
        form.reject("document", "The document is empty.")
    elif len(contents) > largest:
        form.reject("document", f"The document is larger than {LARGEST_MB} MB.")
    elif suffix_of(upload.filename) not in SUFFIXES:
        form.reject("document", f"The document must be one of: {', '.join(SUFFIXES)}.")
    return upload.filename, contents


def _signers(form: Form) -> list[tuple[str, str]]:
    """Errors are keyed `name.N`, for the Nth control of that name."""
    rows = list(zip_longest(form.texts("signer_name"), form.texts("signer_email"), fillvalue=""))
    seen: set[str] = set()
    for place, (name, email) in enumerate(rows or [("", "")]):
        if not 0 < len(name) <= 120:
            form.reject(f"signer_name.{place}", "Signer name must have 1 to 120 characters.")
        form.check_email(f"signer_email.{place}", email)
        if email.lower() in seen:
            form.reject(f"signer_email.{place}", f"“{email}” is listed twice.")
        seen.add(email.lower())
    return rows
