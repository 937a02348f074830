"""Of the paths that the network rates equally short, the quickest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from statistics import median

import numpy as np

from rpa_agent.hexmap.env import START
from rpa_agent.hexmap.gosper import Floats
from rpa_agent.learning.experience import Experience
from rpa_agent.model.graph import SiteGraph


def spot_costs(graph: SiteGraph, overrides: Mapping[int, float] | None = None) -> list[float]:
    """Each spot's cost in ms. One that was never measured counts as typical, not as free."""
    known = {n: float(element.ms) for n, (_, element) in enumerate(graph.spots) if element.ms}
    known.update(overrides or {})
    typical = median(known.values()) if known else 0.0
    return [known.get(spot, typical) for spot in range(len(graph.spots))]


def cheapest_greedy_path(
    experience: Experience, values: Callable[[int], Floats], *, length: int, costs: list[float]
) -> list[int]:
    """The cheapest run of moves that the network rates at `length`, ..., 2, 1 from the goal."""
    moves, rewards = experience.moves, experience.env.rewards
    reached: dict[int, tuple[float, list[int]]] = {START: (0.0, [])}
    for left in range(length, 0, -1):
        before, reached = reached, {}
        for state in before.keys() & moves.of.keys():
            cost, path = before[state]
            tied = np.flatnonzero(rewards.moves_left(values(state)) == left)
            for move in (moves.of[state].start + tied).tolist():
                option = (cost + costs[moves.spot[move]], [*path, move])
                lead = int(moves.lead[move])
                reached[lead] = min(reached.get(lead, option), option)
    return min(reached[goal] for goal in experience.goals & reached.keys())[1]
