"""Training a dispatcher on the ledger's own history, and letting it go live if it is better."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rpa_agent.dispatch.dispatcher import Dispatcher, free_folder
from rpa_agent.dispatch.learners.episodes import Settings
from rpa_agent.dispatch.learners.training import clearly_faster, train, validate
from rpa_agent.dispatch.policy import earliest_finish
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.fleet.dispatching import (
    EARLIEST_FINISH,
    RULES,
    event_log,
    live_policy,
    load_dispatcher,
    make_live,
)
from rpa_agent.ledger.database import Ledger
from rpa_agent.model.errors import InputError

_SETTINGS = Settings(lam=0.95)
"""Bots' durations vary far less than people's, so a choice's late costs show through the noise."""


@dataclass(frozen=True)
class Retraining:
    name: str
    went_live: bool
    rival: str
    """What it had to beat."""
    minutes: float
    """Mean minutes a validation case, in the simulator."""
    rival_minutes: float
    cases: int


def retrain(
    ledger: Ledger,
    name: str,
    *,
    process: str | None = None,
    seed: int = 0,
    report: Callable[[int, float], None] | None = None,
) -> Retraining:
    if name in RULES:
        raise InputError(f'"{name}" is the name of a rule. Choose another.')
    free_folder(ledger.workspace, name)
    log = event_log(ledger, name=process, shared_processes=True)
    scenario = Scenario(log)
    training = train(scenario, seed=seed, settings=_SETTINGS, report=report)
    rival, files = live_policy(ledger)
    try:
        rule = load_dispatcher(ledger, rival, files).agent.policy if files else earliest_finish
    except InputError:  # the workers have fallen back too
        rule, files = earliest_finish, []
    ours, theirs = (
        validate(one(scenario.profile), scenario) for one in (training.agent.policy, rule)
    )
    if better := clearly_faster(ours, theirs):
        dispatcher = Dispatcher.of(training, scenario)
        dispatcher.save(ledger.workspace, name)
        make_live(ledger, name, dispatcher.to_bytes())
    rival = rival if files else EARLIEST_FINISH
    return Retraining(
        name, better, rival, float(ours.mean()), float(theirs.mean()), len(log.cases())
    )
