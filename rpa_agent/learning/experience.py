"""What a learner has seen and done in its environment. Every step is counted here."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from rpa_agent.hexmap.env import START, HexEnv
from rpa_agent.hexmap.gosper import Floats, Ints
from rpa_agent.hexmap.lod import Code, jaccard

BLOCKED = -1
"""Where a move leads that is not allowed."""


class Moves:
    """Every move on offer in the visited states, as columns. A state's moves are adjacent."""

    def __init__(self) -> None:
        self.of: dict[int, slice] = {}
        self._ints: Ints = np.zeros((5, 1024), np.int64)
        self._rewards: Floats = np.zeros(1024)
        self._expose(0)

    def _expose(self, count: int) -> None:
        self.source: Ints = self._ints[0, :count]
        self.spot: Ints = self._ints[1, :count]
        self.lead: Ints = self._ints[2, :count]
        self.times: Ints = self._ints[3, :count]
        """How often it was taken. The next two columns are known only once it has been."""
        self.ends: Ints = self._ints[4, :count]
        self.reward: Floats = self._rewards[:count]

    def add(self, state: int, spots: Ints, leads: Ints) -> None:
        first, count = len(self.spot), len(self.spot) + len(spots)
        if count > len(self._rewards):
            self._ints = np.pad(self._ints, ((0, 0), (0, count)))
            self._rewards = np.pad(self._rewards, (0, count))
        self._expose(count)
        self.of[state] = slice(first, count)
        self.source[first:], self.spot[first:], self.lead[first:] = state, spots, leads

    def backed_up(self, taken: Ints, worth: Floats, gamma: float) -> Floats:
        """Each move's reward, plus the discounted worth of the state that it led to."""
        return self.reward[taken] + gamma * np.where(self.ends[taken], 0.0, worth[self.lead[taken]])

    def best(self, values: Floats) -> Ints:
        """Each state's move of highest value."""
        firsts = np.array([moves.start for moves in self.of.values()])
        highest = np.maximum.reduceat(values, firsts)
        top = np.flatnonzero(values == np.repeat(highest, np.diff(firsts, append=len(values))))
        return top[np.searchsorted(top, firsts)]


class Check(NamedTuple):
    """How the greedy policy stood at one point in training."""

    episodes: int
    env_steps: int
    length: int | None
    """Of its path from the start; None if that did not reach the goal."""


class Experience:
    def __init__(self, env: HexEnv, *, masks: bool, rng: np.random.Generator) -> None:
        self.env, self.masks, self.rng = env, masks, rng
        self.moves = Moves()
        self.goals: set[int] = set()
        self.steps = 0
        self.first_goal: int | None = None
        self.returns: list[float] = []
        self.losses: list[tuple[int, float]] = []
        self.checks: list[Check] = []
        self._shortest: Check | None = None
        self._visited: list[int] = []
        goal = env.hexmap.codes[env.rules.goal]
        self.nearness: Callable[[Code], float] = cache(lambda code: jaccard(code, goal))
        for start in env.starts:
            env.reset(options={"state": start})
            self._look()

    @property
    def state(self) -> int:
        return self.env.state

    def begin(self, state: int = START) -> None:
        self.env.reset(options={"state": state})
        self.returns.append(0.0)

    def random_start(self) -> int:
        """As published, a random point; but the job's own start half of the time."""
        if self.rng.random() < 0.5:
            return START
        return self._visited[self.rng.integers(len(self._visited))]

    def take(self, move: int) -> bool:
        """Make a move from the present state. True if the episode is over."""
        moves = self.moves
        action = self.env.action_to(int(moves.spot[move]))
        _, reward, terminated, truncated, info = self.env.step(action)
        self.steps += 1
        self.returns[-1] += reward
        moves.times[move] += 1
        moves.reward[move], moves.ends[move] = reward, terminated
        if info["is_success"]:
            self.goals.add(self.state)
            self.first_goal = self.first_goal or self.steps
        elif not terminated and self.state not in moves.of:
            self._look()
        return terminated or truncated

    def note_loss(self, loss: float) -> None:
        self.losses.append((len(self.returns), loss))

    def follow(self, values: Callable[[int], Floats]) -> list[int] | None:
        """The greedy moves from the start, given each state's values, if they reach the goal."""
        state, path = START, dict[int, int]()
        while state in self.moves.of and state not in path:
            path[state] = self.moves.of[state].start + int(values(state).argmax())
            state = int(self.moves.lead[path[state]])
        return list(path.values()) if state in self.goals else None

    def check(self, path: list[int] | None) -> None:
        check = Check(len(self.returns), self.steps, len(path) if path else None)
        self.checks.append(check)
        if path and not (self._shortest and (self._shortest.length or 0) <= len(path)):
            self._shortest = check

    def stalled(self, patience: int) -> bool:
        """The greedy path is the shortest so far, and `patience` steps have not bettered it."""
        best = self._shortest
        return (
            best is not None
            and self.checks[-1].length == best.length
            and self.steps - best.env_steps >= patience
        )

    def _look(self) -> None:
        spots, leads = self.env.choices()
        if not self.masks:
            allowed, spots = spots, np.arange(len(self.env.rules.graph.spots))
            everywhere = np.full(len(spots), BLOCKED)
            everywhere[allowed] = leads
            leads = everywhere
        if len(spots):
            self.moves.add(self.state, spots, leads)
            self._visited.append(self.state)
