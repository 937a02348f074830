"""What the five algorithms share: the episode loop, the budget and the greedy check."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from rpa_agent.hexmap.env import START
from rpa_agent.hexmap.gosper import Floats, Ints
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.networks import Adam, Network
from rpa_agent.learning.settings import Settings


class Learner(ABC):
    def __init__(
        self,
        experience: Experience,
        settings: Settings,
        device: torch.device,
        *,
        outputs: int | None = None,
    ) -> None:
        self.experience, self.settings, self.device = experience, settings, device
        self.moves, self.rng = experience.moves, experience.rng
        self.rewards = experience.env.rewards
        self.network = self.new_network(outputs)
        """The one whose greedy policy is the result."""
        self.optimiser = Adam(self.network, settings)
        self.settled = False
        """Its own values rule out a path shorter than the greedy one."""

    def new_network(self, outputs: int | None = None) -> Network:
        """By default with an output per spot, so that what it learns holds from any cell."""
        outputs = outputs or len(self.experience.env.rules.graph.spots)
        return Network(width=self.settings.width, outputs=outputs, rng=self.rng, device=self.device)

    def learn(self) -> None:
        experience, settings = self.experience, self.settings
        while experience.steps < settings.max_steps and (start := self.next_start()) is not None:
            experience.begin(start)
            over = False
            while not over and (move := self.choose()) is not None:
                cell = experience.env.cell
                over = experience.take(move)
                self.remember(move, cell, over=over)
                self.after_step()
            experience.check(experience.follow(self.values))

    def after_step(self) -> None:
        if self.experience.steps % self.settings.train_every == 0:
            self.experience.note_loss(self.train())

    def next_start(self) -> int | None:
        """Where the next episode starts. None stops training."""
        if self.experience.stalled(self.settings.patience):
            return None
        return self.experience.random_start() if self.settings.restarts else START

    def values(self, state: int) -> Floats:
        """The network's score for each of a state's moves."""
        scores = self.network.evaluate(np.array([state]))[0]
        return np.asarray(scores[self.moves.spot[self.moves.of[state]]], np.float64)

    def choose(self) -> int | None:
        """The next move, by default drawn from the softmax of the scores. None ends the episode."""
        scores = self.values(self.experience.state)
        drawn = (scores + self.rng.gumbel(size=len(scores))).argmax()
        return int(self.moves.of[self.experience.state].start + drawn)

    @abstractmethod
    def remember(self, move: int, cell: int, *, over: bool) -> None:
        """Store a move that was just made from `cell`."""

    @abstractmethod
    def train(self) -> float:
        """One round of gradient steps. Returns its last loss."""

    def log_policy(self, states: Ints) -> Tensor:
        """The log of each spot's chance in each state. Spots that are not on offer have none."""
        barred = np.ones((len(states), len(self.network.head)), np.bool_)
        for row, state in zip(barred, states.tolist(), strict=True):
            row[self.moves.spot[self.moves.of[state]]] = False
        scores = self.network.forward(states)
        return scores.masked_fill(self.network.tensor(barred), -1e4).log_softmax(1)

    def pick(self, rows: Tensor, columns: Ints) -> Tensor:
        return rows.gather(1, self.network.tensor(columns[:, None]))[:, 0]
