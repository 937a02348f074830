"""The ledger does not forget a saved row, and does not claim an unsent one."""

import time

import pytest

import rpa_agent
from benchmarks.formsite import write_rows
from rpa_agent import InputError
from rpa_agent.fleet.claims import Claims
from rpa_agent.fleet.plan import Offer
from rpa_agent.fleet.roster import Post
from tests.fleet.conftest import NAME
from tests.fleet.test_steering import gateway_for, named, names, statuses
from tests.pages import SAVED, form

TAKEN = form(f'<p role="alert" class="error">That name is taken.</p>{NAME}')


def test_a_resend_that_fails_leaves_the_row_as_sent(ready):
    assert statuses(ready.run(*named("a"))) == ["succeeded"]
    page, ready["/"] = ready.pages["/"], "<p>Closed for the night</p>"
    assert statuses(ready.run(*named("a"), again=["a"], strict=True)) == ["failed"]
    ready["/"] = page
    assert (statuses(ready.run(*named("a"))), names(ready)) == (["succeeded"], ["a"])


def test_a_resend_that_is_refused_leaves_the_first_in_doubt(ready, fleet):
    ready["POST /save"] = gateway_for("a")
    assert statuses(ready.run(*named("a"))) == ["needs_review"]
    ready["POST /save"] = TAKEN
    assert statuses(ready.run(*named("a"), again=["a"])) == ["rejected"]
    assert len(fleet.review()) == 1
    assert statuses(ready.run(*named("a"))) == ["needs_review"]


def test_a_worker_that_sleeps_between_mark_and_write_sends_nothing_when_it_wakes(
    ready, monkeypatch
):
    mark = Claims.mark

    def mark_and_sleep(claims, claim):
        won = mark(claims, claim)
        Post(claims._ledger, claims._worker, 1, Offer()).hand_back(unless=lambda: False)
        time.sleep(0.3)
        return won

    with monkeypatch.context() as patch:
        patch.setattr("rpa_agent.running.gate.TRUSTED_S", 0.2)
        patch.setattr(Claims, "mark", mark_and_sleep)
        assert (statuses(ready.run(*named("a"))), names(ready)) == (["needs_review"], [])
    assert (statuses(ready.run(*named("a"), again=["a"])), names(ready)) == (["succeeded"], ["a"])


def test_a_row_that_was_only_read_is_sent_once_its_task_writes(site):
    site["/"], site["/people"] = '<a href="/people">All</a>', f"<h1>People</h1>{form(NAME)}"
    site.record()
    site.train("", top='key = "name"\nvia = ["All"]', goal='text = "{name}"')
    assert statuses(site.run(*named("People"))) == ["succeeded"]
    site.train('"Name" = "{name}"', top='key = "name"')
    assert (statuses(site.run(*named("People"))), names(site)) == (["succeeded"], ["People"])


def test_a_resend_of_its_first_bot_does_not_finish_a_case(ready, fleet):
    second, process = ready.folder / "second.toml", ready.folder / "both.toml"
    second.write_text((ready.folder / "job.toml").read_text().replace('= "{name}"', '= "{name}2"'))
    process.write_text('bots = ["job", "second"]')
    rpa_agent.train(second, workspace=ready.folder)
    ready["POST /save"] = gateway_for("a")
    case = fleet.execute(str(process), named("a"))
    assert case.counts == {"needs_review": 1}
    ready["POST /save"] = SAVED
    assert statuses(ready.run(*named("a"), again=["a"])) == ["succeeded"]
    assert (fleet.run(case.id).counts, names(ready)) == ({"failed": 1}, ["a", "a"])
    assert (fleet.wait(fleet.retry(case.id).id).counts, names(ready)) == (
        {"succeeded": 1},
        ["a", "a", "a2"],
    )


def test_a_row_that_waits_in_one_run_keeps_its_identity_in_the_next(ready, fleet, crew):
    ready.train('"Name" = "{name}"')
    fleet.submit("job", rows := write_rows(ready.folder / "rows.csv", "abc"))
    with pytest.raises(InputError, match="edited"):
        fleet.submit("job", write_rows(rows, "abz"))
    ready.train('"Name" = "{name}"', top='key = "name"')
    keyed = fleet.submit("job", write_rows(rows, "abc"))
    crew.start("one")
    assert (fleet.wait(keyed).counts, sorted(names(ready))) == ({"succeeded": 3}, list("abc"))


def test_a_cancelled_run_does_not_call_a_saved_row_failed(ready, fleet):
    waiting = fleet.submit("job", named(*"ab"))
    ready.run(*named("a"))
    assert fleet.cancel(waiting).counts == {"succeeded": 1, "failed": 1}


def test_a_keyless_run_is_not_retried_after_its_file_was_run_again(ready, fleet):
    ready.train('"Name" = "{name}"')
    old = fleet.cancel(fleet.submit("job", rows := write_rows(ready.folder / "rows.csv", ["tpyo"])))
    fleet.execute("job", write_rows(rows, ["typo"]))
    with pytest.raises(InputError, match="run again since"):
        fleet.retry(old.id)
