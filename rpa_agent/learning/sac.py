"""SAC-Discrete with action masks: twin critics, and a fixed temperature."""

from __future__ import annotations

import numpy as np
import torch
from torch.nn import functional

from rpa_agent.learning.experience import Experience
from rpa_agent.learning.learner import Learner
from rpa_agent.learning.networks import Adam
from rpa_agent.learning.settings import Settings


class Sac(Learner):
    def __init__(self, experience: Experience, settings: Settings, device: torch.device) -> None:
        super().__init__(experience, settings, device)
        self.critics = [Adam(self.new_network(), settings) for _ in range(2)]
        self.targets = [self.new_network() for _ in self.critics]
        self.replay: list[int] = []
        self.rounds = 0

    def remember(self, move: int, cell: int, *, over: bool) -> None:
        self.replay.append(move)

    def train(self) -> float:
        moves, settings = self.moves, self.settings
        if self.rounds % settings.target_every == 0:
            for target, critic in zip(self.targets, self.critics, strict=True):
                target.copy_from(critic.network)
        self.rounds += 1
        visited = np.fromiter(moves.of, np.int64)
        worth = np.zeros(self.experience.env.sighted)
        with torch.no_grad():
            log_chances = self.log_policy(visited)
            soft = torch.minimum(*(target(visited) for target in self.targets))
            soft -= settings.entropy * log_chances
            worth[visited] = (log_chances.exp() * soft).sum(1).cpu().numpy()
        for picks in self.rng.integers(
            len(self.replay), size=(settings.updates, settings.batch_size)
        ):
            batch = np.array([self.replay[n] for n in picks.tolist()])
            states = moves.source[batch]
            wanted = self.network.tensor(moves.backed_up(batch, worth, self.rewards.gamma))
            estimates = []
            for critic in self.critics:
                q = critic.network(states)
                estimates.append(q.detach())
                loss = critic.descend(
                    functional.huber_loss(self.pick(q, moves.spot[batch]), wanted)
                )
            log_chances = self.log_policy(states)
            cost = settings.entropy * log_chances - torch.minimum(*estimates)
            self.optimiser.descend((log_chances.exp() * cost).sum(1).mean())
        return loss
