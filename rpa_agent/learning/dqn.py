"""DQN, DDQN and the improved DDQN: one learner with switches."""

from __future__ import annotations

import numpy as np
import torch
from torch.nn import functional

from rpa_agent.hexmap.gosper import Floats, Ints
from rpa_agent.learning import replay
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.explore import Explorer
from rpa_agent.learning.learner import Learner
from rpa_agent.learning.networks import Network
from rpa_agent.learning.settings import Settings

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
        self.achieved: Floats = np.empty(0)
        """For each state: the best return that a greedy policy has got from it, in replay."""

    def learn(self) -> None:
        super().learn()
        if self.explorer and self.explorer.restart() is None and self.experience.goals:
            # With every move tried, replay until the values prove their own path shortest.
            for _ in range(self.settings.max_rounds):
                self.experience.note_loss(self.train())
                self.settled = self._consistent(self.table(self.network))
                if self.settled:
                    return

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

    def values(self, state: int) -> Floats:
        if not self.lookahead:
            return super().values(state)
        return self.network.evaluate(self.moves.lead[self.moves.of[state]])[:, 0].astype(np.float64)

    def table(self, network: Network) -> Floats:
        """Q for every move in sight."""
        q = network.evaluate(np.arange(self.experience.env.sighted))
        return q[self._cells(slice(None))].astype(np.float64)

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
            self._follow(greedy, stored, worth)
        targets = self.moves.backed_up(stored, worth, self.rewards.gamma)
        if not self.settings.untried_first:
            return targets
        # Without a limit, the values of dead ends and loops would dwarf the ones that matter.
        furthest = self.rewards.moves_left(online[greedy[:1]]) + MARGIN
        return np.maximum(targets, self.rewards.values.take(furthest, mode="clip"))

    def _follow(self, greedy: Ints, stored: Ints, worth: Floats) -> None:
        """Make each state's `worth` an n-step return, floored at the best return achieved.

        The return follows the greedy policy for as long as the replay holds its moves.
        """
        stand_in = np.full((len(worth), len(self.network.head)), -1, np.int32)
        stand_in[self._cells(stored)] = stored
        followed = stand_in[self._cells(greedy)].astype(np.int64)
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
