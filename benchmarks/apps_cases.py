"""For each task in `tasks/`: its rows, and what the app's database must then hold."""

from collections.abc import Callable
from dataclasses import dataclass

NAMES = ["Dana Diaz", "Zoë O'Neil", "José Núñez", "Li Wei", "Ann-Marie <b>Roe</b>"]


@dataclass(frozen=True)
class Case:
    task: str
    table: str
    key: str
    """The database column that finds the row's record."""
    row: Callable[[int], dict]
    expected: Callable[[dict], dict]
    rehearse: bool = False


@dataclass(frozen=True)
class App:
    launcher: str
    tables: list
    cases: list
    user: str = "admin"


def one_of(n, *choices):
    return choices[n % len(choices)]


def parts(cell, separator=";"):
    return sorted(part.strip() for part in cell.split(separator) if part.strip())


PERMISSIONS = {
    "Can view user": "view_user",
    "Can add group": "add_group",
    "Can delete session": "delete_session",
}


def _django_user(n):
    return {
        "login": f"clerk{n}",
        "first_name": one_of(n, *NAMES),
        "email": f"clerk{n}@example.test",
        "staff": one_of(n, "yes", "no"),
        "groups": one_of(n, "Sales", "", "Accounting; Support"),
    }


def _title(n):
    return f"Ticket {n}: {one_of(n, 'scanner', 'Größe & “quotes”', 'toner <b>low</b>')}"


