"""The files that a request gives back: the signed document and its audit trail."""

from __future__ import annotations

import hashlib
import io
import sqlite3
import zipfile
from pathlib import PurePosixPath

from .signing import EVENTS

TEXT_SUFFIXES = (".txt", ".md")
SUFFIXES = (".pdf", ".docx", *TEXT_SUFFIXES)
LARGEST_MB = 5


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _heading(request: sqlite3.Row) -> list[str]:
    return [
        f"Request: {request['title']}",
        f"Reference: {request['reference']}",
        f"Document: {request['document_name']}",
        f"SHA-256: {hashlib.sha256(request['document']).hexdigest()}",
        "",
    ]


def signed_file(request: sqlite3.Row, signers: list[sqlite3.Row]) -> tuple[str, bytes]:
    """A name and contents. Text gets its signature page appended; other formats go in a zip."""
    lines = [f"Signed by {s['signature']} <{s['email']}> at {s['answered_at']}" for s in signers]
    page = "\n".join(["SIGNATURES", "", *_heading(request), *lines, ""]).encode()
    stem, suffix = f"{request['reference']}-signed", suffix_of(request["document_name"])
    if suffix in TEXT_SUFFIXES:
        return stem + suffix, request["document"] + b"\n\n" + page
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"document{suffix}", request["document"])
        archive.writestr("signatures.txt", page)
    return f"{stem}.zip", buffer.getvalue()


def audit_trail(request: sqlite3.Row, events: list[sqlite3.Row]) -> tuple[str, bytes]:
    lines = [
        "  ".join([e["at"], EVENTS[e["kind"]], e["actor"], *e["detail"].splitlines()])
        for e in events
    ]
    text = "\n".join(["AUDIT TRAIL", "", *_heading(request), *lines, ""])
    return f"{request['reference']}-audit-trail.txt", text.encode()
