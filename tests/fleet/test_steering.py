import hmac
import json
import threading
import time
from itertools import pairwise

import pytest

import rpa_agent
from benchmarks.crew import wait_until
from rpa_agent import Fleet, InputError
from rpa_agent.fleet import sending
from tests.fleet.conftest import NAME
from tests.pages import SAVED, Reply, form, redirect


def named(*names):
    return [{"name": str(name)} for name in names]


def names(site):
    return [saved["name"] for saved in site.saved]


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def gateway_for(*unlucky):
    return lambda request: Reply("Bad gateway", 502) if request.form["name"] in unlucky else SAVED


def test_rows_in_doubt_are_settled_as_done_or_sent_again(either_database, ready, rpa):
    ready["POST /save"] = gateway_for("b", "c")
    for _ in range(2):
        assert statuses(ready.run(*named(*"abc"))) == ["succeeded", "needs_review", "needs_review"]
    waiting = json.loads(rpa("review", "--json").stdout)
    assert [row["cells"] for row in waiting] == named(*"bc")
    ready["POST /save"] = SAVED
    assert "nowhere to go on from" in rpa("settle", "last", 2, "--as", "continue").stderr
    assert "needs no review" in rpa("settle", "last", 2, 1, "--as", "again").stderr
    assert rpa("settle", "last", 2, "--as", "done").returncode == 0
    assert rpa("settle", "last", 3, "--as", "again").returncode == 0
    assert (rpa("review", "--json").stdout, names(ready)) == ("[]\n", list("abc"))
    assert json.loads(rpa("retry", "last", "--json").stdout)["counts"] == {"succeeded": 3}
    assert (statuses(ready.run(*named(*"abc"))), names(ready)) == (["succeeded"] * 3, list("abcc"))
    trail = json.loads(rpa("audit", "last", 3, "--json").stdout)["tries"]
    assert [one["status"] for one in trail] == ["needs_review", "settled", "succeeded"]
    assert trail[-1]["started"] < trail[-1]["marked"] < trail[-1]["ended"]
    assert [step["what"] for step in trail[-1]["steps"]][-2:] == [
        'Press "Save"',
        "POST answered 200",
    ]


def test_a_half_saved_row_goes_on_from_its_unsaved_step(site, fleet):
    site["/"] = form(NAME, "Create", "/create")
    site["POST /create"] = lambda request: redirect(f"/people/{len(site.writes)}")
    site["/people/*"] = lambda r: form(
        '<label>City <input name="city"></label>', action=f"/save?of={r.path}"
    )
    site.record()
    site.train(
        '"Name" = "{name}"\n"City" = "{city}"',
        top='key = "name"',
        new_labels=True,
        rehearse=[{"name": "a", "city": "x"}],
    )
    site["POST /save"], row = Reply("Down", 500), {"name": "b", "city": "y"}
    assert statuses(site.run(row)) == ["needs_review"]
    assert fleet.audit("last", 1).writes_saved == 1
    site["POST /save"] = SAVED
    fleet.settle("last", [1], "continue")
    assert statuses(site.run(row)) == ["succeeded"]
    assert [(w.path, w.query, w.form) for w in site.writes[2:]] == [
        ("/create", {}, {"name": "b"}),
        *[("/save", {"of": "/people/3"}, {"city": "y"})] * 2,
    ]


def test_pruning_forgets_cells_and_remembers_what_was_sent(ready, fleet):
    ready["POST /save"] = gateway_for("doubtful")
    ready.run(*named("plain"))
    ready.run(*named("doubtful"))
    kept, old = fleet.runs()
    assert (fleet.prune(days=1), fleet.prune(days=0)) == ([], [old.id])
    assert [run.id for run in fleet.runs()] == [kept.id]
    assert not (ready.folder / ".rpa" / "runs" / old.id).exists()
    assert (statuses(ready.run(*named("plain"))), names(ready)) == (
        ["succeeded"],
        ["plain", "doubtful"],
    )


def test_a_cancelled_run_can_be_retried(ready, fleet):
    ready["POST /save"] = lambda request: time.sleep(0.2) or SAVED
    run = fleet.start("job", named(*range(12)))
    wait_until(lambda: ready.saved)
    fleet.cancel(run)
    stopped = fleet.wait(run)
    assert stopped.counts == {"succeeded": len(ready.saved), "failed": 12 - len(ready.saved)}
    assert fleet.retry(run).state == "running"
    assert (fleet.wait(run).counts, names(ready)) == (
        {"succeeded": 12},
        [str(n) for n in range(12)],
    )


