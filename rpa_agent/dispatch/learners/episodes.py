"""Simulated experience, and what both learners do with it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.learners.agent import Agent
from rpa_agent.dispatch.observation import INSTANT, Observer
from rpa_agent.dispatch.simulator import Simulator


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The hyperparameters. One set serves every log."""

    blocks: int = 40
    """Rounds of simulate, update and, every `validate_every`, evaluate."""
    validate_every: int = 4
    runs: int = 32
    """Episodes in a block. Fewer where they would hold more than `agents_at_once` agents."""
    agents_at_once: int = 1500
    episode_tasks: int = 512
    validation_runs: int = 256
    validation_tasks: int = 2000
    gamma: float = 0.99
    lam: float = 0.8
    learning_rate: float = 2e-3
    """Falls linearly to zero."""
    epochs: int = 3
    minibatches: int = 16
    clip: float = 0.2
    entropy_bonus: float = 0.01
    mixer_width: int = 32
    replay_blocks: int = 4
    final_epsilon: float = 0.05


class Episodes(NamedTuple):
    """Each is steps by runs by whatever else it has."""

    seen: Tensor
    state: Tensor
    choices: Tensor
    winner: Tensor
    cost: Tensor
    """Minus the reward, in mean tasks."""


class Learner(Protocol):
    agent: Agent

    def explore(self, seen: Floats, progress: float) -> tuple[Integers, Floats]:
        """Each agent's discrete action, if it has any, and its bid."""

    def update(self, episodes: Episodes, progress: float) -> None: ...


def play(learner: Learner, simulator: Simulator, observer: Observer, progress: float) -> Episodes:
    steps = []
    while not simulator.done:
        now = simulator.situation()
        seen = observer.observe(now)
        state = observer.state(now, simulator.steps / simulator.length)
        choices, bids = learner.explore(seen, progress)
        winner, reward = simulator.step(bids)
        cost = (INSTANT - reward / observer.profile.unit).astype(np.float32)
        steps.append((seen, state, choices, winner, cost))
    return Episodes(*(torch.from_numpy(np.stack(part)) for part in zip(*steps, strict=True)))


def lambda_returns(cost: Tensor, value: Tensor, settings: Settings) -> Tensor:
    """TD(λ) targets, as discounted *mean* cost. The last step is a cut, so it keeps its value."""
    gamma, lam = settings.gamma, settings.lam
    returns = value.numpy().copy()
    immediate = ((1 - gamma) * cost[:-1] + gamma * (1 - lam) * value[1:]).numpy()
    for step in reversed(range(len(immediate))):
        returns[step] = immediate[step] + gamma * lam * returns[step + 1]
    return torch.from_numpy(returns)


def value_loss(log_value: Tensor, returns: Tensor) -> Tensor:
    """Gamma deviance: least at the mean, like squared error, but relative.

    Costs span orders of magnitude between a calm queue and one stuck behind an overnight task.
    """
    return (returns * torch.exp(-log_value) + log_value).mean()


class Descent:
    """Adam over shuffled minibatches."""

    def __init__(self, modules: list[nn.Module], settings: Settings, rng: np.random.Generator):
        self._modules, self._settings, self._rng = modules, settings, rng
        self._adam = torch.optim.Adam(nn.ModuleList(modules).parameters(), fused=True)

    def minibatches(self, *tensors: Tensor) -> Iterator[list[Tensor]]:
        """One epoch over tensors of steps by runs."""
        rows = [tensor.flatten(end_dim=1) for tensor in tensors]
        order = torch.from_numpy(self._rng.permutation(len(rows[0])))
        for chosen in order.chunk(self._settings.minibatches):
            yield [tensor.index_select(0, chosen) for tensor in rows]

    def step(self, loss: Tensor, progress: float) -> None:
        self._adam.param_groups[0]["lr"] = self._settings.learning_rate * (1 - progress)
        self._adam.zero_grad()
        torch.autograd.backward(loss)
        for module in self._modules:
            nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
        self._adam.step()
