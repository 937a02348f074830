import re
import socket

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.crm import MARKUP
from tests.console.serving import console_in

pytestmark = pytest.mark.xdist_group("console")


@pytest.fixture
def addresses(console, run):
    """Of each page, and of each file and call that reads."""
    screen = re.findall(r"screen=(\w+)", console.http.get("sites/crm").text)[-1]
    pages = [
        *("sites", "sites/crm", f"sites/crm?screen={screen}", "sites/crm?spot=3", "tasks?site=crm"),
        *("tasks/crm/1", "bots", "bots/add-contact", "bots/add-contact/task", "runs", "review"),
        *("bots/add-contact/run", f"runs/{run}", f"runs/{run}/rows/2", f"runs/{run}/rows/3"),
        *("fleet", "fleet/schedules", "fleet/dispatcher"),
    ]
    others = [
        *("sites/crm/map.json", "sites/crm/map.svg", f"sites/crm/screenshot?screen={screen}"),
        *(f"runs/{run}/{file}" for file in ("results.csv", "report.html", "rows/3/screenshot")),
        *("api/openapi.json", "api/bots", "api/runs", f"api/runs/{run}/rows", "static/base.css"),
    ]
    return pages, others


def test_no_token_means_no_data(console, addresses):
    near = console.token[:-1]
    with httpx.Client(base_url=console.origin, trust_env=False) as stranger:
        for path in [*addresses[0], *addresses[1]]:
            assert console.http.get(path).status_code == 200, path
            for answer in (
                stranger.get(path),
                stranger.get(f"{near}/{path}"),
                stranger.get(path, headers={"Authorization": f"Bearer {near}"}),
                stranger.post(path),
            ):
                assert (answer.status_code, answer.text[:22]) == (401, "Open the whole address")
                assert near not in f"{answer.headers} {answer.text}"
    assert not console.http.cookies
    assert console.token not in console.log.read_text()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.test"},
        {"Host": "localhost.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(console, headers):
    assert console.http.get("sites", headers=headers).status_code == 403
    limit = {"site": "http://refused.test", "at_once": 1}
    assert console.http.post("fleet/limits", data=limit, headers=headers).status_code == 403
    assert "refused.test" not in console.http.get("fleet/schedules").text


def test_markup_in_a_cell_a_title_or_a_search_stays_text(console, page, run, addresses):
    showing = []
    for path in [*addresses[0], f"sites/crm?q={MARKUP}", f"sites/{MARKUP}", f"runs?bot={MARKUP}"]:
        page.goto(console.url + path)
        expect(page.locator("#planted, img[src=x]")).to_have_count(0)
        showing += [path] * (MARKUP in page.inner_text("body"))
    wanted = {"sites/crm", "tasks/crm/1", "bots/add-contact", f"runs/{run}", f"runs/{run}/rows/2"}
    assert {*wanted, "review"} <= set(showing)


def test_no_file_is_served_or_read_from_outside(console, crm, tmp_path):
    (outside := tmp_path / "outside.csv").write_text("hidden_column\n1\n")
    (console.workspace.root / "link.csv").symlink_to(outside)
    for path in (
        "static/..%2Fguard.py",
        "sites/crm/screenshot?screen=../../ledger",
        "sites/..%2F..%2Fcrm/map.json",
        f"tasks/crm/1?rows={outside}",
        "tasks/crm/1?rows=link.csv",
    ):
        answer = console.http.get(path)
        assert answer.status_code in (400, 404), path
        assert "hidden_column" not in answer.text


@pytest.mark.parametrize("name", ["../out.txt", "/out.txt", "a/../../out.txt", "c:out.txt"])
def test_an_upload_cannot_choose_its_folder(console, crm, name):
    files = [("upload", ("rows.csv", "name,email\n")), ("documents", (name, "text"))]
    answer = console.http.post("bots/add-contact/run", files=files)
    assert "cannot name an uploaded file" in answer.text
    assert not [
        *console.workspace.root.rglob("*out.txt"),
        *console.workspace.root.rglob("rows.csv"),
    ]


def test_uploads_go_when_the_console_stops(console, crm, tmp_path):
    (tmp_path / "sites").symlink_to(console.workspace.root / "sites")
    with console_in(tmp_path) as second:
        assert second.token != console.token
        second.http.post("tasks/crm/1/rows", files={"upload": ("rows.csv", "name\nAda\n")})
        assert list(second.workspace.private.rglob("rows.csv"))
    assert not list(second.workspace.private.rglob("rows.csv"))


def test_a_port_that_is_taken_is_named(rpa):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = rpa("console", "--port", port := taken.getsockname()[1])
    assert done.returncode == 2
    assert f"Cannot listen on port {port}" in done.stderr
