"""Learn one job's path."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from rpa_agent.hexmap.env import START, HexEnv
from rpa_agent.hexmap.navigation import PublishedLod
from rpa_agent.hexmap.rewards import REWARDS
from rpa_agent.learning.experience import Check, Experience
from rpa_agent.learning.settings import Settings, settings_for
from rpa_agent.learning.ties import cheapest_greedy_path, spot_costs
from rpa_agent.model.errors import InputError, RpaError
from rpa_agent.model.files import replacing
from rpa_agent.model.graph import Rules

FORMAT = "1"


@dataclass(frozen=True)
class Learned:
    algo: str
    path: list[int]
    """The spots that the greedy policy uses, in order."""
    settled: bool
    """The learner's own values rule out a shorter path."""
    episodes: int
    env_steps: int
    seconds: float
    cpu_seconds: float
    first_goal: int | None
    """The environment step at which the goal was first reached."""
    returns: list[float] = field(repr=False)
    """One for each episode, exploration included. `checks` follows the greedy policy."""
    losses: list[tuple[int, float]] = field(repr=False)
    """The episode and the loss of each round of training."""
    checks: list[Check] = field(repr=False)
    weights: dict[str, NDArray[Any]] = field(repr=False, compare=False)

    def save(self, path: Path) -> None:
        save_weights(path, self.weights, algo=self.algo)


class NoPathError(RpaError):
    """Training ended with no path to the goal."""

    def __init__(self, message: str, attempt: Learned) -> None:
        super().__init__(message)
        self.attempt = attempt


def generator(seed: int) -> np.random.Generator:
    """The source of every random choice in one training."""
    if seed < 0:
        raise InputError(f"The seed is {seed}. It must be 0 or more.")
    return np.random.default_rng(seed)


def save_weights(path: Path, weights: dict[str, NDArray[Any]], **notes: str) -> None:
    # One key, because safetensors writes several in no fixed order and these files are committed.
    about = " ".join(f"{key}={value}" for key, value in {"format": FORMAT, **notes}.items())
    with replacing(path) as draft:
        draft.write_bytes(save(weights, metadata={"rpa-agent": about}))


def learn_path(
    rules: Rules[Any],
    *,
    algo: str = "improved-ddqn",
    seed: int = 0,
    device: str = "cpu",
    costs: Mapping[int, float] | None = None,
    settings: Settings | None = None,
) -> Learned:
    """Train on one job, and read its path off the greedy policy.

    `costs` holds ms per spot, in place of those recorded, to choose among paths of one length.
    `settings` replaces the algorithm's defaults.
    """
    settings = settings or settings_for(algo)
    from rpa_agent.learning.dqn import Dqn
    from rpa_agent.learning.networks import computing_on
    from rpa_agent.learning.ppo import Ppo
    from rpa_agent.learning.sac import Sac

    learners: dict[str, type[Dqn | Ppo | Sac]] = {"dqn": Dqn, "ppo": Ppo, "sac": Sac}
    with computing_on(device) as where:
        wall, cpu = time.perf_counter(), time.process_time()
        env = HexEnv(
            PublishedLod(rules) if settings.published_lod else rules,
            rewards=REWARDS[settings.rewards],
            horizon=settings.horizon,
        )
        experience = Experience(env, masks=settings.masks, rng=generator(seed))
        learner = learners[settings.learner](experience, settings, where)
        if START in experience.moves.of:
            learner.learn()
        moves = experience.follow(learner.values)
        if moves and learner.settled:
            prices = spot_costs(rules.graph, costs)
            moves = cheapest_greedy_path(
                experience, learner.values, length=len(moves), costs=prices
            )
    experience.check(moves)
    learned = Learned(
        algo=algo,
        path=experience.moves.spot[moves or []].tolist(),
        settled=learner.settled,
        episodes=len(experience.returns),
        env_steps=experience.steps,
        seconds=time.perf_counter() - wall,
        cpu_seconds=time.process_time() - cpu,
        first_goal=experience.first_goal,
        returns=experience.returns,
        losses=experience.losses,
        checks=experience.checks,
        weights=learner.network.weights(),
    )
    if moves is None:
        screen, element = rules.graph.spots[rules.goal]
        raise NoPathError(
            f'{algo} learned no path to "{element.label}" on "{screen.name}" in '
            f"{learned.episodes:,} episodes ({learned.env_steps:,} steps).",
            learned,
        )
    return learned
