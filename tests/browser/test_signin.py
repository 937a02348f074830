import asyncio
import base64
import uuid

import pyotp
import pytest

import rpa_agent
from rpa_agent.browser.person import sign_in_by_hand
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.workspace import Workspace
from rpa_agent.recording.crawler import Scope
from rpa_agent.recording.record import record_site
from tests.pages import SAVED, Reply, form, redirect

HOME = form("<label>Name <input name=name></label>") + "<a href=/logout>Sign out</a>"
USER = "<label>User <input name=user></label>"
PASSWORD = "<label>Password <input type=password name=password></label>"
TOTP_KEY = "JBSWY3DPEHPK3PXP"


class Accounts:
    def __init__(self, site, *, single=False):
        self.site, self.single, self.sessions = site, single, set()
        site["/"] = self.private(HOME)
        site["POST /save"] = self.private(SAVED)
        site["/login"] = form(USER + PASSWORD, "Log in", "/login")
        site["POST /login"] = self.check

    def private(self, page, otherwise=None):
        def answer(request):
            return (
                page
                if request.headers.get("Cookie") in self.sessions
                else otherwise or redirect("/login")
            )

        return answer

    def admit(self):
        cookie = f"s={uuid.uuid4().hex}"
        self.sessions = {cookie} if self.single else {cookie, *self.sessions}
        return redirect("/", **{"Set-Cookie": cookie})

    def check(self, request):
        if request.form == {"user": "ann", "password": "open sesame"}:
            return self.admit()
        return "<p class=error>Wrong password</p>" + self.site.pages["/login"]

    @property
    def attempts(self):
        return sum(request.path == "/login" for request in self.site.writes)


@pytest.fixture
def accounts(site, monkeypatch):
    monkeypatch.setenv("RPA_SECRET_APP_PASSWORD", "open sesame")
    return Accounts(site)


def works(site, *names, **options):
    site.record(user="ann")
    site.train('Name = "{n}"')
    return {outcome.status for outcome in site.run(*({"n": n} for n in names), **options)} == {
        "succeeded"
    }


def test_one_sign_in_serves_all_rows_and_later_runs(site, accounts):
    assert works(site, "a", "b")
    site.run({"n": "c"})
    assert (len(site.saved), accounts.attempts) == (3, 1)


def test_a_form_behind_a_link(site, accounts):
    site["/"] = accounts.private(HOME, "<a href=/login>Log in</a>")
    assert works(site, "a")


def test_a_form_in_two_steps(site, accounts):
    site["/login"] = form(USER, "Next", "/second")
    site["POST /second"] = lambda r: form(
        f"<input type=hidden name=user value={r.form['user']}>{PASSWORD}", "Continue", "/login"
    )
    assert works(site, "a")


@pytest.mark.parametrize("boxes", ["<input name=code>", "<input name=code maxlength=1>" * 6])
def test_a_one_time_code(site, accounts, monkeypatch, boxes):
    monkeypatch.setenv("RPA_SECRET_APP_TOTP", TOTP_KEY)
    site["POST /login"] = form(boxes, "Verify", "/code")
    valid = pyotp.TOTP(TOTP_KEY).verify
    site["POST /code"] = lambda r: (
        valid(r.form["code"].replace("|", ""), valid_window=1) and accounts.admit()
    )
    assert works(site, "a")


def test_http_basic(site, accounts):
    header = "Basic " + base64.b64encode(b"ann:open sesame").decode()
    challenge = Reply("", 401, {"WWW-Authenticate": "Basic realm=x"})
    site["/"] = lambda request: (
        HOME if request.headers.get("Authorization") == header else challenge
    )
    site["POST /save"] = SAVED
    assert works(site, "a")
    with pytest.raises(rpa_agent.InputError, match="401"):
        site.record(user="bob")


def test_an_expired_session_is_renewed_and_a_wrong_password_is_tried_once(
    site, accounts, monkeypatch
):
    site["POST /save"] = lambda request: accounts.sessions.clear() or SAVED
    assert works(site, "a", "b")
    monkeypatch.setenv("RPA_SECRET_APP_PASSWORD", "stale")
    before = accounts.attempts
    with pytest.raises(rpa_agent.InputError, match="Wrong password"):
        site.run({"n": "c"}, {"n": "d"}, workers=2)
    assert accounts.attempts == before + 1


def test_each_row_in_flight_has_its_own_sign_in(site, accounts):
    assert works(site, *"abcdefgh", workers=2)
    assert len({r.headers["Cookie"] for r in site.writes if r.path == "/save"}) == 2


def test_rows_go_one_at_a_time_where_a_new_sign_in_ends_the_last(site, accounts):
    accounts.single = True
    assert works(site, *"abcdef", workers=3)
    assert len(site.saved) == 6


def test_a_redirect_does_not_move_the_password_to_another_origin(site, accounts):
    site["/"] = redirect(f"{site.other_origin}/login")
    with pytest.raises(rpa_agent.InputError, match="origin"):
        site.record(user="ann")
    assert accounts.attempts == 0


def test_a_sign_in_by_hand_is_kept_until_it_ends(site, accounts):
    async def person(session):
        page = session.tab.page
        await page.get_by_label("User").fill("ann")
        await page.get_by_label("Password").fill("open sesame")
        await page.get_by_role("button").click()
        await page.wait_for_url(site.url)
        await page.close()

    workspace = Workspace(site.folder)
    asyncio.run(sign_in_by_hand(workspace, site.url, "app", person, headed=False))
    asyncio.run(
        record_site(workspace, site.url, "app", sign_in=SignIn(by_hand=True), scope=Scope())
    )
    site.train('Name = "{n}"')
    assert site.run({"n": "a"})[0].status == "succeeded"
    accounts.sessions.clear()
    with pytest.raises(rpa_agent.InputError, match="rpa login app"):
        site.run({"n": "b"})
