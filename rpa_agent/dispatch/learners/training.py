"""Blocks of simulate, update and evaluate. Test cases are never touched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch

from rpa_agent.dispatch.arrays import Floats
from rpa_agent.dispatch.learners.agent import Agent
from rpa_agent.dispatch.learners.episodes import Learner, Settings, play
from rpa_agent.dispatch.learners.mappo import Mappo
from rpa_agent.dispatch.learners.qmix import Qmix
from rpa_agent.dispatch.observation import Observer
from rpa_agent.dispatch.policy import Actions, Algorithm, Policy
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import Simulator, simulate
from rpa_agent.dispatch.statistics import standard_error

# Evaluation counts its seeds from 0, so it shares no luck with validation or practice.
VALIDATION_SEED = 2**31
PRACTICE_SEEDS = 2**32, 2**63


@dataclass(frozen=True)
class Training:
    agent: Agent
    block: int
    """The block after which the agent was kept. 0 means that none beat the untrained one."""
    curve: dict[int, float]
    """By block: mean minutes a validation case."""


def train(
    scenario: Scenario,
    *,
    algorithm: Algorithm = "mappo",
    actions: Actions = "bid",
    seed: int = 0,
    settings: Settings | None = None,
    report: Callable[[int, float], None] | None = None,
) -> Training:
    """`report` is told each validated block and its mean minutes a case."""
    settings = settings or Settings()
    rng = np.random.default_rng(seed)
    learner: Learner = (Mappo if algorithm == "mappo" else Qmix)(actions, settings, rng)
    observer = Observer(scenario.profile)
    curve: dict[int, float] = {}
    with _one_thread():
        for block in range(settings.blocks + 1):
            if block:
                progress = (block - 1) / settings.blocks
                simulator = _practice(scenario, settings, rng)
                learner.update(play(learner, simulator, observer, progress), progress)
            if block % settings.validate_every and block < settings.blocks:
                continue
            times = validate(learner.agent.policy(scenario.profile), scenario, settings)
            curve[block] = float(times.mean())
            if report:
                report(block, curve[block])
            if block == 0:
                untrained, kept = times, Training(deepcopy(learner.agent), 0, curve)
            elif curve[block] < curve[kept.block] and clearly_faster(times, untrained):
                kept = Training(deepcopy(learner.agent), block, curve)
    return kept


def validate(policy: Policy, scenario: Scenario, settings: Settings | None = None) -> Floats:
    """Mean minutes a validation case, for each of the same seeds every time."""
    settings = settings or Settings()
    runs = _runs(settings.validation_runs, scenario, settings)
    seeds = range(VALIDATION_SEED, VALIDATION_SEED + runs)
    played = simulate(
        policy, scenario.validation, scenario.durations, seeds, length=settings.validation_tasks
    )
    means: Floats = played.case_times()["throughput"].mean(axis=1)
    return means


def clearly_faster(times: Floats, rival: Floats) -> bool:
    """By two standard errors of the paired difference, so that luck rarely picks a winner."""
    gain = rival - times
    return bool(gain.mean() > 2 * standard_error(gain))


def _practice(scenario: Scenario, settings: Settings, rng: np.random.Generator) -> Simulator:
    cases = scenario.practice
    length = min(settings.episode_tasks, cases.tasks)
    runs = _runs(settings.runs, scenario, settings)
    return Simulator(
        cases,
        scenario.durations,
        scenario.profile,
        rng.integers(*PRACTICE_SEEDS, size=runs).tolist(),
        length=length,
        first_cases=rng.integers(np.sum(cases.first + length <= cases.tasks), size=runs).tolist(),
    )


def _runs(wanted: int, scenario: Scenario, settings: Settings) -> int:
    """With many resources there are fewer runs, which keeps time and memory level."""
    share = settings.agents_at_once / (settings.runs * len(scenario.profile.resources))
    return max(round(wanted * min(share, 1)), 2)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The networks are too small to gain from more, and spinning threads starve other work."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
