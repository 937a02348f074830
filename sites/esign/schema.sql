PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;

CREATE TABLE IF NOT EXISTS users (
    id INTEGER PRIMARY KEY,
    username TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL DEFAULT '',
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    job_title TEXT NOT NULL DEFAULT '',
    company TEXT NOT NULL DEFAULT '',
    date_format TEXT NOT NULL DEFAULT '%d %b %Y',
    page_size INTEGER NOT NULL DEFAULT 10,
    default_message TEXT NOT NULL DEFAULT '',
    default_reminders INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS sessions (
    token_hash TEXT PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users,
    csrf_token TEXT NOT NULL,
    flash TEXT,
    expires_at TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    reference TEXT GENERATED ALWAYS AS ('REQ-' || (1000 + id)) VIRTUAL,
    title TEXT NOT NULL UNIQUE COLLATE NOCASE,
    status TEXT NOT NULL DEFAULT 'pending'
        CHECK (status IN ('pending', 'completed', 'declined', 'voided')),
    message TEXT NOT NULL,
    due_date TEXT,
    reminders INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    document_name TEXT NOT NULL,
    document BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS signers (
    id INTEGER PRIMARY KEY,
    request_id INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
    name TEXT NOT NULL,
    email TEXT NOT NULL COLLATE NOCASE,
    status TEXT NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'signed', 'declined')),
    signature TEXT,
    answered_at TEXT,
    UNIQUE (request_id, email)
);

CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY,
    request_id INTEGER NOT NULL REFERENCES requests ON DELETE CASCADE,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    detail TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_request ON events (request_id);

CREATE TABLE IF NOT EXISTS contacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE,
    company TEXT NOT NULL,
    kind TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS templates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    category TEXT NOT NULL,
    message TEXT NOT NULL,
    reminders INTEGER NOT NULL
);
