"""Policies compared on the test cases, with paired seeds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rpa_agent.dispatch import statistics
from rpa_agent.dispatch.arrays import Floats
from rpa_agent.dispatch.policy import baselines
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import simulate
from rpa_agent.model.errors import InputError

if TYPE_CHECKING:
    from rpa_agent.dispatch.learners.agent import Agent

MAX_SEEDS = 1000
MAX_SIMULATED_TASKS = 10_000_000
"""For one policy: seeds times test tasks."""

Times = dict[str, Floats]
"""Throughput, waiting and processing minutes, each as seeds by cases."""


@dataclass(frozen=True)
class Evaluation:
    times: dict[str, Times]
    """By policy, with the training period's durations."""
    test_period_times: dict[str, Times]
    lower_bound: float
    test_period_lower_bound: float

    @property
    def subject(self) -> str:
        """The policy that the others are compared with."""
        return "learned" if "learned" in self.times else "earliest_finish"

    def figures(self) -> dict[str, dict[str, Any]]:
        """All results as JSON data. Every key is a policy, but for `lower_bound`."""
        subject = self.times[self.subject]["throughput"]
        figures: dict[str, dict[str, Any]] = {}
        for name, times in self.times.items():
            figures[name] = {
                **_summaries(times),
                "test_period": _summaries(self.test_period_times[name]),
                "normality": statistics.normality(times["throughput"]),
            }
        figures[self.subject]["against"] = {
            name: statistics.compare(subject, times["throughput"])
            for name, times in self.times.items()
            if name != self.subject
        }
        figures["lower_bound"] = {
            "throughput": {"mean": self.lower_bound},
            "test_period": {"throughput": {"mean": self.test_period_lower_bound}},
        }
        return figures


def evaluate(
    scenario: Scenario,
    agent: Agent | None = None,
    *,
    seeds: int = 30,
    report: Callable[[str], None] | None = None,
) -> Evaluation:
    """The baselines and, given an agent, it and its untrained self. `report` is told each name."""
    cases = scenario.test
    most = min(MAX_SEEDS, MAX_SIMULATED_TASKS // cases.tasks)
    if not 2 <= seeds <= most:
        raise InputError(f"{scenario.source}: --seeds must be from 2 to {most} for this log.")
    policies = baselines(scenario.experience)
    if agent:
        policies["untrained"] = agent.untrained().policy(scenario.profile)
        policies["learned"] = agent.policy(scenario.profile)

    periods = scenario.durations, scenario.test_period_durations
    times, later = {}, {}
    for name, policy in policies.items():
        if report:
            report(name)
        times[name], later[name] = (
            simulate(policy, cases, durations, range(seeds)).case_times() for durations in periods
        )
    return Evaluation(times, later, *(cases.lower_bound(durations) for durations in periods))


def _summaries(times: Times) -> dict[str, statistics.Summary]:
    return {kind: statistics.summary(minutes) for kind, minutes in times.items()}
