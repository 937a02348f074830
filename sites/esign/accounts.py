"""Passwords and sessions."""

from __future__ import annotations

import hashlib
import secrets
import sqlite3

from .database import timestamp

DEFAULT_PASSWORD = "demo-Sign-2468"
SESSION_DAYS = 14


def _hash_password(password: str, salt: str) -> str:
    # A low cost, because every bot in a run signs in for itself.
    key = hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**12, r=8, p=1)
    return f"{salt}${key.hex()}"


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def authenticate(db: sqlite3.Connection, username: str, password: str) -> int | None:
    """The user's id, if the password is theirs."""
    user = db.execute("SELECT * FROM users WHERE username = ?", [username]).fetchone()
    stored = user["password_hash"] if user else ""
    offered = _hash_password(password, salt=stored.partition("$")[0])
    return int(user["id"]) if secrets.compare_digest(stored, offered) else None


def set_password(db: sqlite3.Connection, username: str, password: str) -> None:
    if authenticate(db, username, password) is None:
        hashed = _hash_password(password, salt=secrets.token_hex(16))
        db.execute("UPDATE users SET password_hash = ? WHERE username = ?", [hashed, username])


def open_session(db: sqlite3.Connection, user_id: int) -> str:
    """Start a session and return the token for its cookie."""
    token = secrets.token_urlsafe()
    db.execute("DELETE FROM sessions WHERE expires_at < ?", [timestamp()])
    db.execute(
        "INSERT INTO sessions (token_hash, user_id, csrf_token, expires_at) VALUES (?, ?, ?, ?)",
        [_hash_token(token), user_id, secrets.token_urlsafe(), timestamp(days=SESSION_DAYS)],
    )
    return token


def find_session(db: sqlite3.Connection, token: str) -> sqlite3.Row | None:
    session: sqlite3.Row | None = db.execute(
        "SELECT * FROM sessions WHERE token_hash = ? AND expires_at > ?",
        [_hash_token(token), timestamp()],
    ).fetchone()
    return session
