"""The life of a signing request. Each change leaves an event in its audit trail."""

from __future__ import annotations

import sqlite3
from dataclasses import dataclass

STATUSES = ("pending", "completed", "declined", "voided")
EVENTS = {
    "published": "Published",
    "reminded": "Reminder sent",
    "signed": "Signed",
    "declined": "Declined",
    "completed": "All signatures collected",
    "voided": "Voided",
}

LISTING = """
    SELECT id, reference, title, status, due_date, created_at,
        (SELECT group_concat(name, ', ')
            FROM (SELECT name FROM signers WHERE request_id = r.id ORDER BY id)) AS signers,
        status = 'pending' AND EXISTS (
            SELECT 1 FROM signers
            WHERE request_id = r.id AND email = :email AND signers.status = 'pending'
        ) AS my_turn
    FROM requests r
"""


@dataclass(frozen=True)
class Draft:
    title: str
    document_name: str
    document: bytes
    signers: list[tuple[str, str]]
    """Each one's name and email address."""
    message: str
    due_date: str | None
    reminders: bool


def log(
    db: sqlite3.Connection, request_id: int, kind: str, actor: str, at: str, detail: str = ""
) -> None:
    db.execute(
        "INSERT INTO events (request_id, kind, actor, detail, at) VALUES (?, ?, ?, ?, ?)",
        [request_id, kind, actor, detail, at],
    )


def signers_of(db: sqlite3.Connection, request_id: int) -> list[sqlite3.Row]:
    query = "SELECT * FROM signers WHERE request_id = ? ORDER BY id"
    return db.execute(query, [request_id]).fetchall()


def events_of(db: sqlite3.Connection, request_id: int) -> list[sqlite3.Row]:
    query = "SELECT * FROM events WHERE request_id = ? ORDER BY id"
    return db.execute(query, [request_id]).fetchall()


def awaited_signer(db: sqlite3.Connection, request_id: int, email: str) -> sqlite3.Row | None:
    """The signer with this address, if the request is still waiting for them."""
    signer: sqlite3.Row | None = db.execute(
        """SELECT s.* FROM signers s JOIN requests r ON r.id = s.request_id
           WHERE r.id = ? AND s.email = ? AND r.status = 'pending' AND s.status = 'pending'""",
        [request_id, email],
    ).fetchone()
    return signer


def publish(db: sqlite3.Connection, draft: Draft, sender: str, at: str) -> int:
    cursor = db.execute(
        """INSERT INTO requests
               (title, message, due_date, reminders, created_at, document_name, document)
           VALUES (:title, :message, :due_date, :reminders, :at, :document_name, :document)""",
        {**vars(draft), "at": at},
    )
    request_id = cursor.lastrowid
    assert request_id is not None
    db.executemany(
        "INSERT INTO signers (request_id, name, email) VALUES (?, ?, ?)",
        [(request_id, name, email) for name, email in draft.signers],
    )
    log(db, request_id, "published", sender, at)
    return request_id


def sign(db: sqlite3.Connection, signer: sqlite3.Row, signature: str, at: str) -> None:
    request_id = signer["request_id"]
    db.execute(
        "UPDATE signers SET status = 'signed', signature = ?, answered_at = ? WHERE id = ?",
        [signature, at, signer["id"]],
    )
    log(db, request_id, "signed", signer["name"], at, f"as {signature}")
    if all(other["status"] == "signed" for other in signers_of(db, request_id)):
        close(db, request_id, "completed", "Inkwell Sign", at)


def decline(db: sqlite3.Connection, signer: sqlite3.Row, reason: str, at: str) -> None:
    db.execute(
        "UPDATE signers SET status = 'declined', answered_at = ? WHERE id = ?", [at, signer["id"]]
    )
    close(db, signer["request_id"], "declined", signer["name"], at, reason)


def close(
    db: sqlite3.Connection, request_id: int, status: str, actor: str, at: str, detail: str = ""
) -> None:
    db.execute("UPDATE requests SET status = ? WHERE id = ?", [status, request_id])
    log(db, request_id, status, actor, at, detail)
