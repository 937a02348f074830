"""QMIX: each agent's Q-values, mixed monotonically into the team's (Rashid et al., 2018)."""

from __future__ import annotations

from collections import deque
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.learners.agent import Agent, perceptron
from rpa_agent.dispatch.learners.episodes import (
    Descent,
    Episodes,
    Settings,
    lambda_returns,
    value_loss,
)
from rpa_agent.dispatch.observation import CAPABLE, FEATURES, STATE_SIZE
from rpa_agent.dispatch.policy import Actions


class Mixer(nn.Module):
    """Never falls when an agent's Q rises, so each agent's best action is also the team's.

    One hypernetwork makes any agent's weights from its observation, so the mixer's size does not
    depend on the number of agents.
    """

    def __init__(self, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self._width = width
        self.agent_weights = perceptron([len(FEATURES), width], generator, last_gain=0.3)
        sizes = [STATE_SIZE, 2 * width, 2 * width, 2 * width + 1]
        self.from_state = perceptron(sizes, generator, last_gain=0.3)

    def forward(self, q: Tensor, seen: Tensor, state: Tensor) -> Tensor:
        """Minus the logarithm of the team's discounted mean cost."""
        bias, weights, base = self.from_state(state).split([self._width, self._width, 1], dim=-1)
        capable = seen[..., CAPABLE]
        shares = q * capable / capable.sum(dim=-1, keepdim=True)
        hidden = elu((shares[..., None, :] @ self.agent_weights(seen).abs())[..., 0, :] + bias)
        total: Tensor = (hidden * weights.abs()).mean(dim=-1) + base[..., 0]
        return total


class Team(nn.Module):
    def __init__(self, agent: Agent, mixer: Mixer) -> None:
        super().__init__()
        self.agent, self.mixer = agent, mixer

    def forward(self, seen: Tensor, state: Tensor, choices: Tensor) -> Tensor:
        """The logarithm of the discounted mean cost after these choices."""
        q = self.agent(seen).gather(-1, choices[..., None].long())[..., 0]
        log_cost: Tensor = -self.mixer(q, seen, state)
        return log_cost


class Qmix:
    def __init__(self, actions: Actions, settings: Settings, rng: np.random.Generator) -> None:
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        self.agent = Agent("qmix", actions, generator)
        self._team = Team(self.agent, Mixer(settings.mixer_width, generator))
        self._descent = Descent([self._team], settings, rng)
        self._replay: deque[Episodes] = deque(maxlen=settings.replay_blocks)
        self._settings, self._rng = settings, rng

    def explore(self, seen: Floats, progress: float) -> tuple[Integers, Floats]:
        epsilon = max(1 - 2 * progress, self._settings.final_epsilon)
        best = self.agent.think(seen).argmax(axis=-1)
        other = self._rng.integers(self.agent.outputs, size=best.shape)
        choices = np.where(self._rng.random(best.shape) < epsilon, other, best).astype(np.int8)
        return choices, self.agent.bids_of(choices, seen)

    def update(self, episodes: Episodes, progress: float) -> None:
        self._replay.append(episodes)
        target = deepcopy(self._team)
        pieces = self._settings.minibatches
        older = self._rng.integers(len(self._replay), size=self._settings.epochs - 1)
        for seen, state, choices, _, cost in [*(self._replay[i] for i in older), episodes]:
            with torch.no_grad():
                # Double Q-learning: the live agent picks the actions and the target values them.
                parts = zip(seen.chunk(pieces), state.chunk(pieces), strict=True)
                value = torch.cat([target(o, s, self.agent(o).argmax(dim=-1)) for o, s in parts])
                returns = lambda_returns(cost, value.exp(), self._settings)
            for *step, wanted in self._descent.minibatches(seen, state, choices, returns):
                self._descent.step(value_loss(self._team(*step), wanted), progress)
