import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from rpa_agent.sites.esign import database
from rpa_agent.sites.esign.accounts import open_session
from rpa_agent.sites.esign.app import create_app
from rpa_agent.sites.esign.redesign import KINDS, Design, Redesigned
from rpa_agent.sites.esign.redesign.design import carried
from rpa_agent.sites.esign.seed import seed_if_new
from rpa_agent.sites.esign.visit import SESSION_COOKIE

PATHS = ("/", "/requests/new", "/requests/25", "/contacts/1")


@pytest.fixture
def pages(tmp_path):
    """The pages with the three forms, in a design."""

    async def site(scope, receive, send):
        await (served[0] if served else FastAPI())(scope, receive, send)

    def start():
        with (db := database.connect(tmp_path / "esign.sqlite3")):
            seed_if_new(db)
            client.cookies.set(SESSION_COOKIE, open_session(db, 1))
        served.append(Redesigned(create_app(db), db, Design.skin()))

    def pages(design):
        served[0].design = design
        return [client.get(carried(path, design.moves)) for path in PATHS]

    served = []
    with TestClient(site) as client:
        client.portal.call(start)  # SQLite's connection belongs to the server's thread
        yield pages


def test_each_kind_changes_a_page_and_does_so_the_same_way_each_time(pages):
    plain = [page.text for page in pages(Design(1, frozenset()))]
    for kind in KINDS:
        first, again = ([page.text for page in pages(Design(1, frozenset([kind])))] for _ in "12")
        assert plain != first == again, kind


def test_drawn_designs_serve_every_form_that_they_have_not_removed(pages):
    for design in map(Design.drawn, range(30)):
        gone = design.removed("sign") == "page"
        assert [page.status_code for page in pages(design)] == [200, *[404 if gone else 200] * 3]
