"""The demo's three jobs: their rows, what the database must then hold, and two scripts for each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rpa_agent.sites.esign.redesign.structure import new_required

ROOT = Path(__file__).parent.parent
TASKS = ROOT / "sites" / "esign" / "tasks"

STATE = {
    "request": """SELECT title, status, message, due_date, reminders, document_name,
        (SELECT group_concat(name || '|' || email || '|' || coalesce(signature, ''), ';')
         FROM signers WHERE request_id = r.id AND (status = 'pending' OR name = 'Demo User')) AS signers,
        (SELECT count(*) FROM events WHERE request_id = r.id AND kind IN ('reminded', 'declined')) AS other
        FROM requests r""",
    "contact": "SELECT name, email, company, kind FROM contacts",
    "template": "SELECT name, category, message, reminders FROM templates",
    "user": "SELECT username, name, email, job_title, company, page_size FROM users",
    "stray": "SELECT what FROM strays",
}


def state(db):
    """Every record, by its kind and its first column."""
    return {(kind, row[0]): dict(row) for kind, sql in STATE.items() for row in db.execute(sql)}


@dataclass(frozen=True)
class Job:
    form: str
    bot: str
    rows: list
    change: Callable[[dict], tuple]
    """The key of the one record that a row changes, and that record's new values."""
    labels: dict
    """What a message must name when this part of the form is gone."""
    script: Callable[[dict], list]
    """For each step: the action, its role or label, its name, its CSS selector and its value."""

    def cause(self, design):
        """A bot that stops on an impossible design must name this."""
        if "required" in design.kinds:
            return new_required(design, self.form)
        return self.labels[design.removed(self.form)]


def _publish(n):
    return {
        "title": f"Supply deal {n}",
        "document": "documents/mutual-nda.txt",
        "signer_name": f"Ines Varga {n}",
        "signer_email": f"ines{n}@example.test",
        "message": f"Kindly sign by week {n}.",
        "due_date": f"2030-01-1{n}",
        "reminders": "yes",
    }


def _opening(link, path, name):
    search = f"Search {link.lower()}"
    return [
        ("click", "link", link, f'header nav a[href="{path}"]', None),
        ("fill", "label", search, "input[name=q]", name),
        ("press", "label", search, "input[name=q]", "Enter"),
        ("click", "link", name, f'td a:text-is("{name}")', None),
    ]


JOBS = [
    Job(
        "publish",
        "publish",
        [_publish(1), _publish(2)],
        lambda r: (
            ("request", r["title"]),
            {
                "title": r["title"],
                "status": "pending",
                "message": r["message"],
                "due_date": r["due_date"],
                "reminders": 1,
                "document_name": "mutual-nda.txt",
                "signers": f"{r['signer_name']}|{r['signer_email']}|",
                "other": 0,
            },
        ),
        {
            "title": "Title",
            "signer_name": "Signer name",
            "signer_email": "Signer email",
            "message": "Message",
            "due_date": "Due date",
            "reminders": "Send reminders",
            "button": "Publish",
            "page": "New request",
        },
        lambda r: [
            ("click", "link", "New request", '.actions a[href="/requests/new"]', None),
            ("fill", "label", "Title", "#title", r["title"]),
            ("set_input_files", "label", "Document", "#document", TASKS / r["document"]),
            ("click", "button", "Next", ".step:nth-of-type(1) .forward", None),
            ("fill", "label", "Signer name", "#signer_name", r["signer_name"]),
            ("fill", "label", "Signer email", "#signer_email", r["signer_email"]),
            ("click", "button", "Next", ".step:nth-of-type(2) .forward", None),
            ("fill", "label", "Message", "#message", r["message"]),
            ("fill", "label", "Due date", "#due_date", r["due_date"]),
            ("check", "label", "Send reminders", "#reminders", None),
            ("click", "button", "Review", ".step:nth-of-type(3) .forward", None),
            ("click", "button", "Publish", "#review .primary", None),
        ],
    ),
    Job(
        "sign",
        "sign",
        [
            {"title": "Data processing addendum", "full_name": "D. User"},
            {"title": "Audit engagement letter", "full_name": "Dee User"},
        ],
        lambda r: (
            ("request", r["title"]),
            {"status": "completed", "signers": f"Demo User|demo@example.test|{r['full_name']}"},
        ),
        {
            "full_name": "Full name",
            "consent": "I agree to sign electronically",
            "button": "Sign document",
            "page": "Requests",
        },
        lambda r: [
            *_opening("Requests", "/requests", r["title"]),
            ("click", "button", "Sign", ".actions .primary", None),
            ("fill", "label", "Full name", "#full_name", r["full_name"]),
            ("check", "label", "I agree to sign electronically", "#consent", None),
            ("click", "button", "Sign document", "#sign .primary", None),
        ],
    ),
    Job(
        "contact",
        "esign-edit-contact",
        [
            {
                "name": "Chen Wei",
                "email": "cw@example.test",
                "company": "Oakline",
                "kind": "Supplier",
            },
            {
                "name": "Noor Rahman",
                "email": "nr@example.test",
                "company": "Vesta",
                "kind": "Partner",
            },
        ],
        lambda r: (("contact", r["name"]), r),
        {
            "email": "Email",
            "company": "Company",
            "kind": "Relationship",
            "button": "Save changes",
            "page": "Contacts",
        },
        lambda r: [
            *_opening("Contacts", "/contacts", r["name"]),
            ("fill", "label", "Email", "#email", r["email"]),
            ("fill", "label", "Company", "#company", r["company"]),
            ("select_option", "label", "Relationship", "#kind", r["kind"]),
            ("click", "button", "Save changes", "form .primary", None),
        ],
    ),
]


def judge(job, rows, before, after):
    """ "right" if the rows are saved, "nothing" if nothing has changed, and else "wrong"."""
    expected = dict(before)
    for key, values in map(job.change, rows):
        expected[key] = {**before.get(key, {}), **values}
    return "right" if after == expected else "nothing" if after == before else "wrong"
