"""PPO with action masks: a clipped objective and generalised advantage estimation."""

from __future__ import annotations

import numpy as np
import torch
from torch.nn import functional

from rpa_agent.hexmap.gosper import Floats
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.learner import Learner
from rpa_agent.learning.networks import Adam
from rpa_agent.learning.settings import Settings


def advantages(errors: Floats, over: list[bool], decay: float) -> Floats:
    """Each step's sum of the TD errors that follow it in its episode, fading by `decay`."""
    result, later = np.zeros(len(errors)), 0.0
    for step in reversed(range(len(errors))):
        later = result[step] = errors[step] + (0.0 if over[step] else decay * later)
    return result


class Ppo(Learner):
    def __init__(self, experience: Experience, settings: Settings, device: torch.device) -> None:
        super().__init__(experience, settings, device)
        self.critic = self.new_network(1)
        self.critic_optimiser = Adam(self.critic, settings)
        self.rollout: list[int] = []
        self.over: list[bool] = []

    def remember(self, move: int, cell: int, *, over: bool) -> None:
        self.rollout.append(move)
        self.over.append(over)

    def train(self) -> float:
        moves, settings, tensor = self.moves, self.settings, self.network.tensor
        taken, gamma = np.array(self.rollout), self.rewards.gamma
        states, spots = moves.source[taken], moves.spot[taken]
        value = self.critic.evaluate(np.arange(self.experience.env.sighted))[:, 0].astype(
            np.float64
        )
        errors = moves.backed_up(taken, value, gamma) - value[states]
        advantage = advantages(errors, self.over, gamma * settings.gae_lambda)
        returns = tensor(advantage + value[states])
        weight = tensor((advantage - advantage.mean()) / (advantage.std() + 1e-8))
        with torch.no_grad():
            before = self.pick(self.log_policy(states), spots)
        for _ in range(settings.updates):
            log_chances = self.log_policy(states)
            ratio = (self.pick(log_chances, spots) - before).exp()
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            gain = torch.minimum(ratio * weight, clipped * weight)
            entropy = -(log_chances.exp() * log_chances).sum(1)
            self.optimiser.descend(-(gain + settings.entropy * entropy).mean())
            loss = self.critic_optimiser.descend(
                functional.huber_loss(self.critic(states)[:, 0], returns)
            )
        self.rollout, self.over = [], []
        return loss
