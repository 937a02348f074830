"""A small app for the fleet's trials: a sign-in, one form, and a table that takes duplicates.

`python benchmarks/formsite.py DATABASE PORT [DELAY]`. A name that starts with "bad" is refused,
and one that starts with "gateway" is saved and then answered with 502.
"""

import contextlib
import html
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

import rpa_agent

PASSWORD = "form-Site-1357"
SECRETS = {"RPA_SECRET_FORMS_PASSWORD": PASSWORD}
TASK = """site = "forms"
key = "name"
[fields]
"Name" = "{name}"
"City" = "{city}"
[goal]
press = "Save"
text = "was saved"
"""
SIGN_IN = """<h1>Sign in</h1><form method="post" action="/login">
<label>User <input name="user"></label>
<label>Password <input name="password" type="password"></label><button>Sign in</button></form>"""
FORM = """<h1>New person</h1>{errors}<form method="post" action="/new">
<input type="hidden" name="csrf" value="{token}"><label>Name <input name="name"></label>
<label>City <input name="city"></label><button>Save</button></form>"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        time.sleep(self.server.delay)
        with contextlib.closing(sqlite3.connect(self.server.database, timeout=30)) as db, db:
            status, page, headers = self.answer(db, dict(parse_qsl(body)))
        data = f"<!doctype html><link rel=icon href=data:,><title>People</title>{page}".encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def answer(self, db, form):
        if form.get("password") == PASSWORD:
            db.execute("INSERT INTO sessions VALUES (?, '')", [token := secrets.token_hex()])
            return 303, "", {"Location": "/", "Set-Cookie": f"session={token}"}
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        token = cookie.value if cookie else ""
        if not (
            session := db.execute("SELECT flash FROM sessions WHERE id = ?", [token]).fetchone()
        ):
            return 200, SIGN_IN, {}
        menu = '<nav><a href="/new">New person</a> <a href="/logout">Sign out</a></nav>'
        if self.path != "/new":
            if session[0]:
                db.execute("UPDATE sessions SET flash = '' WHERE id = ?", [token])
            return 200, f'{menu}<h1>People</h1><p role="status">{html.escape(session[0])}</p>', {}
        name, errors = form.get("name", ""), ""
        if name.startswith("bad"):
            errors = '<p role="alert" class="error">That name is not allowed.</p>'
        elif self.command == "POST" and form.get("csrf") == token[:16]:
            db.execute("INSERT INTO people VALUES (?, ?, ?)", [name, form.get("city"), time.time()])
            if name.startswith("gateway"):
                return 502, "<h1>Bad gateway</h1>", {}
            db.execute("UPDATE sessions SET flash = ? WHERE id = ?", [f"{name} was saved.", token])
            return 303, "", {"Location": "/"}
        return 200, menu + FORM.format(errors=errors, token=token[:16]), {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class FormSite:
    """The app as a process of its own, which can be killed and started again."""

    def __init__(self, folder):
        self.database, self.port = Path(folder) / "people.sqlite3", free_port()
        self.url = f"http://127.0.0.1:{self.port}/"

    def start(self, delay=0):
        command = [sys.executable, __file__, self.database, str(self.port), str(delay)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        with self.process.stdout as ready:
            ready.readline()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *args):
        self.kill()

    def people(self):
        """Name, city and time of each save."""
        with contextlib.closing(sqlite3.connect(self.database, timeout=30)) as db:
            return db.execute("SELECT * FROM people").fetchall()

    def train(self, workspace):
        """Make the bot "add-person"."""
        given = {"FORMS_PASSWORD": PASSWORD}
        rpa_agent.record(self.url, name="forms", user="clerk", secrets=given, workspace=workspace)
        (task := Path(workspace) / "add-person.toml").write_text(TASK)
        rpa_agent.train(task, workspace=workspace)


def write_rows(path, names):
    Path(path).write_text("name,city\n" + "".join(f"{name},City of {name}\n" for name in names))
    return path


def main(database, port, delay):
    with contextlib.closing(sqlite3.connect(database)) as db:
        db.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE IF NOT EXISTS people (name, city, at);"
            "CREATE TABLE IF NOT EXISTS sessions (id PRIMARY KEY, flash)"
        )
        ThreadingHTTPServer.request_queue_size = 128
        server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
        server.database, server.delay, server.handle_error = (
            database,
            float(delay),
            lambda *args: None,
        )
        print("ready", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
