"""Launcher for Piccolo Admin, a single-page app in Vue."""

from launcher import HOST, PASSWORD, USER, App, main, run

PACKAGES = """
    piccolo_admin==1.14.0 piccolo==1.40.0 piccolo_api==1.11.0 aiofiles==25.1.0 aiosqlite==0.22.1
    annotated-doc==0.0.7 annotated-types==0.9.0 anyio==4.17.0 asyncpg==0.32.0 black==26.12.0
    certifi==2026.10.19.post1 click==8.5.1 colorama==0.4.6 dnspython==2.9.2
    docstring_parser==0.18.0 email-validator==2.4.0 fastapi==0.170.9 h11==0.16.0 httpcore==1.0.9
    httpx==0.29.0 idna==3.22 inflection==0.6.1 Jinja2==3.1.6 MarkupSafe==3.0.4
    mypy_extensions==1.2.0 opentelemetry-api==1.46.2 packaging==26.4 pathspec==1.1.1
    platformdirs==4.16.0 pydantic==2.14.4 pydantic_core==2.50.5 PyJWT==2.15.1
    python-multipart==0.0.37 pytokens==0.4.1 starlette==1.11.2 targ==0.7.0
    typing-inspection==0.4.5 typing_extensions==4.16.0 uvicorn==0.58.0
"""

OLD_PACKAGES = """
    piccolo_admin==0.36.0 piccolo==0.96.0 piccolo_api==0.48.1 aiofiles==25.1.0 aiosqlite==0.17.0
    anyio==4.17.0 asyncpg==0.32.0 black==26.12.0 certifi==2026.10.19.post1 click==8.5.1
    colorama==0.4.6 dnspython==2.9.2 docstring_parser==0.18.0 email-validator==2.4.0 fastapi==0.87.0
    h11==0.16.0 httpcore==1.0.9 httpx==0.29.0 idna==3.22 inflection==0.6.1 Jinja2==3.1.6
    MarkupSafe==3.0.4 mypy_extensions==1.2.0 packaging==26.4 pathspec==1.1.1 platformdirs==4.16.0
    pydantic==1.10.27 PyJWT==2.15.1 python-multipart==0.0.37 pytokens==0.4.1 starlette==0.21.0
    targ==0.7.0 typing_extensions==4.16.0 uvicorn==0.20.0
"""

# The app makes every screen from these tables. Run as a script, this creates and fills them.
OFFICE = """
import datetime
import decimal
import enum
import sys

from piccolo import columns
from piccolo.apps.user.tables import BaseUser
from piccolo.columns.readable import Readable
from piccolo.engine.sqlite import SQLiteEngine
from piccolo.table import Table, create_db_tables_sync
from piccolo_admin.endpoints import TableConfig, create_admin
from piccolo_api.rate_limiting.middleware import InMemoryLimitProvider
from piccolo_api.session_auth.tables import SessionsBase

DB = SQLiteEngine("db.sqlite3")


class User(BaseUser, tablename="piccolo_user", db=DB):
    pass


class Sessions(SessionsBase, db=DB):
    pass


class Supplier(Table, db=DB):
    name = columns.Varchar(unique=True, required=True)
    email = columns.Varchar()

    @classmethod
    def get_readable(cls):
        return Readable(template="%s", columns=[cls.name])


class Contract(Table, db=DB):
    class Billing(str, enum.Enum):
        monthly = "monthly"
        quarterly = "quarterly"
        yearly = "yearly"

    name = columns.Varchar(unique=True, required=True)
    supplier = columns.ForeignKey(Supplier)
    billing = columns.Varchar(choices=Billing, default=Billing.monthly)
    amount = columns.Numeric(digits=(9, 2))
    start_date = columns.Date(null=True, default=None)
    auto_renew = columns.Boolean()
    notes = columns.Text()


if __name__ == "__main__":
    create_db_tables_sync(User, Sessions, Supplier, Contract)
    User.create_user_sync(
        *sys.argv[1:], email="admin@example.test", active=True, admin=True, superuser=True
    )
    for name in ("Acme", "Acme Logistics", "Globex", "Initech"):
        Supplier(name=name, email=f"{name.split()[-1].lower()}@example.test").save().run_sync()
    for number, name in enumerate(("Cleaning", "Cleaning annex", "Printer lease"), 1):
        Contract(
            name=name,
            supplier=number,
            amount=decimal.Decimal(100 * number),
            start_date=datetime.date(2024, number, 1),
        ).save().run_sync()
else:
    shown = Contract.all_columns(exclude=["id"])  # its list fails on an id that is not the link
    linked = {"link_column": Contract.name, "visible_columns": shown}
    app = create_admin(
        [TableConfig(Contract, **linked if hasattr(TableConfig, "link_column") else {}), Supplier],
        auth_table=User,
        session_table=Sessions,
        rate_limit_provider=InMemoryLimitProvider(limit=10_000, timespan=300),
    )
"""


class Piccolo(App):
    """Piccolo Admin, with suppliers and their contracts."""

    name = "piccolo"
    versions = {"1.14": PACKAGES, "0.36": OLD_PACKAGES}
    tables = {
        "contracts": """
            SELECT c.name, s.name AS supplier, billing, amount, start_date, auto_renew, notes
            FROM contract c LEFT JOIN supplier s ON s.id = c.supplier ORDER BY c.id""",
        "suppliers": "SELECT name, email FROM supplier ORDER BY id",
    }

    def prepare(self):
        (self.data / "office.py").write_text(OFFICE)
        (self.data / "piccolo_conf.py").write_text("DB = None  # each table names its database\n")
        run(self.bin / "python", "office.py", USER, PASSWORD)

    def command(self):
        return [self.bin / "uvicorn", "office:app", "--host", HOST, "--port", self.port]


main(Piccolo)
