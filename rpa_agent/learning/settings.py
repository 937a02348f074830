"""Every hyperparameter, and each algorithm's defaults."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

from rpa_agent.model.errors import InputError


@dataclass(frozen=True)
class Settings:
    """The defaults are the improved DDQN's."""

    learner: Literal["dqn", "ppo", "sac"] = "dqn"

    rewards: Literal["steps", "goal-only", "published"] = "steps"
    """Each comes with its discount."""
    published_lod: bool = False
    """Also forbid a move that changes depth in the DOM by more than 1."""
    masks: bool = True
    """Choose among the allowed moves only."""
    restarts: bool = True
    """Start episodes in visited states, not only at the job's start."""
    horizon: int = 100
    """The most moves in an episode."""
    max_steps: int = 100_000
    """The budget of moves in the environment."""
    patience: int = 2_000
    """Without `untried_first`: stop after this many steps with no shorter greedy path."""

    width: int = 32
    learning_rate: float = 0.02
    halving: float = math.inf
    """The gradient step at which the learning rate is down to half; at twice that, a third."""
    shared_rate: float = 0.02
    """Scales the learning rate of all but the embedding, since those weights move every value."""
    adam_betas: tuple[float, float] = (0.5, 0.999)
    adam_epsilon: float = 1e-4
    batch_size: int = 256
    train_every: int = 32
    """Environment steps between rounds of training."""
    updates: int = 6
    """Gradient steps in a round; for PPO, passes over the round's steps."""
    target_every: int = 1
    """Rounds between copies to the target network."""

    double: bool = True
    n_step: int = 12
    lookahead: bool = True
    """Score a move from the state that it leads to. Needs `masks`."""
    untried_first: bool = True
    """Try each move once and store it once, in place of epsilon-greedy exploration."""
    jaccard: bool = True
    """Of the untried moves, prefer those that come nearest to the goal."""
    bands: Literal["repaired", "published", "off"] = "repaired"
    by_error: bool = True
    """Within a band, replay by the rank of the TD error."""
    max_rounds: int = 4_000
    """The budget of rounds once every move has been tried."""
    epsilon: float = 0.1
    epsilon_steps: int = 2_000
    """Epsilon falls from 1 over this many steps."""

    entropy: float = 0.01
    """PPO's bonus, and SAC's temperature."""
    clip: float = 0.2
    gae_lambda: float = 0.95


_RIVAL = Settings(
    n_step=1,
    lookahead=False,
    untried_first=False,
    jaccard=False,
    bands="off",
    by_error=False,
    adam_betas=(0.9, 0.999),
    adam_epsilon=1e-8,
)

# The rivals' values are the best that `benchmarks/learning.py --part tune` found on the demo task.
_DDQN = replace(
    _RIVAL,
    rewards="goal-only",
    width=64,
    learning_rate=0.001,
    shared_rate=0.1,
    batch_size=128,
    train_every=4,
    updates=2,
    epsilon=0.02,
    epsilon_steps=4_000,
)

ALGORITHMS = {
    "improved-ddqn": Settings(),
    "ddqn": _DDQN,
    "dqn": replace(_DDQN, double=False),
    "ppo": replace(
        _RIVAL,
        learner="ppo",
        restarts=False,
        horizon=25,
        learning_rate=0.003,
        shared_rate=0.1,
        train_every=64,
        updates=10,
        entropy=0.1,
        gae_lambda=0.5,
    ),
    "sac": replace(
        _RIVAL,
        learner="sac",
        horizon=50,
        learning_rate=0.01,
        shared_rate=0.1,
        batch_size=128,
        train_every=4,
        updates=2,
        target_every=4,
        entropy=0.03,
    ),
}

SITE_POLICY = Settings(
    jaccard=False,
    width=256,
    learning_rate=0.01,
    halving=300,
    shared_rate=0.2,
    n_step=4,
    adam_betas=(0.8, 0.98),
    adam_epsilon=1e-6,
    updates=16,
    max_rounds=200,
)
"""For one policy over all goals. Its network is as wide as it has goals, from 32 to `width`."""


def settings_for(algo: str) -> Settings:
    if algo not in ALGORITHMS:
        raise InputError(f'"{algo}" is not an algorithm. Choose from: {", ".join(ALGORITHMS)}.')
    return ALGORITHMS[algo]
