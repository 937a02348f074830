import base64

import pytest

import rpa_agent
from tests.pages import SAVED, Reply, form, redirect


def test_http_basic_behind_a_link(site, monkeypatch):
    monkeypatch.setenv("RPA_SECRET_APP_PASSWORD", "open sesame")
    header = "Basic " + base64.b64encode(b"ann:open sesame").decode()
    home = form("<label>Name <input name=name></label>") + "<a href=/logout>Logout</a>"
    site["/"] = lambda request: (
        home if request.headers.get("Cookie") == "s=1" else "<a href=/login>Login</a>"
    )
    site["/login"] = lambda request: (
        redirect("/", **{"Set-Cookie": "s=1"})
        if request.headers.get("Authorization") == header
        else Reply("Who are you?", 401, {"WWW-Authenticate": "Basic realm=x"})
    )
    site["POST /save"] = SAVED
    site.record(user="ann")
    site.train('Name = "Bo"')
    assert site.run()[0].status == "succeeded"
    with pytest.raises(rpa_agent.InputError, match="401"):
        site.record(user="bob")
