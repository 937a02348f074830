"""The improved DDQN with an output per goal. Each stored move is relabelled for every goal."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from rpa_agent.hexmap.env import HexEnv
from rpa_agent.hexmap.gosper import Ints
from rpa_agent.hexmap.lod import jaccard
from rpa_agent.hexmap.navigation import Roaming
from rpa_agent.learning import replay
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.explore import Explorer
from rpa_agent.learning.networks import Adam, Network
from rpa_agent.learning.settings import Settings
from rpa_agent.model.graph import SiteGraph, View

Table = NDArray[np.float32]
"""A value for each view and goal: that of a move which leads to the view."""

BAND_WEIGHT = 0.8
"""How much of a loss weight comes from the band; the rest is uniform."""
ERROR_SHARE = 0.7
"""How much of a batch is drawn by TD error; the rest is uniform."""
SLACK = 0.2
"""An error under this share of a move costs nothing, which frees the network for those that do."""
MARGIN = 2
NEVER = 2**30


class AllGoals:
    def __init__(
        self,
        graph: SiteGraph,
        goals: Sequence[View] | None,
        settings: Settings,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        self.settings, self.rng = settings, rng
        screens = [View(screen.id) for screen in graph.site.screens]
        env = HexEnv(
            Roaming(graph), other_starts=[*screens, *(goals or ())], horizon=settings.horizon
        )
        self.experience, self.rewards = Experience(env, masks=True, rng=rng), env.rewards
        self._explore()
        self.views = [env.view(state) for state in range(env.sighted)]
        self.goals = list(dict.fromkeys(self.views if goals is None else goals))
        rows = {view: state for state, view in enumerate(self.views)}
        self.columns = np.arange(len(self.goals))
        self.arrived = (np.array([rows[goal] for goal in self.goals]), self.columns)
        moves = self.experience.moves
        self.leads = {state: np.unique(moves.lead[span]) for state, span in moves.of.items()}
        width = int(np.clip(len(self.goals), 32, settings.width))
        self.network = Network(width=width, outputs=len(self.goals), rng=rng, device=device)
        self.optimiser = Adam(self.network, settings)
        self.rounds, self.settled = 0, False
        self.achieved = np.full((len(self.views), len(self.goals)), NEVER)
        self.limit = MARGIN
        """The number of moves that stands for "out of reach". It grows with the paths found."""

    def _explore(self) -> None:
        explorer = Explorer(self.experience, self.settings)
        while (start := explorer.restart()) is not None:
            self.experience.begin(start)
            while (move := explorer.choose()) is not None and not self.experience.take(move):
                pass

    def table(self) -> Table:
        q = self.network.evaluate(np.arange(len(self.views)))
        np.minimum(q, self.rewards.values[1], out=q)
        q[self.arrived] = self.rewards.goal
        return q

    def moves_left(self, q: Table) -> Ints:
        return np.minimum(self.rewards.moves_left(q) - 1, self.limit)

    def learn(self) -> None:
        settings, tensor = self.settings, self.network.tensor
        weights = tensor(self._loss_weights())
        slack = SLACK * -self.rewards.step
        lagging = self.table()
        while self.rounds < settings.max_rounds:
            online = self.table()
            greedy = self._greedy(online)
            self._roll_out(greedy)
            self.settled = self._consistent(online, greedy)
            if self.settled:
                return
            targets = self._targets(greedy, lagging)
            lagging = online
            errors = np.abs(targets - online).max(axis=1).astype(np.float64) + 1e-9
            share = ERROR_SHARE * settings.by_error
            chances = share * errors / errors.sum() + (1 - share) / len(errors)
            size = min(settings.batch_size, len(errors))
            wanted = tensor(targets)
            for batch in self.rng.choice(len(errors), (settings.updates, size), p=chances):
                rows = tensor(batch)
                squares = functional.softshrink(self.network(batch) - wanted[rows], slack).square()
                self.optimiser.descend((weights[rows] * squares).sum(1).mean())
            self.rounds += 1

    def _loss_weights(self) -> Table:
        """With one row serving every goal, the bands weigh the loss in place of filling batches."""
        weights = np.ones((len(self.views), len(self.goals)), np.float32)
        if self.settings.bands != "off":
            code = self.experience.env.hexmap.hierarchy.view_code
            ends = [code(goal) for goal in self.goals]
            near = [jaccard(start, end) for start in map(code, self.views) for end in ends]
            chances = replay.band_chances(replay.band_of(np.array(near)), np.ones(len(near)))
            weights += BAND_WEIGHT * (chances.reshape(weights.shape) * len(near) - 1)
        weights[self.arrived] = 0
        return weights

    def _greedy(self, q: Table) -> Ints:
        """The view that each view's best move leads to, for each goal. A dead end stays put."""
        greedy = np.repeat(np.arange(len(q))[:, None], len(self.goals), axis=1)
        for state, leads in self.leads.items():
            greedy[state] = leads[q[leads].argmax(axis=0)]
        return greedy

    def _targets(self, greedy: Ints, lagging: Table) -> Table:
        """n-step double-Q: the online network picks the moves, the lagging one values the end."""
        worth = lagging
        for _ in range(self.settings.n_step):
            worth = self.rewards.step + self.rewards.gamma * worth[greedy, self.columns]
            worth[self.arrived] = self.rewards.goal
        # Without this floor, one slip near a goal would drag down every view behind it.
        floor = self.rewards.values.take(np.minimum(self.achieved, self.limit), mode="clip")
        return np.asarray(np.maximum(worth, floor), np.float32)

    def _roll_out(self, greedy: Ints) -> None:
        """Follow the greedy policy in replay, and keep each shortest way that it has ever taken."""
        reached = np.zeros(greedy.shape, np.bool_)
        reached[self.arrived] = True
        further, length = reached.copy(), 0
        while further.any():
            self.achieved[further & (self.achieved > length)] = length
            further, length = further[greedy, self.columns] & ~reached, length + 1
            reached |= further
        self.limit = int(self.achieved[self.achieved < NEVER].max()) + MARGIN

    def _consistent(self, q: Table, greedy: Ints) -> bool:
        """Each view is rated one move further than its best move's, so every way is shortest."""
        left = self.moves_left(q)
        wanted = np.minimum(left[greedy, self.columns] + 1, self.limit)
        wanted[self.arrived] = 0
        return np.array_equal(left, wanted)
