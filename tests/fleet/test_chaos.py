"""Workers, browsers and the database die, and the site's own table says what was sent."""

import signal

import psutil

from benchmarks.chaos import trial
from benchmarks.crew import browsers_of, wait_until
from benchmarks.formsite import write_rows


def test_no_row_is_lost_or_sent_twice(either_database, people, tmp_path):
    figures = trial(tmp_path, people, rows=60, kills=4, workers=3, seed=1)
    assert figures["violations"] == []
    assert {"succeeded", "rejected", "needs_review"} == set(figures["statuses"])


def test_a_killed_run_leaves_no_browser_and_resumes(people, rpa, fleet):
    command = ("run", "add-person", "--data", write_rows(rpa.folder / "rows.csv", range(40)))
    with rpa.start(*command, "--workers", 2) as first:
        wait_until(lambda: len(people.people()) > 5)
        browsers = browsers_of(first.pid)
        first.kill()
    assert browsers
    wait_until(
        lambda: not any(b.is_running() and b.status() != psutil.STATUS_ZOMBIE for b in browsers), 20
    )
    rpa(*command)
    second, killed = fleet.runs()
    saved = [name for name, *_ in people.people()]
    assert len(saved) == len(set(saved)) >= second.counts["succeeded"] >= 38
    assert set(second.counts) <= {"succeeded", "needs_review"}
    assert (killed.state, killed.why) == ("stopped", "The run was interrupted.")


def test_sigterm_finishes_the_row_in_hand_and_writes_every_row(people, rpa):
    rows = write_rows(rpa.folder / "rows.csv", range(500))
    with rpa.start("run", "add-person", "--data", rows, "--out", "out.csv") as run:
        wait_until(people.people)
        run.send_signal(signal.SIGTERM)
        run.communicate()
    results = (rpa.folder / "out.csv").read_text("utf-8")
    assert results.count(",succeeded,") == len(people.people()) == 500 - results.count("Not tried")
    assert run.returncode == 1


def test_a_worker_outlasts_a_restart_of_the_database(on_postgres, people, fleet, crew, tmp_path):
    crew.start("one")
    run = fleet.submit("add-person", write_rows(tmp_path / "rows.csv", range(40)))
    wait_until(lambda: len(people.people()) > 3)
    on_postgres.stop()
    on_postgres.start()
    fleet.ledger.engine.dispose()
    counts = fleet.wait(run).counts
    saved = [name for name, *_ in people.people()]
    assert len(saved) == len(set(saved)) == counts["succeeded"] >= 39
