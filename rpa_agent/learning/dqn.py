"""DQN, DDQN and the improved DDQN: one learner with switches."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from rpa_agent.hexmap.gosper import Floats, Ints
from rpa_agent.learning import replay
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.explore import Explorer
from rpa_agent.learning.learner import Learner
from rpa_agent.learning.networks import Network
from rpa_agent.learning.settings import Settings

ROUNDS_AT_GOAL = 20
"""The most rounds of replay after an episode that reached the goal."""
MARGIN = 3
"""States more than this many moves further from the goal than the start need no exact value."""


class Dqn(Learner):
    def __init__(self, experience: Experience, settings: Settings, device: torch.device) -> None:
        self.lookahead = settings.lookahead and settings.masks
        outputs = 1 if self.lookahead else None
        super().__init__(experience, settings, device, outputs=outputs)
        self.target = self.new_network(outputs)
        self.explorer = Explorer(experience, settings) if settings.untried_first else None
        self.rounds = 0
        self.priorities: dict[int, float] = {}
        """The replay. Moves are deterministic, so a count stands for a move's copies."""
        self.arrivals: dict[int, int] = {}
        """For each state: the first stored move that led to it."""
        self.achieved: Floats = np.empty(0)
        """For each state: the best return that a greedy policy has got from it, in replay."""

    def learn(self) -> None:
        super().learn()
        if self.explorer and self.experience.goals:
            consistent = self._settle(self.settings.max_rounds)
            self.settled = consistent and self.explorer.restart() is None

    def after_step(self) -> None:
        if not self.explorer:
            super().after_step()
        elif self.experience.state in self.experience.goals:
            self._settle(min(ROUNDS_AT_GOAL, self.settings.max_rounds))
        elif self.experience.goals:  # Until then, no move is better than another.
            super().after_step()

    def _settle(self, rounds: int) -> bool:
        """Replay until the values prove that the moves tried hold no path shorter than theirs."""
        for _ in range(rounds):
            self.experience.note_loss(self.train())
            if self._consistent(self.table(self.network)):
                return True
        return False

    def next_start(self) -> int | None:
        return self.explorer.restart() if self.explorer else super().next_start()

    def choose(self) -> int | None:
        if self.explorer:
            return self.explorer.choose()
        experience, settings = self.experience, self.settings
        span = self.moves.of[experience.state]
        if self.rng.random() < max(settings.epsilon, 1 - experience.steps / settings.epsilon_steps):
            return int(self.rng.integers(span.start, span.stop))
        return int(span.start + self.values(experience.state).argmax())

    def remember(self, move: int, cell: int, *, over: bool) -> None:
        if move not in self.priorities:
            self.priorities[move] = self._priority(move, cell)
            self.arrivals.setdefault(int(self.moves.lead[move]), move)

    def values(self, state: int) -> Floats:
        span = self.moves.of[state]
        if not self.lookahead:
            return self._if_tried(span, super().values(state))
        return self._if_tried(span, self.network.evaluate(self.moves.lead[span])[:, 0])

    def table(self, network: Network) -> Floats:
        """Q for every move in sight."""
        q = network.evaluate(np.arange(self.experience.env.sighted))
        return self._if_tried(slice(None), q[self._cells(slice(None))])

    def _if_tried(self, moves: slice, q: NDArray[np.floating[Any]]) -> Floats:
        """An untried move's value is a guess, which only epsilon-greedy exploration has use for."""
        if self.explorer:
            q = np.where(self._stand_ins(moves) < 0, self.rewards.blocked, q)
        return q.astype(np.float64)

    def _stand_ins(self, moves: slice) -> Ints:
        """For each move: the stored one that counts as it, or -1."""
        if not self.lookahead:
            numbers = np.arange(*moves.indices(len(self.moves.times)))
            return np.where(self.moves.times[moves] > 0, numbers, -1)
        by_lead = np.full(self.experience.env.sighted, -1)
        by_lead[list(self.arrivals)] = list(self.arrivals.values())
        return by_lead[self.moves.lead[moves]]

    def _cells(self, moves: Ints | slice) -> tuple[Ints, Ints]:
        """The network's input and output for each move."""
        if self.lookahead:
            return self.moves.lead[moves], np.zeros_like(self.moves.lead[moves])
        return self.moves.source[moves], self.moves.spot[moves]

    def _priority(self, move: int, cell: int) -> float:
        if self.settings.bands == "off":
            return 0.0
        codes, nearness = self.experience.env.hexmap.codes, self.experience.nearness
        before, after = nearness(codes[cell]), nearness(codes[self.moves.spot[move]])
        # As published, no coefficient is ever negative.
        wrong = after < before or self.moves.reward[move] == self.rewards.blocked
        return -1.0 if wrong and self.settings.bands == "repaired" else after

    def train(self) -> float:
        settings = self.settings
        stored = np.fromiter(self.priorities, np.int64)
        online = self.table(self.network)
        if len(self.target.embedding) < len(self.network.embedding):
            self.target.copy_from(self.network)
        targets = self.targets(stored, online)
        self.rounds += 1
        if self.rounds % settings.target_every == 0:
            self.target.copy_from(self.network)
        copies = np.ones(len(stored)) if settings.untried_first else self.moves.times[stored]
        weights = copies.astype(np.float64)
        if settings.by_error:
            weights *= replay.rank_weights(np.abs(targets - online[stored]))
        bands = replay.band_of(np.fromiter(self.priorities.values(), np.float64))
        for batch in replay.draw(
            bands, weights, batches=settings.updates, size=settings.batch_size, rng=self.rng
        ):
            states, outputs = self._cells(stored[batch])
            q = self.pick(self.network(states), outputs)
            loss = self.optimiser.descend(
                functional.huber_loss(q, self.network.tensor(targets[batch]))
            )
        return loss

    def targets(self, stored: Ints, online: Floats) -> Floats:
        """What the Q of each stored move should be, given the online network's table."""
        lagging = self.table(self.target)
        greedy = self.moves.best(online if self.settings.double else lagging)
        worth = np.zeros(self.experience.env.sighted)
        worth[self.moves.source[greedy]] = lagging[greedy]
        if self.settings.n_step > 1:
            self._follow(greedy, worth)
        targets = self.moves.backed_up(stored, worth, self.rewards.gamma)
        if not self.settings.untried_first:
            return targets
        # Without a limit, the values of dead ends and loops would dwarf the ones that matter.
        furthest = self.rewards.moves_left(online[greedy[:1]]) + MARGIN
        return np.maximum(targets, self.rewards.values.take(furthest, mode="clip"))

    def _follow(self, greedy: Ints, worth: Floats) -> None:
        """Make each state's `worth` an n-step return, floored at the best return achieved.

        The return follows the greedy policy for as long as the replay holds its moves.
        """
        followed = self._stand_ins(slice(None))[greedy]
        states, followed = self.moves.source[greedy][followed >= 0], followed[followed >= 0]
        floor = np.pad(self.achieved, (0, len(worth) - len(self.achieved)), constant_values=-np.inf)
        gamma = self.rewards.gamma
        for _ in range(self.settings.n_step - 1):
            floor[states] = np.maximum(floor[states], self.moves.backed_up(followed, floor, gamma))
            worth[states] = self.moves.backed_up(followed, worth, gamma)
            np.maximum(worth, floor, out=worth)
        self.achieved = floor

    def _consistent(self, q: Floats) -> bool:
        """Q, in whole moves, promises what the greedy path delivers, and no move gains over 1.

        Then no path from the start can use up the promised moves in fewer steps.
        """
        moves = self.moves
        path = self.experience.follow(lambda state: q[moves.of[state]])
        if path is None:
            return False
        left = np.minimum(self.rewards.moves_left(q), len(path) + 1)
        greedy = moves.best(q)
        # Dead ends, and the spare last place that a blocked move (-1) reads, are never short.
        after = np.full(self.experience.env.sighted + 1, len(path))
        after[moves.source[greedy]] = left[greedy]
        after[list(self.experience.goals)] = 0
        counts_down = left[path].tolist() == list(range(len(path), 0, -1))
        return counts_down and bool(np.all(left <= 1 + after[moves.lead]))
