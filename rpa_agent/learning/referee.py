"""Exact search. It checks what was learned; no learner imports it."""

from __future__ import annotations

from collections import deque

from rpa_agent.model.graph import Rules, State


def shortest_path(rules: Rules[State]) -> list[int] | None:
    """The spots of a shortest path, by breadth-first search. None if the goal is out of reach."""
    came_from: dict[State, tuple[State, int] | None] = {rules.start: None}
    queue = deque([rules.start])
    while queue:
        state = queue.popleft()
        if rules.is_goal(state):
            path = []
            while (link := came_from[state]) is not None:
                state, spot = link
                path.append(spot)
            return path[::-1]
        for spot, after in rules.moves(state):
            if after not in came_from:
                came_from[after] = (state, spot)
                queue.append(after)
    return None
