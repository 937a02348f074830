"""What a move earns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rpa_agent.hexmap.gosper import Floats, Ints

LONGEST = 400
"""The longest path that values are told apart for."""


@dataclass(frozen=True)
class Rewards:
    step: float
    blocked: float
    """For a move that is not allowed, or that leads to a dead end. Either ends the episode."""
    goal: float
    gamma: float
    """The discount under which these rewards make the shortest path the best."""

    @cached_property
    def values(self) -> Floats:
        """The discounted return of a path of 1, 2, 3... moves to the goal."""
        discounts = self.gamma ** np.arange(LONGEST, dtype=np.float64)
        return self.step * (np.cumsum(discounts) - discounts) + self.goal * discounts

    def moves_left(self, values: NDArray[np.floating[Any]]) -> Ints:
        """Each value as the nearest whole number of moves to the goal."""
        midpoints = (self.values[:-1] + self.values[1:]) / 2
        return 1 + np.searchsorted(-midpoints, -values)


REWARDS = {
    # Undiscounted, so that a move is worth as much at the start of a long form as at its end.
    "steps": Rewards(step=-0.1, blocked=-40.0, goal=1.0, gamma=1.0),
    "goal-only": Rewards(step=0.0, blocked=-0.1, goal=1.0, gamma=0.9),
    # From a discount of 0.9 up, looping for ever would earn more than the goal.
    "published": Rewards(step=1.01, blocked=-1.0, goal=10.0, gamma=0.8),
}