def test_retry_after_holds_back_every_lane(ready):
    asked = []

    def page(request):
        asked.append(time.time())
        return Reply("Slow down", 429, {"Retry-After": "2"}) if len(asked) == 2 else form(NAME)

    ready["/"] = page
    assert statuses(ready.run(*named(*"abc"), plain=True)) == ["succeeded"] * 3
    assert asked[2] - asked[1] >= 2


def test_limits_hold_across_workers(either_database, ready, fleet, crew):
    for name in ("one", "two"):
        crew.start(name, "--workers", "2")
    crew.await_up(fleet)
    fleet.set_limit(ready.url, at_once=1)
    fleet.wait(fleet.submit("job", named(*range(10))))
    capped = fleet.timeline()
    assert all(before.ended <= after.started for before, after in pairwise(capped))
    assert {one.worker for one in capped} == {"one", "two"}
    fleet.lift_limits(ready.url)
    fleet.set_limit(ready.url, per_minute=120)
    fleet.wait(fleet.submit("job", named(*"abcde")))
    paced = fleet.timeline()[len(capped) :]
    assert (
        min((after.started - before.started).total_seconds() for before, after in pairwise(paced))
        > 0.49
    )
    assert len(ready.saved) == 15


@pytest.mark.parametrize(
    ("path", "why", "sent"), [("/", "The site is down", 1), ("POST /save", "in the same way", 6)]
)
def test_a_run_stops_by_itself(ready, monkeypatch, path, why, sent):
    monkeypatch.setattr(sending, "FIRST_PAUSE_S", 0.01)

    def break_down(request):
        ready[path] = Reply("Down", 500)
        return SAVED

    ready["POST /save"] = break_down
    result = rpa_agent.run("job", named(*range(30)), workspace=ready.folder, plain=True)
    assert (why in result.stopped, len(ready.saved)) == (True, sent)
    assert result.rows[-1].outcome.message.startswith("Not tried")


def test_a_mistyped_option_sends_nothing(ready):
    with pytest.raises(TypeError, match="dryrun"):
        ready.run(*named("a"), dryrun=True)
    assert ready.saved == []


def test_moving_to_postgres_forgets_no_row(ready, postgres, monkeypatch):
    ready.run(*named("a"))
    monkeypatch.setenv("RPA_DATABASE", postgres.new_database())
    assert (statuses(ready.run(*named(*"ab"))), names(ready)) == (["succeeded"] * 2, ["a", "b"])
    monkeypatch.delenv("RPA_DATABASE")
    with pytest.raises(InputError, match="RPA_DATABASE does not name it"):
        Fleet(ready.folder)


def test_the_webhook_hears_of_reviews_and_ends(ready, monkeypatch):
    answers = iter([Reply("Busy", 503)])
    ready["POST /hook"] = lambda request: next(answers, "")
    ready["POST /save"] = gateway_for("b")
    monkeypatch.setenv("RPA_WEBHOOK", f"{ready.url}hook")
    monkeypatch.setenv("RPA_SECRET_WEBHOOK_KEY", "key")
    ready.run(*named(*"ab"))
    taken = [request for request in ready.writes if request.path == "/hook"][1:]
    events = {request.form["event"]: request.form for request in taken}
    assert events["run.ended"]["counts"] == {"succeeded": 1, "needs_review": 1}
    assert events["row.needs_review"]["line"] == 2
    signed = hmac.new(b"key", json.dumps(taken[0].form).encode(), "sha256").hexdigest()
    assert taken[0].headers["X-RPA-Signature"] == f"sha256={signed}"


def test_rows_take_turns_once_overlapping_writes_have_clashed(ready):
    busy = threading.Lock()

    def save(request):
        if not busy.acquire(blocking=False):
            return Reply("Database is locked", 500)
        time.sleep(0.5)
        busy.release()
        return SAVED

    ready["POST /save"] = save
    outcomes = statuses(ready.run(*named(*range(12)), workers=2))
    assert outcomes.count("needs_review") in (1, 2)
    assert set(outcomes) == {"succeeded", "needs_review"}
