"""One job on the hex map, as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from rpa_agent.hexmap.gosper import Ints
from rpa_agent.hexmap.layout import RAYS, HexMap
from rpa_agent.hexmap.rewards import REWARDS, Rewards
from rpa_agent.model.graph import Rules, View

START = 0
"""The number of the state in which the job starts."""

_UNBOUNDED = 2**31


class Choices(NamedTuple):
    """The moves allowed in one state."""

    spots: Ints
    leads: Ints
    """The number of the state that each leads to."""


class HexEnv(gymnasium.Env[Ints, np.int64]):
    """The agent stands on the element that it used last, and moves to the one it uses next.

    Actions 0 to 17 go straight, in 6 directions by 1 to 3 cells. Action 18 + n jumps to spot n by
    name. Each move that the rules allow has exactly one action: the straight one if there is one.
    Any other action is blocked, and ends the episode.

    An observation is (cell, state, screen, progress). States are numbered as they come into sight.
    `reset(options={"state": n})` restarts in a state that the agent has been in, or in one of
    `other_starts`.
    """

    def __init__(
        self,
        rules: Rules[Any],
        *,
        rewards: Rewards = REWARDS["steps"],
        horizon: int = 100,
        other_starts: Sequence[Hashable] = (),
    ) -> None:
        self.rules, self.rewards, self.horizon = rules, rewards, horizon
        self.hexmap = HexMap(rules.graph)
        self._screens = {screen.id: n for n, screen in enumerate(rules.graph.site.screens)}
        self._actions = len(RAYS) + len(rules.graph.spots)
        self.action_space = spaces.Discrete(self._actions)
        self.observation_space = spaces.MultiDiscrete(
            [len(self.hexmap.cells), _UNBOUNDED, len(self._screens), _UNBOUNDED]
        )
        self._states: list[Hashable] = [rules.start]
        self._numbers: dict[Hashable, int] = {rules.start: START}
        self._choices: dict[int, Choices] = {}
        self.starts = list(dict.fromkeys(map(self._number, [rules.start, *other_starts])))
        self._arrivals = dict.fromkeys(self.starts, self.hexmap.start)
        self.state, self.cell, self._elapsed = START, self.hexmap.start, 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        super().reset(seed=seed)
        state = (options or {}).get("state", START)
        if state not in self._arrivals:
            raise ValueError(f"Cannot restart in state {state}: the agent has not been there.")
        self.state, self.cell, self._elapsed = state, self._arrivals[state], 0
        return self._observe(), {"action_mask": self.action_masks()}

    def step(self, action: np.int64 | int) -> tuple[Ints, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self._actions:
            raise ValueError(f"{action} is not an action of this environment.")
        spot = self.spot_of(int(action))
        spots, leads = self.choices()
        leads = leads[spots == spot]
        self._elapsed += 1
        reward, terminated, success = self.rewards.blocked, True, False
        if len(leads) and self.action_to(spot) == action:
            self.state, self.cell = int(leads[0]), spot
            self._arrivals.setdefault(self.state, spot)
            if self.rules.is_goal(self._states[self.state]):
                reward, success = self.rewards.goal, True
            elif len(self.choices().spots):
                reward, terminated = self.rewards.step, False
        truncated = not terminated and self._elapsed >= self.horizon
        info = {"action_mask": self.action_masks(), "is_success": success}
        return self._observe(), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        # The spare last place is what a ray that lands on no spot (-1) reads.
        mask = np.zeros(self._actions + 1, np.bool_)
        jumps, ends = mask[len(RAYS) :], self.hexmap.rays[self.cell]
        jumps[self.choices().spots] = True
        mask[: len(RAYS)] = jumps[ends]
        jumps[ends] = False
        return mask[:-1]

    def action_to(self, spot: int) -> int:
        ray = self.hexmap.ray(self.cell, spot)
        return len(RAYS) + spot if ray is None else ray

    def spot_of(self, action: int) -> int:
        """Where an action lands: a spot, or -1 off the map."""
        if action >= len(RAYS):
            return action - len(RAYS)
        return int(self.hexmap.rays[self.cell, action])

    def choices(self) -> Choices:
        """What may be done here, and where each move leads. Nothing, once the job is done."""
        if self.state not in self._choices:
            state = self._states[self.state]
            moves = () if self.rules.is_goal(state) else self.rules.moves(state)
            self._choices[self.state] = Choices(
                np.array([spot for spot, _ in moves], np.int64),
                np.array([self._number(after) for _, after in moves], np.int64),
            )
        return self._choices[self.state]

    @property
    def sighted(self) -> int:
        """How many states have a number."""
        return len(self._states)

    def view(self, state: int) -> View:
        return self.rules.view(self._states[state])

    def describe(self, state: int) -> tuple[int, int]:
        """A state's screen and progress."""
        return self._screens[self.view(state).screen], self.rules.progress(self._states[state])

    def _number(self, state: Hashable) -> int:
        number = self._numbers.setdefault(state, len(self._states))
        if number == len(self._states):
            self._states.append(state)
        return number

    def _observe(self) -> Ints:
        return np.array([self.cell, self.state, *self.describe(self.state)], np.int64)
