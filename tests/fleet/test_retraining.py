"""Retraining on a ledger that holds a made-up history."""

import json
import random
from functools import partial

import pytest

from rpa_agent.dispatch.learners import training
from rpa_agent.dispatch.learners.episodes import Settings
from rpa_agent.fleet import retraining
from rpa_agent.ledger.schema import runs, tries


def fill(fleet, seconds):
    """`seconds[bot][worker]` is how long a task takes. A case arrives about every 1.5 s."""
    rng, now, history = random.Random(0), 1e9, []
    for place in range(200):
        now += rng.expovariate(1 / 1.5)
        for n, (bot, workers) in enumerate(seconds.items()):
            worker = rng.choice(sorted(workers))
            times = {
                "started": now + 9 * n,
                "ended": now + 9 * n + workers[worker] * rng.uniform(0.9, 1.1),
            }
            blank = dict.fromkeys(["scope", "identity", "site", "version", "message"], "")
            history.append(
                {
                    "run": "r",
                    "place": place,
                    "bot": bot,
                    "worker": worker,
                    "status": "succeeded",
                    "trail": [],
                    **times,
                    **blank,
                }
            )
    run = {"id": "r", "name": "p", "state": "done", "why": "", "plan": "", "created": 0, "fed": 0}
    with fleet.ledger.writing() as db:
        db.execute(runs.insert(), {**run, "stages": len(seconds), "streak": []})
        db.execute(tries.insert(), history)


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(retraining, "train", partial(training.train, settings=Settings(blocks=8)))


def test_a_better_policy_goes_live_and_an_equal_one_does_not(fleet, rpa):
    fill(
        fleet,
        {"enter": {"senior": 4, **{f"bot {n}": 5 for n in range(6)}}, "sign": {"senior": 0.6}},
    )
    first = fleet.retrain()
    assert (first.went_live, first.rival, first.minutes < first.rival_minutes) == (
        True,
        "earliest-finish",
        True,
    )
    assert json.loads(rpa("dispatch", "use", "--json").stdout) == {"live": "fleet"}
    figures = fleet.compare_dispatch()
    assert (
        figures["learned"]["throughput"]["mean"] < figures["earliest_finish"]["throughput"]["mean"]
    )
    second = fleet.retrain("twin")
    assert (second.went_live, second.rival, fleet.dispatcher()) == (False, "fleet", "fleet")
    assert not fleet.ledger.workspace.policy("twin").exists()
