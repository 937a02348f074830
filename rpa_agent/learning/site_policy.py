"""One goal-conditioned policy for a whole site: the next step from any view to any goal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rpa_agent.hexmap.gosper import Ints
from rpa_agent.hexmap.navigation import harmless_moves
from rpa_agent.learning.settings import SITE_POLICY, Settings
from rpa_agent.learning.ties import spot_costs
from rpa_agent.learning.train import generator, save_weights
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph, View


@dataclass(frozen=True)
class SitePolicy:
    graph: SiteGraph = field(repr=False)
    views: list[View] = field(repr=False)
    goals: list[View] = field(repr=False)
    moves_left: Ints = field(repr=False)
    """The network's output for each view and goal, in whole moves."""
    settled: bool
    """Its own values rule out any shorter path."""
    env_steps: int
    rounds: int
    weights: dict[str, NDArray[np.float32]] = field(repr=False)

    def next_steps(self, *goals: View, costs: Mapping[int, float] | None = None) -> dict[View, int]:
        """The spot to use in each view, to get to the nearest of the goals through no write.

        Following the table always ends on a goal. A goal has no entry, and nor has a view from
        which the network knows no way. Among equally short ways it takes the cheapest.
        """
        if not goals or not self._columns.keys() >= set(goals):
            raise InputError(f"This site policy was not trained for the goals {list(goals)}.")
        columns = [self._columns[goal] for goal in goals]
        left = dict(zip(self.views, self.moves_left[:, columns].min(axis=1).tolist(), strict=True))
        prices = spot_costs(self.graph, costs) if costs else self._prices
        spent = dict.fromkeys(goals, 0.0)
        table: dict[View, int] = {}
        for view in sorted(
            (view for view in self.views if view not in spent), key=left.__getitem__
        ):
            best = min((left[after] for _, after in self._moves[view]), default=0)
            if tied := [
                (spent[after] + prices[spot], spot)
                for spot, after in self._moves[view]
                if left[after] == best and after in spent
            ]:
                spent[view], table[view] = min(tied)
        return table

    def views_of(self, spot: int) -> list[View]:
        """The goals in which a spot can be used."""
        screen = self.graph.spots[spot].screen.id
        return [v for v in self.goals if v.screen == screen and spot in self.graph.usable(v)]

    def save(self, path: Path) -> None:
        save_weights(path, self.weights, algo="site-policy")

    @cached_property
    def _columns(self) -> dict[View, int]:
        return {goal: n for n, goal in enumerate(self.goals)}

    @cached_property
    def _moves(self) -> dict[View, list[tuple[int, View]]]:
        return {view: harmless_moves(self.graph, view) for view in self.views}

    @cached_property
    def _prices(self) -> list[float]:
        return spot_costs(self.graph)


def learn_site_policy(
    graph: SiteGraph,
    *,
    goals: Sequence[View] | None = None,
    seed: int = 0,
    device: str = "cpu",
    settings: Settings = SITE_POLICY,
) -> SitePolicy:
    """Train one network for `goals`, by default every view. Time grows with their number."""
    from rpa_agent.learning.all_goals import AllGoals
    from rpa_agent.learning.networks import computing_on

    with computing_on(device) as where:
        learner = AllGoals(graph, goals, settings, generator(seed), where)
        learner.learn()
        return SitePolicy(
            graph=graph,
            views=learner.views,
            goals=learner.goals,
            moves_left=learner.moves_left(learner.table()),
            settled=learner.settled,
            env_steps=learner.experience.steps,
            rounds=learner.rounds,
            weights=learner.network.weights(),
        )
