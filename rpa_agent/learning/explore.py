"""Exploration that tries each move once, nearest to the goal first."""

from __future__ import annotations

import numpy as np

from rpa_agent.hexmap.env import START
from rpa_agent.learning.experience import Experience
from rpa_agent.learning.settings import Settings

NOISE = 0.2
"""Added at random to a Jaccard coefficient, so that it biases the order without fixing it."""


class Explorer:
    """With lookahead, moves that lead to one state count as one move."""

    def __init__(self, experience: Experience, settings: Settings) -> None:
        self.experience, self.settings = experience, settings
        self._lookahead = settings.lookahead and settings.masks
        self._tried: set[int] = set()
        self._untried: dict[int, list[int]] = {}
        """For each state that may still have some: its untried moves, the most promising last."""
        self._listed: set[int] = set()
        for start in experience.moves.of:
            self._list(start)

    def restart(self) -> int | None:
        """Where the next episode starts. None once there is nothing left to try."""
        self._list(self.experience.state)  # The horizon may have cut an episode off somewhere new.
        for state in reversed(list(self._untried)):
            if self._has_untried(state):
                return state if self.settings.restarts else START
        return None

    def choose(self) -> int | None:
        """The next move. None if starting again is the better way on."""
        state, moves = self.experience.state, self.experience.moves
        self._list(state)
        if self._has_untried(state):
            move = self._untried[state].pop()
            self._tried.add(self._key(move))
            return move
        span = moves.of[state]
        for move in self.experience.rng.permutation(range(span.start, span.stop)).tolist():
            known = self._lookahead or moves.times[move]
            if known and self._has_untried(int(moves.lead[move])):
                return int(move)
        if self.settings.restarts or self.restart() is None:
            return None
        return int(self.experience.rng.integers(span.start, span.stop))

    def _key(self, move: int) -> int:
        return int(self.experience.moves.lead[move]) if self._lookahead else move

    def _has_untried(self, state: int) -> bool:
        untried = self._untried.get(state, [])
        while untried and self._key(untried[-1]) in self._tried:
            untried.pop()
        if not untried:
            self._untried.pop(state, None)
        return bool(untried)

    def _list(self, state: int) -> None:
        if state in self._listed or state not in self.experience.moves.of:
            return
        self._listed.add(state)
        span = self.experience.moves.of[state]
        moves = [m for m in range(span.start, span.stop) if self._key(m) not in self._tried]
        promise = NOISE * self.experience.rng.random(len(moves))
        if self.settings.jaccard:
            promise += [self._nearness(move) for move in moves]
        self._untried[state] = [moves[n] for n in np.argsort(promise)]

    def _nearness(self, move: int) -> float:
        env, moves = self.experience.env, self.experience.moves
        if not self._lookahead:
            return self.experience.nearness(env.hexmap.codes[moves.spot[move]])
        lead = int(moves.lead[move])
        _, progress = env.describe(lead)
        return progress + self.experience.nearness(env.hexmap.hierarchy.view_code(env.view(lead)))
