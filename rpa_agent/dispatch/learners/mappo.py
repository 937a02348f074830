"""MAPPO: PPO with one actor for all agents and a central critic (Yu et al., 2022)."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.learners.agent import TEMPERATURE, Agent, perceptron
from rpa_agent.dispatch.learners.episodes import (
    Descent,
    Episodes,
    Settings,
    lambda_returns,
    value_loss,
)
from rpa_agent.dispatch.observation import CAPABLE, FINISH, STATE_SIZE
from rpa_agent.dispatch.policy import Actions

CRITIC_WIDTH = 64
NEVER = -1e9


class Mappo:
    def __init__(self, actions: Actions, settings: Settings, rng: np.random.Generator) -> None:
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        self.agent = Agent("mappo", actions, generator)
        sizes = [STATE_SIZE, CRITIC_WIDTH, CRITIC_WIDTH, 1]
        self._critic = perceptron(sizes, generator, last_gain=0.1)
        self._descent = Descent([self.agent, self._critic], settings, rng)
        self._settings, self._rng = settings, rng

    def explore(self, seen: Floats, progress: float) -> tuple[Integers, Floats]:
        shape = seen.shape[:-1]
        if self.agent.actions == "bid":
            # With Gumbel noise on each bid, the winner follows a softmax of the bids.
            noise = TEMPERATURE * self._rng.gumbel(size=shape)
            return np.zeros(shape, dtype=np.int8), self.agent.bids(seen) - noise
        choices = (self.agent.think(seen)[..., 0] > self._rng.logistic(size=shape)).astype(np.int8)
        return choices, self.agent.bids_of(choices, seen)

    def update(self, episodes: Episodes, progress: float) -> None:
        settings = self._settings
        seen, state, choices, winner, cost = episodes
        with torch.no_grad():
            before, _ = self._judge(seen, choices, winner)
            value = self._critic(state)[..., 0].exp()
            returns = lambda_returns(cost, value, settings)
            advantage = 1 - returns / value
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        data = seen, state, choices, winner, before, returns, advantage
        for _ in range(settings.epochs):
            for batch in self._descent.minibatches(*data):
                self._descent.step(self._loss(*batch), progress)

    def _loss(
        self,
        seen: Tensor,
        state: Tensor,
        choices: Tensor,
        winner: Tensor,
        before: Tensor,
        returns: Tensor,
        advantage: Tensor,
    ) -> Tensor:
        clip = self._settings.clip
        log_probability, entropy = self._judge(seen, choices, winner)
        ratio, advantage = (log_probability - before).exp(), advantage[:, None]
        surrogate = torch.min(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
        gain = surrogate.sum(dim=-1) + self._settings.entropy_bonus * entropy
        return value_loss(self._critic(state)[:, 0], returns) - gain.mean()

    def _judge(self, seen: Tensor, choices: Tensor, winner: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probabilities of what was done, and the policy's entropy.

        Volunteers have one each. Bids matter only through who wins, so they have the winner's.
        """
        outputs, capable = self.agent(seen)[..., 0], seen[..., CAPABLE]
        if self.agent.actions == "bid":
            logits = outputs - seen[..., FINISH] / TEMPERATURE
            logs = logits.masked_fill(capable == 0, NEVER).log_softmax(dim=-1)
            return logs.gather(-1, winner[..., None]), -(logs.exp() * logs).sum(dim=-1)
        yes = logsigmoid(outputs)
        entropy = outputs * (1 - yes.exp()) - yes
        mean_entropy = (entropy * capable).sum(dim=-1) / capable.sum(dim=-1)
        return yes - outputs * (1 - choices), mean_entropy
