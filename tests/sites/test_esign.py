import csv
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from importlib.resources import files
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

PASSWORD = "a test password"
TASKS = files("rpa_agent.sites.esign") / "tasks"


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", folder]
    env = {**os.environ, "ESIGN_PASSWORD": PASSWORD}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.fullmatch(r"ready (http://127.0.0.1:\d+/)\n", server.stdout.readline())[1]
        finally:
            server.terminate()


class Client:
    def __init__(self, base):
        self.base = base
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def get(self, path, data=None, headers=()):
        try:
            response = self.opener.open(Request(urljoin(self.base, path), data, dict(headers)))
        except HTTPError as error:
            response = error
        with response:
            self.status, self.url = response.status, response.url
            text = response.read().decode()
        if token := re.search(r'name="csrf_token" value="(.+?)"', text):
            self.token = token[1]
        return text

    def post(self, path, **fields):
        return self.get(path, urlencode({"csrf_token": self.token, **fields}).encode())

    def sign_in(self, password=PASSWORD, path="/login"):
        self.get(path)
        return self.post(path, username="demo", password=password)

    def publish(self, title, emails=("demo@example.test",), document="Terms", name="terms.txt"):
        parts = [('"csrf_token"', self.token), ('"title"', title)]
        parts.append((f'"document"; filename="{name}"', document))
        for email in emails:
            parts += [('"signer_name"', "A Signer"), ('"signer_email"', email)]
        body = "".join(
            f"--cut\r\nContent-Disposition: form-data; name={key}\r\n\r\n{value}\r\n"
            for key, value in parts
        )
        headers = {"Content-Type": "multipart/form-data; boundary=cut"}
        return self.get("/requests", f"{body}--cut--\r\n".encode(), headers)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("esign")


@pytest.fixture(scope="module")
def base(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture
def db(folder, base):
    with closing(sqlite3.connect(folder / "esign.sqlite3")) as connection:
        yield connection


@pytest.fixture
def client(base):
    client = Client(base)
    client.sign_in()
    client.get("/settings")  # the landing page has no form to take a CSRF token from
    return client


def dump(db):
    return [line for line in db.iterdump() if not line.startswith('INSERT INTO "sessions"')]


def test_a_visitor_signs_in_and_lands_where_they_were_going(base):
    client = Client(base)
    assert "Amara" not in client.get("/contacts")
    assert "Amara" in client.sign_in(path=client.url)


def test_a_wrong_password_is_refused(base):
    client = Client(base)
    assert "Incorrect username or password." in client.sign_in("wrong")
    client.get("/")
    assert client.url == f"{base}login"


def test_signing_in_leads_only_to_a_local_path(base):
    client = Client(base)
    client.sign_in(path="/login?" + urlencode({"next": f"{base}help".removeprefix("http:")}))
    assert client.url == base


def test_signing_out_ends_that_session_only(base, client):
    other = Client(base)
    other.sign_in()
    client.get("/logout")
    assert "Dashboard" not in client.get("/")
    assert "Dashboard" in other.get("/")


def test_a_session_survives_a_restart(tmp_path):
    with serving(tmp_path) as address:
        client = Client(address)
        client.sign_in()
    with serving(tmp_path) as client.base:
        assert "25 in all" in client.get("/requests")


@pytest.mark.parametrize("path", ["/login", "/contacts", "/requests/25/void"])
@pytest.mark.parametrize("token", ["", "wröng"])
def test_a_post_needs_its_csrf_token(client, db, path, token):
    before = dump(db)
    client.post(path, csrf_token=token, username="demo", password=PASSWORD)
    assert client.status == 403
    assert dump(db) == before


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"title": "office LEASE"}, "already exists"),
        ({"title": " "}, "Title is required."),
        ({"emails": ["nobody"]}, "is not a valid email address"),
        ({"emails": ["a@example.test", "A@example.test"]}, "is listed twice"),
        ({"emails": []}, "Signer name"),
        ({"document": ""}, "The document is empty."),
        ({"name": "terms.exe"}, "must be one of"),
    ],
)
def test_a_bad_request_is_refused_and_not_saved(client, db, fault, message):
    before = dump(db)
    assert message in client.publish(**{"title": "Never saved", **fault})
    assert client.status == 422
    assert dump(db) == before


def test_a_message_shows_once_and_only_in_its_own_session(base, client):
    other = Client(base)
    other.sign_in()
    assert "Request “&lt;b&gt;Bold” was published." in client.publish("<b>Bold")
    assert "was published" not in other.get(client.url) + client.get(client.url)


def test_the_last_signature_completes_a_request_and_frees_its_signed_file(client):
    client.publish("Signed by all")
    page = client.url
    client.get(f"{page}/signed-file")
    assert client.status == 409
    assert "You must agree" in client.post(f"{page}/sign", full_name="D. User")
    assert "Completed" in client.post(f"{page}/sign", full_name="D. User", consent="on")
    assert re.match(r"Terms.*Signed by D\. User", client.get(f"{page}/signed-file"), re.S)
    assert "All signatures collected" in client.get(f"{page}/audit-trail")


def test_a_request_stays_pending_while_another_signer_is_missing(client):
    client.publish("Two signers", emails=["demo@example.test", "other@example.test"])
    page = client.url
    assert "Completed" not in client.post(f"{page}/sign", full_name="D. User", consent="on")
    assert "not waiting for your" in client.post(f"{page}/sign", full_name="D", consent="on")


def test_declining_closes_a_request(client):
    client.publish("Not for me")
    page = client.url
    assert "was declined" in client.post(f"{page}/decline", reason="No", understood="on")
    assert "already declined" in client.post(f"{page}/sign", full_name="D", consent="on")


def test_contacts_and_templates_are_validated_saved_and_deleted(client):
    contact = {"name": "Zed", "email": "a.zed@example.test", "kind": "Partner"}
    template = {"name": "A form", "category": "Legal", "message": "Please sign."}
    for path, fields in [("/contacts", contact), ("/templates/new", template)]:
        listing = client.post(path, **fields)
        assert "already exists" in client.post(path, **fields)
        record = re.search(rf'href="([^"]+)">{fields["name"]}<', listing)[1]
        assert "“Renamed” was" in client.post(record, **{**fields, "name": "Renamed"})
        assert "“Renamed” was deleted" in client.get(f"{record}/delete")


def test_search_takes_wildcards_as_text(client):
    assert "2 in all" in client.get("/requests?q=OFFICE+lease")
    assert "No requests match." in client.get("/requests?q=%25")


def test_every_link_but_the_destructive_ones_works_and_changes_nothing(client, db):
    before, seen, queue = dump(db), set(), [client.base]
    while queue:
        address = queue.pop()
        if address in seen or address.endswith(("/delete", "/logout")):
            continue
        seen.add(address)
        links = re.findall(r'(?:href|src)="(.+?)"', client.get(address))
        assert client.status == 200, address
        queue += [urljoin(address, link.replace("&amp;", "&")) for link in links]
    assert len(seen) > 100
    assert dump(db) == before


@pytest.mark.parametrize(
    ("task", "control"), [("sign", "Sign document"), ("download", "Download signed file")]
)
def test_the_sample_rows_name_seeded_requests_in_the_right_state(client, db, task, control):
    rows = csv.DictReader((TASKS / f"{task}.csv").read_text("utf-8").splitlines())
    ids = dict(db.execute("SELECT title, id FROM requests"))
    assert [control in client.get(f"/requests/{ids[row['title']]}") for row in rows] == [True] * 4
