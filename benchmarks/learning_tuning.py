"""Tune a rival: random search with successive halving, the same effort for each."""

from __future__ import annotations

import random
from dataclasses import replace
from statistics import mean
from typing import Any

from rpa_agent.learning import ALGORITHMS
from rpa_agent.learning.comparison import Trials, attempts
from rpa_agent.model.graph import Rules

COMMON: dict[str, list[Any]] = {
    "rewards": ["steps", "goal-only", "published"],
    "restarts": [True, False],
    "horizon": [25, 50, 100],
    "width": [32, 64],
    "learning_rate": [0.001, 0.003, 0.01, 0.03],
    "shared_rate": [0.1, 1.0],
}
REPLAY: dict[str, list[Any]] = {
    "batch_size": [32, 128],
    "train_every": [4, 8],
    "updates": [2, 4],
    "target_every": [1, 4, 16],
}
SPACES: dict[str, dict[str, list[Any]]] = {
    "dqn": {**COMMON, **REPLAY, "epsilon": [0.02, 0.1, 0.3], "epsilon_steps": [1, 500, 4000]},
    "sac": {**COMMON, **REPLAY, "entropy": [0.003, 0.01, 0.03, 0.1]},
    "ppo": {
        **COMMON,
        "train_every": [32, 64, 256],
        "updates": [4, 10],
        "entropy": [0.003, 0.03, 0.1, 0.3],
        "gae_lambda": [0.5, 0.8, 0.95],
    },
}
STAGES = ((40, range(100, 101)), (10, range(101, 103)), (3, range(103, 108)))
"""How many settings run on which seeds. The benchmark's own seeds are below 100."""
BUDGET = 12_000


def tune(rules: Rules[Any], shortest: int, algo: str) -> tuple[dict[str, Any], float]:
    """The best settings found, and their mean steps until the greedy path was first shortest."""
    base = replace(ALGORITHMS[algo], max_steps=BUDGET, patience=1000)
    rng, space = random.Random(0), SPACES[base.learner]
    field: list[tuple[dict[str, Any], list[float]]] = [
        ({name: rng.choice(values) for name, values in space.items()}, [])
        for _ in range(STAGES[0][0])
    ]
    for survivors, seeds in STAGES:
        field = field[:survivors]
        for choice, scores in field:
            trials = Trials(algo, shortest, attempts(rules, algo, replace(base, **choice), seeds))
            for run in trials.runs:
                check = trials.first_shortest(run)
                # Of the runs that fail, one that at least met the goal early ranks higher.
                missed = BUDGET + (run.first_goal or BUDGET)
                scores.append(check.env_steps if check.length == shortest else missed)
        field.sort(key=lambda entry: mean(entry[1]))
    return field[0][0], mean(field[0][1])
