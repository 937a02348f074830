"""Train several algorithms on one job over several seeds, and judge them by exact search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from rpa_agent.hexmap.rewards import REWARDS
from rpa_agent.learning.experience import Check
from rpa_agent.learning.settings import Settings
from rpa_agent.learning.train import Learned, NoPathError, learn_path
from rpa_agent.model.graph import Rules


def path_return(length: int | None) -> float:
    """A greedy path's return under the default rewards, whichever rewards it was learned with.

    One that misses the goal wanders until its episode is cut off.
    """
    rewards = REWARDS["steps"]
    if length is None:
        return rewards.step * Settings.horizon
    return rewards.goal + rewards.step * (length - 1)


@dataclass(frozen=True)
class Trials:
    """One algorithm's runs, one for each seed."""

    name: str
    shortest: int
    runs: list[Learned]

    def first_shortest(self, run: Learned) -> Check:
        """When the greedy path was first a shortest one; for a run where it never was, its end."""
        return next((c for c in run.checks if c.length == self.shortest), run.checks[-1])

    def summary(self) -> dict[str, Any]:
        """Medians over the seeds."""
        runs, lengths = self.runs, [len(run.path) for run in self.runs if run.path]
        return {
            "algo": self.name,
            "seeds": len(runs),
            "solved": lengths.count(self.shortest),
            "path_length": median(lengths) if lengths else None,
            "shortest": self.shortest,
            "episodes": median(run.episodes for run in runs),
            "env_steps": median(run.env_steps for run in runs),
            "steps_to_shortest": median(self.first_shortest(run).env_steps for run in runs),
            "seconds": round(median(run.seconds for run in runs), 3),
            "cpu_seconds": round(median(run.cpu_seconds for run in runs), 3),
            "return": round(median(path_return(len(run.path) or None) for run in runs), 2),
        }


def attempts(
    rules: Rules[Any], name: str, settings: Settings, seeds: Sequence[int], device: str = "cpu"
) -> list[Learned]:
    """A run for each seed. One that found no path is kept, with an empty path."""
    runs = []
    for seed in seeds:
        try:
            runs.append(learn_path(rules, algo=name, seed=seed, device=device, settings=settings))
        except NoPathError as failure:
            runs.append(failure.attempt)
    return runs
