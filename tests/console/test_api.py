import json

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.crm import MARKUP, PASSWORD

pytestmark = pytest.mark.xdist_group("console")

ADA = {"name": MARKUP, "email": "ada@example.test"}


def test_rows_go_in_and_results_come_out_under_a_bearer_token(console, crm, run):
    bearer = {"Authorization": f"Bearer {console.token}"}
    with httpx.Client(base_url=f"{console.origin}/api", headers=bearer, trust_env=False) as api:
        bot = next(bot for bot in api.get("bots").json() if bot["name"] == "add-contact")
        rows, audit = api.get(f"runs/{run}/rows").json(), api.get(f"runs/{run}/rows/3").json()
        rejected = api.get(f"runs/{run}/rows?status=rejected").json()
        lines = api.get(f"runs/{run}/results.jsonl").text.splitlines()
    assert (bot["columns"], bot["secrets"]) == (["name", "email"], ["CRM_PASSWORD"])
    assert [row["status"] for row in rows] == ["succeeded", "rejected", "needs_review"]
    assert [json.loads(line)["rpa_status"] for line in lines] == [row["status"] for row in rows]
    assert rejected == [rows[1]]
    assert f"Not an address: {MARKUP}" in rows[1]["message"]
    assert {'Click "Add contact"', "POST answered 500"} < {
        step["what"] for step in audit["tries"][0]["steps"]
    }
    assert {**ADA, "note": ""} in crm.contacts


def test_a_row_that_is_submitted_twice_is_sent_once(console, crm, run):
    again = console.run("add-contact", [ADA], secrets={"CRM_PASSWORD": PASSWORD})
    assert again["counts"] == {"succeeded": 1}
    assert [contact["name"] for contact in crm.contacts].count(MARKUP) == 1


def test_a_run_for_the_fleet_waits_in_its_queue_until_cancelled(console, crm):
    new = {"bot": "add-contact", "rows": [{"name": "Half \ud83d", "email": "q@x"}], "fleet": True}
    json_type = {"Content-Type": "application/json"}
    run = console.http.post("api/runs", content=json.dumps(new), headers=json_type).json()
    for path in (f"runs/{run['id']}", f"api/runs/{run['id']}/rows"):
        assert "Half \ufffd" in console.http.get(path).text
    assert "No worker is up" in console.http.get("fleet").text
    assert console.http.post(f"api/runs/{run['id']}/cancel").json()["counts"] == {"failed": 1}
    assert "No run is waiting" in console.http.get("fleet").text


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"bot": "add-contcat"}, 400, 'Closest: "add-contact"'),
        ({"bot": "../add-contact.toml"}, 400, "cannot name a bot"),
        ({"rows": [{"name": "x"}]}, 400, 'no "email"'),
        ({"rows": []}, 422, "rows: "),
        ({"secrets": {}}, 400, "CRM_PASSWORD is not set"),
        ({"secrets": PASSWORD}, 422, "secrets: "),
        ({"fleet": True}, 400, "their own secrets"),
        ({"dryrun": True}, 422, "dryrun: "),
    ],
)
def test_a_bad_call_says_why_starts_nothing_and_repeats_no_secret(
    console, crm, change, status, words
):
    before = [run["id"] for run in console.http.get("api/runs").json()]
    body = {"bot": "add-contact", "rows": [ADA], "secrets": {"CRM_PASSWORD": PASSWORD}} | change
    answer = console.http.post("api/runs", json=body)
    assert (answer.status_code, PASSWORD in answer.text) == (status, False)
    assert words in answer.json()["detail"]
    assert [run["id"] for run in console.http.get("api/runs").json()] == before


def test_the_description_has_the_calls_and_none_of_the_pages(console):
    description = console.http.get("api/openapi.json").json()
    assert all(path.startswith("/api/") for path in description["paths"])
    assert description["paths"]["/api/runs"]["post"]["security"] == [{"token": []}]
    assert description["components"]["schemas"]["NewRun"]["required"] == ["bot", "rows"]
    assert console.http.get("api/runs/nothing/rows").status_code == 404


def test_a_report_shows_rows_and_screenshots_with_no_other_file(console, run, page, rpa):
    done = rpa("report", run, "--out", "report.html", "--workspace", console.workspace.root)
    assert done.returncode == 0, done.stderr
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((file := rpa.folder / "report.html").as_uri())
    expect(page.locator("tbody tr:first-child td")).to_contain_text(
        ["Succeeded", MARKUP, "ada@", "7"]
    )
    expect(page.get_by_alt_text("line 3")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("#planted, script, a")).to_have_count(0)
    assert asked == [file.as_uri()]
    assert console.token not in console.http.get(f"runs/{run}/report.html").text
