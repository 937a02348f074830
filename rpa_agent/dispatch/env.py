"""The simulator as a PettingZoo parallel environment."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from rpa_agent.dispatch.arrays import Floats
from rpa_agent.dispatch.observation import FEATURES, STATE_SIZE, Observer
from rpa_agent.dispatch.policy import Actions, volunteering
from rpa_agent.dispatch.scenario import Cases, Scenario
from rpa_agent.dispatch.simulator import Simulator

Infos = dict[str, dict[str, Any]]


class DispatchEnv(ParallelEnv[str, Floats, Any]):
    """Resources are the agents, and each step assigns one task of `cases`.

    An agent observes `FEATURES`. It bids any number, lowest wins, or it volunteers with 1 and
    declines with 0. All get the same reward: minus the minutes from assignment to the task's end.
    """

    def __init__(
        self, scenario: Scenario, *, actions: Actions = "bid", cases: Cases | None = None
    ) -> None:
        self.metadata = {"name": "dispatch_v0", "render_modes": []}
        self.render_mode = None
        self.possible_agents = list(scenario.profile.resources)
        self.agents: list[str] = []
        self.observation_spaces = {name: _numbers(len(FEATURES)) for name in self.possible_agents}
        self.action_spaces = {
            name: _numbers(1) if actions == "bid" else spaces.Discrete(2)
            for name in self.possible_agents
        }
        self.state_space = _numbers(STATE_SIZE)
        self._scenario, self._cases, self._actions = scenario, cases or scenario.practice, actions
        self._observer = Observer(scenario.profile)
        self._rng = np.random.default_rng()
        self.simulator: Simulator
        """The episode so far, from `reset` on."""

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], Infos]:
        if seed is None:
            seed = int(self._rng.integers(2**63))
        self._rng = np.random.default_rng([seed, 1])
        scenario = self._scenario
        self.simulator = Simulator(self._cases, scenario.durations, scenario.profile, [seed])
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        names = self.agents
        if not names:
            raise RuntimeError("No episode is in progress. Call reset().")
        bids: Floats = np.array([[np.asarray(actions[name]).item() for name in names]], dtype=float)
        if np.isnan(bids).any():
            raise ValueError("An action is NaN.")
        winner, reward = self.simulator.step(
            bids if self._actions == "bid" else volunteering(bids == 1)
        )
        if self.simulator.done:
            self.agents = []
        return (
            self._observations(),
            dict.fromkeys(names, float(reward[0])),
            dict.fromkeys(names, self.simulator.done),
            dict.fromkeys(names, False),
            {name: {"won": name == names[winner[0]]} for name in names},
        )

    def state(self) -> Floats:
        simulator = self.simulator
        states = self._observer.state(simulator.situation(), simulator.steps / simulator.length)
        return states.reshape(STATE_SIZE)

    def _observations(self) -> dict[str, Floats]:
        seen = self._observer.observe(self.simulator.situation())[0]
        return dict(zip(self.possible_agents, seen, strict=True))


def _numbers(count: int) -> spaces.Space[Any]:
    return spaces.Box(-np.inf, np.inf, (count,), np.float32)
