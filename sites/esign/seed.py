"""Made-up starting data."""

from __future__ import annotations

import sqlite3

from . import signing
from .database import timestamp

USERNAME = "demo"
DEMO = ("Demo User", "demo@example.test")

CONTACTS = [
    ("Amara Okafor", "amara.okafor", "Larkfield Logistics", "Customer"),
    ("Bruno Carvalho", "bruno.carvalho", "Tidewater Foods", "Supplier"),
    ("Chen Wei", "chen.wei", "Pinecrest Labs", "Partner"),
    ("Dana Whitfield", "dana.whitfield", "Harbourline", "Employee"),
    ("Élodie Marchand", "elodie.marchand", "Atelier Marchand", "Supplier"),
    ("Farid Haddad", "farid.haddad", "Cedar Row Estates", "Partner"),
    ("Greta Lindqvist", "greta.lindqvist", "Norrsken Freight", "Customer"),
    ("Hiro Tanaka", "hiro.tanaka", "Harbourline", "Employee"),
    ("Imani Brooks", "imani.brooks", "Brooks & Vale", "Partner"),
    ("Jonas Müller", "jonas.mueller", "Feldwerk", "Supplier"),
    ("Kavya Raman", "kavya.raman", "Pinecrest Labs", "Customer"),
    ("Liam O'Connell", "liam.oconnell", "Harbourline", "Employee"),
    ("Marta Nowak", "marta.nowak", "Quayside Print", "Supplier"),
    ("Noor Rahman", "noor.rahman", "Larkfield Logistics", "Customer"),
]

TEMPLATES = [
    ("Mutual NDA", "Legal", "Please sign this NDA before our first meeting.", False),
    ("Offer letter", "People", "We are glad to offer you the role. Please sign to accept.", True),
    ("Purchase order", "Finance", "Please confirm the quantities and prices by signing.", True),
    ("Statement of work", "Sales", "Here is the scope that we agreed on.", False),
]

# Newest first. "waiting" is pending with only the demo user's signature missing.
REQUESTS = [
    ("Office lease renewal", "waiting"),
    ("Larkfield master services agreement", "completed"),
    ("Tidewater supply contract", "pending"),
    ("Pinecrest reseller terms", "declined"),
    ("Data processing addendum", "waiting"),
    ("Norrsken freight agreement", "completed"),
    ("Warehouse insurance policy", "waiting"),
    ("Feldwerk maintenance plan", "pending"),
    ("Brand licence agreement", "completed"),
    ("Catering framework contract", "declined"),
    ("Travel policy acknowledgement", "waiting"),
    ("Quayside print order", "completed"),
    ("Consulting statement of work", "pending"),
    ("Board resolution on banking", "waiting"),
    ("Equipment loan form", "completed"),
    ("Sponsorship letter", "voided"),
    ("Office lease", "completed"),
    ("Software escrow agreement", "pending"),
    ("Cleaning services contract", "completed"),
    ("Parking space sublease", "declined"),
    ("Audit engagement letter", "waiting"),
    ("Photography release", "completed"),
    ("Internship agreement", "pending"),
    ("Vehicle hire terms", "completed"),
    ("Referral partner agreement", "completed"),
]


def seed_if_new(db: sqlite3.Connection) -> None:
    if db.execute("SELECT 1 FROM users").fetchone():
        return
    db.execute(
        "INSERT INTO users (username, name, email, job_title, company) VALUES (?, ?, ?, ?, ?)",
        [USERNAME, *DEMO, "Operations manager", "Harbourline"],
    )
    db.executemany(
        "INSERT INTO contacts (name, email, company, kind) VALUES (?, ? || '@example.test', ?, ?)",
        CONTACTS,
    )
    db.executemany(
        "INSERT INTO templates (name, category, message, reminders) VALUES (?, ?, ?, ?)", TEMPLATES
    )
    for place, (title, state) in reversed(list(enumerate(REQUESTS))):
        _seed_request(db, place, title, state)


def _seed_request(db: sqlite3.Connection, place: int, title: str, state: str) -> None:
    name, mailbox, company, _ = CONTACTS[place % len(CONTACTS)]
    contact = (name, f"{mailbox}@example.test")
    text = f"{title.upper()}\n\nHarbourline and {company} agree to the terms of this sample.\n"
    draft = signing.Draft(
        title=title,
        document_name=f"{title.lower().replace(' ', '-')}.txt",
        document=text.encode(),
        signers=[contact, DEMO] if state == "waiting" else [contact],
        message="Please read the document and sign it when you are ready.",
        due_date=timestamp(days=30 - place)[:10],
        reminders=place % 2 == 0,
    )
    sent = -2.1 * (place + 1)
    request_id = signing.publish(db, draft, DEMO[0], timestamp(days=sent))
    signer, answered = signing.signers_of(db, request_id)[0], timestamp(days=sent + 0.8)
    if state in ("waiting", "completed"):
        signing.sign(db, signer, name, answered)
    elif state == "declined":
        signing.decline(db, signer, "The payment terms need another look.", answered)
    elif state == "voided":
        signing.close(db, request_id, "voided", DEMO[0], answered)