APPS = {
    "django": App(
        "django_admin",
        ["users", "groups"],
        [
            Case(
                "add-user",
                "users",
                "username",
                _django_user,
                lambda r: {
                    "username": r["login"],
                    "first_name": r["first_name"],
                    "email": r["email"],
                    "is_staff": int(r["staff"] == "yes"),
                    "is_superuser": 0,
                    "is_active": 1,
                    "groups": parts(r["groups"]),
                },
                rehearse=True,
            ),
            Case(
                "add-group",
                "groups",
                "name",
                lambda n: {
                    "name": f"Team {n}",
                    "permissions": "; ".join(list(PERMISSIONS)[n % 3 :]),
                },
                lambda r: {
                    "name": r["name"],
                    "permissions": sorted(map(PERMISSIONS.get, parts(r["permissions"]))),
                },
            ),
            Case(
                "deactivate-user",
                "users",
                "username",
                lambda n: {"login": f"clerk{n}"},
                lambda r: {"username": r["login"], "is_active": 0},
            ),
        ],
    ),
    "roundup": App(
        "roundup",
        ["issues", "users"],
        [
            Case(
                "file-issue",
                "issues",
                "title",
                lambda n: {
                    "title": _title(n),
                    "priority": one_of(n, "bug", "urgent", "wish"),
                    "assignee": one_of(n, "alice", "bob", ""),
                    "keywords": one_of(n, "billing", "billing,hardware"),
                    "note": f"Seen on floor {n}",
                },
                lambda r: {
                    "title": r["title"],
                    "priority": r["priority"],
                    "assignedto": r["assignee"] or None,
                    "keywords": parts(r["keywords"], ","),
                    "notes": [r["note"]],
                },
            ),
            Case(
                "resolve-issue",
                "issues",
                "title",
                lambda n: {"title": _title(n)},
                lambda r: {"title": r["title"], "status": "resolved"},
            ),
            Case(
                "add-user",
                "users",
                "username",
                lambda n: {
                    "name": one_of(n, *NAMES),
                    "login": f"clerk{n}",
                    "email": f"clerk{n}@example.test",
                },
                lambda r: {"username": r["login"], "realname": r["name"], "email": r["email"]},
            ),
        ],
    ),
    "gitea": App(
        "gitea",
        ["issues", "repositories", "users"],
        [
            Case(
                "file-issue",
                "issues",
                "title",
                lambda n: {
                    "title": _title(n),
                    "body": f"Seen on floor {n}.",
                    "labels": one_of(n, "bug", "billing; hardware", ""),
                    "milestone": one_of(
                        n, "Spring release", "Autumn release", "", "Spring release"
                    ),
                },
                lambda r: {
                    "title": r["title"],
                    "repository": "helpdesk",
                    "body": r["body"],
                    "labels": parts(r["labels"]),
                    "milestone": r["milestone"] or None,
                    "assignees": [],
                },
            ),
            Case(
                "create-repository",
                "repositories",
                "name",
                lambda n: {
                    "name": f"office-{n}",
                    "description": one_of(n, *NAMES),
                    "private": one_of(n, "yes", "no"),
                },
                lambda r: {
                    "name": r["name"],
                    "owner": "admin",
                    "description": r["description"],
                    "is_private": int(r["private"] == "yes"),
                },
            ),
            Case(
                "add-user",
                "users",
                "username",
                lambda n: {
                    "login": f"clerk{n}",
                    "email": f"clerk{n}@example.test",
                    "visibility": one_of(n, "Public", "Limited", "Private"),
                },
                lambda r: {
                    "username": r["login"],
                    "email": r["email"],
                    "visibility": r["visibility"].lower(),
                    "is_admin": 0,
                },
            ),
        ],
    ),
}
APPS["piccolo"] = App(
    "piccolo",
    ["contracts", "suppliers"],
    [
        Case(
            "add-contract",
            "contracts",
            "name",
            lambda n: {
                "name": f"Contract {n}",
                "supplier": one_of(n, "Acme", "Acme Logistics", "Globex"),
                "billing": one_of(n, "Monthly", "Yearly"),
                "amount": f"{n}250.50",
                "start_date": f"2025-03-{n % 28 + 1:02}",
                "auto_renew": one_of(n, "True", "False"),
                "notes": one_of(n, *NAMES),
            },
            lambda r: {
                **r,
                "billing": r["billing"].lower(),
                "amount": float(r["amount"]),
                "auto_renew": int(r["auto_renew"] == "True"),
            },
        ),
        Case(
            "edit-contract",
            "contracts",
            "name",
            lambda n: {"name": f"Contract {n}", "billing": "Quarterly", "amount": f"{n}.95"},
            lambda r: {**r, "billing": "quarterly", "amount": float(r["amount"])},
        ),
    ],
)
APPS["adminjs"] = App(
    "adminjs",
    ["employees", "departments"],
    [
        Case(
            "add-employee",
            "employees",
            "name",
            lambda n: {
                "email": f"clerk{n}@example.test",
                "name": f"Clerk {n}",
                "department": one_of(n, "Sales", "Sales Support", "Warehouse"),
                "contract": one_of(n, "Intern", "Permanent"),
                "start_date": f"2025-03-{n % 28 + 1:02}",
                "salary": str(50000 + n),
                "remote": one_of(n, "yes", "no"),
                "notes": f"Floor {n}",
            },
            lambda r: {
                **r,
                "salary": int(r["salary"]),
                "remote": int(r["remote"] == "yes"),
                "notes": f"<p>{r['notes']}</p>",
            },
        ),
        Case(
            "edit-employee",
            "employees",
            "name",
            lambda n: {
                "name": f"Clerk {n}",
                "department": "Accounting",
                "salary": str(n),
                "remote": "yes",
            },
            lambda r: {**r, "salary": int(r["salary"]), "remote": 1},
        ),
    ],
    user="admin@example.test",
)
APPS["syncthing"] = App(
    "syncthing",
    ["folders", "devices"],
    [
        Case(
            "add-folder",
            "folders",
            "id",
            lambda n: {
                "name": f"Archive {n:02}",
                "id": f"archive-{n}",
                "shared": one_of(n, "yes", "no"),
                "keep_versions": str(n + 1),
                "type": "Send Only",
                "ignore_permissions": one_of(n, "yes", "no", "no"),
            },
            lambda r: {
                "id": r["id"],
                "label": r["name"],
                "path": f"~/{r['id']}",
                "type": "sendonly",
                "versioning": "simple",
                "keep_versions": int(r["keep_versions"]),
                "ignore_permissions": r["ignore_permissions"] == "yes",
                "devices": ["Office server", *["Warehouse"] * (r["shared"] == "yes")],
            },
        ),
        Case(
            "edit-folder",
            "folders",
            "id",
            lambda n: {
                "name": f"Archive {n:02}",
                "new_name": f"Old {n:02}",
                "rescan_interval": str(600 + n),
                "type": "Receive Only",
            },
            lambda r: {
                "id": f"archive-{int(r['name'][-2:])}",
                "label": r["new_name"],
                "rescan_interval": int(r["rescan_interval"]),
                "type": "receiveonly",
            },
        ),
    ],
)
