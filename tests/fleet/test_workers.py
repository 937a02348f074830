"""Long-lived workers, which on PostgreSQL share no folder with anyone."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

import rpa_agent
from benchmarks.crew import wait_until
from benchmarks.formsite import write_rows
from rpa_agent import InputError
from rpa_agent.dispatch.logs import read_log
from rpa_agent.fleet.dispatching import make_live
from rpa_agent.fleet.engine import Engine
from rpa_agent.fleet.schedules import fire
from rpa_agent.model.bot import Bot
from tests.conftest import ESIGN_PASSWORD
from tests.fleet.conftest import NAME
from tests.pages import SAVED, Reply, form
from tests.recording import import_samples as recorded

ROOT = Path(__file__).parents[2]
TASKS = ROOT / "sites" / "esign" / "tasks"


def test_the_demos_process_goes_on_with_a_bad_policy_and_a_dead_worker(
    on_postgres, esign, rpa, fleet, crew
):
    shutil.copytree(ROOT / "policies", rpa.folder / "policies")
    make_live(fleet.ledger, "damaged", (b"{", b""))
    secret = {"RPA_SECRET_ESIGN_PASSWORD": ESIGN_PASSWORD}
    crew.start("clerk", "--bot", "publish", "--bot", "download", env=secret)
    crew.start("signer", "--bot", "sign", env=secret)
    crew.start("stranger", env={"RPA_SECRET_ESIGN_PASSWORD": ""})
    crew.await_up(fleet)
    crew.kill("signer")
    run = fleet.submit(str(TASKS / "contract.toml"), TASKS / "contract.csv", url=esign.url)
    wait_until(lambda: 'No worker can run "sign"' in fleet.run(run).why)
    crew.start("deputy", "--bot", "sign", env=secret)
    assert fleet.wait(run).counts == {"succeeded": 3}
    results = json.loads(rpa("results", run, "--out", "out.csv", "--json").stdout)["rows"]
    saved = esign.query(
        "SELECT title, reference, status FROM requests WHERE id > 25 ORDER BY title"
    )
    assert [tuple(row.values()) for row in saved] == sorted(
        (r["title"], r["reference"], "completed") for r in results
    )
    for row in results:
        assert Path(row["signed_file"]).is_relative_to(rpa.folder / "out-files")
        assert row["title"] in Path(row["audit_trail"]).read_text("utf-8")
    assert "earliest finish" in next(w.note for w in fleet.workers() if w.name == "clerk")
    for name in ("log.csv", "log.xes.gz"):
        assert rpa("dispatch", "export", name).returncode == 0
        cases = [
            [(t.activity, t.resource) for t in case] for case in read_log(rpa.folder / name).cases()
        ]
        assert cases == [[("publish", "clerk"), ("sign", "deputy"), ("download", "clerk")]] * 3


def test_an_extracted_value_feeds_the_next_bot_once(site):
    site["/"] = '<a href="/open">Open a ticket</a> <a href="/rate">Rate a ticket</a>'
    site["/open"] = form(NAME, "Open", "/opened")
    site["POST /opened"] = lambda r: f"<p>It was saved. Number: T-{r.form['name']}</p>"
    site["/rate"] = form('<label>Ticket <input name="ticket"></label>', "Rate")
    site.record()
    site.train('"Ticket" = "{number}"', top='key = "number"')
    (site.folder / "policies" / "job").rename(site.folder / "policies" / "rate")
    site.train(
        '"Name" = "{name}"', goal="text = 'was saved'\n[extract]\nnumber = { pattern = 'T-\\w+' }"
    )
    (process := site.folder / "tickets.toml").write_text('bots = ["job", "rate"]')
    site["POST /save"] = lambda r: Reply("Down", 502) if r.form["ticket"] == "T-b" else SAVED
    for _ in range(2):
        run = rpa_agent.run(str(process), [{"name": "a"}, {"name": "b"}], workspace=site.folder)
        assert [(line[1], line[3]) for line in run.lines()] == [
            ("succeeded", "T-a"),
            ("needs_review", "T-b"),
        ]
    assert sorted(site.saved, key=str) == [{"ticket": "T-a"}, {"ticket": "T-b"}]
    assert len(site.writes) == 4
    assert run.rows[1].outcome.message.startswith("rate: ")


def test_a_worker_reads_no_file_that_did_not_come_with_the_rows(site, fleet):
    site["/"] = form('<label>Scan <input type="file" name="scan"></label>')
    site.record()
    site.train('"Scan" = "{scan}"')
    (uploads := site.folder / "uploads").mkdir()
    (uploads / "own.txt").write_text("own")
    rows = [{"scan": name} for name in ("own.txt", "../job.toml", site.folder / "job.toml")]
    run = fleet.wait(fleet.start("job", rows, files=uploads))
    assert (run.counts, site.saved) == ({"succeeded": 1, "rejected": 2}, [{"scan": "own.txt"}])


def test_a_repair_reaches_the_other_worker_and_the_workspace(on_postgres, ready, fleet, crew):
    trained = Bot.named(fleet.ledger.workspace, "job").version
    ready["/"] = form(NAME, "Save changes")
    fleet.set_limit(ready.url, at_once=1)
    for name in ("one", "two"):
        crew.start(name, env={"RPA_PATIENCE": "0.5"})
    crew.await_up(fleet)
    assert fleet.wait(fleet.submit("job", [{"name": n} for n in range(8)])).counts == {
        "succeeded": 8
    }
    fleet.submit("job", [])
    repaired, (first, *later) = Bot.named(fleet.ledger.workspace, "job").version, fleet.timeline()
    assert first.version == trained != repaired
    assert {(one.worker, one.version) for one in later} == {("one", repaired), ("two", repaired)}


def test_a_schedule_fires_once_however_many_workers_there_are(ready, rpa, fleet, crew):
    rows = write_rows(ready.folder / "rows.csv", "ab")
    add = ("schedule", "add", "often", "job", "--data", rows, "--cron")
    assert "Europe/Paris" in rpa(*add, "0 9 * * *", "--timezone", "Europe/Pari").stderr
    assert "not a cron" in rpa(*add, "0 9 30 2 *", "--timezone", "UTC").stderr
    assert rpa(*add, "*/2 * * * * *", "--timezone", "Asia/Kolkata").returncode == 0
    for name in ("one", "two"):
        crew.start(name)
    wait_until(lambda: len(ready.saved) == 2)
    write_rows(rows, "abc")
    wait_until(lambda: len(ready.saved) == 3)
    rows.unlink()
    wait_until(lambda: "No such file" in fleet.run("last").why)
    fleet.schedules.remove("often")
    seconds = [run.id[:15] for run in fleet.runs(limit=1000)]
    assert len(seconds) == len(set(seconds))
    assert sorted(saved["name"] for saved in ready.saved) == list("abc")


def test_the_hour_that_comes_twice_fires_once(ready, fleet):
    rows = write_rows(ready.folder / "rows.csv", "a")
    added = fleet.schedules.add(
        "nightly", "job", cron="30 2 * * *", timezone="Europe/Paris", data=rows
    )
    assert (added.next.hour, added.next.minute, added.next > datetime.now(UTC)) == (2, 30, True)
    (schedule,) = Engine(fleet.ledger).client.list_schedules()
    for when in (
        "2020-01-01T01:30Z",
        "2094-10-31T00:30Z",
        "2094-10-31T01:30Z",
        "2094-11-01T01:30Z",
    ):
        fire(fleet.ledger, when, schedule["context"], lambda *args: None)
    assert sorted(run.id[:15] for run in fleet.runs()) == ["20941031-023000", "20941101-023000"]


def test_a_planted_secret_is_found_nowhere(either_database, site, rpa, fleet, crew, monkeypatch):
    variable, cell, typed = "Var-s3cret-77", "Cell-s3cret-88", "Typed-s3cret-99"
    boxes = (
        f'<label>{name} <input type="password" name="{name}" id="{name}"></label>'
        for name in ("PIN", "Code")
    )
    site["/"] = page = form(NAME + "".join(boxes))
    site.record()
    steps = recorded.navigate(site.url), recorded.change(typed, "#PIN"), recorded.click("aria/Save")
    recorded.imported(site.folder, recorded.recorder(*steps))
    (site.folder / "policies" / "job").rename(site.folder / "policies" / "imported")
    (imported_secret,) = Bot.named(fleet.ledger.workspace, "imported").task.secrets
    site.train('"Name" = "{name}"\n"PIN" = "{secret:PIN}"\n"Code" = "{code}"', top='key = "name"')

    def answer(request):
        said = f'<p role="alert" class="error">{request.form["PIN"]} or {request.form["Code"]} is weak</p>'
        ways = {"good": SAVED, "refused": said + page, "lost": Reply(said, 500)}
        return ways.get(request.form["name"], said)

    site["POST /save"] = answer
    rows = [{"name": name, "code": cell} for name in ("good", "refused", "lost", "unclear")]
    monkeypatch.setenv("RPA_SECRET_PIN", variable)
    monkeypatch.setenv(f"RPA_SECRET_{imported_secret}", typed)
    with pytest.raises(InputError, match="FLEET_KEY"):
        fleet.submit("job", rows)
    monkeypatch.setenv("RPA_SECRET_FLEET_KEY", "a key that the workers share")
    crew.start("one")
    assert fleet.wait(fleet.submit("job", rows)).counts == {
        "succeeded": 1,
        "rejected": 1,
        "needs_review": 2,
    }
    commands = [
        ("results", "last", "--out", "out.xlsx", "--json"),
        ("audit", "last", 2),
        ("run", "imported"),
    ]
    printed = "".join(done.stdout + done.stderr for done in (rpa(*command) for command in commands))
    assert {saved["PIN"] for saved in site.saved} == {variable, typed}
    assert site.saved[0]["Code"] == cell
    assert "******** or ******** is weak" in printed
    everything = sa.MetaData()
    for schema in (None,) if fleet.ledger.is_local else (None, "dbos"):
        everything.reflect(fleet.ledger.engine, schema)
    with fleet.ledger.reading() as db:
        held = repr([db.execute(sa.select(table)).all() for table in everything.tables.values()])
    for place in (recorded.stored_bytes(site.folder), printed.encode(), held.encode()):
        assert b"s3cret" not in place.lower()
