"""What an agent sees, and what a central critic sees. Nothing here needs the simulator."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.profile import Profile

FEATURES = (
    "capable",
    "own mean",
    "own median",
    "own standard deviation",
    "the activity's fastest mean",
    "the activity's typical mean",
    "scarcity of the activity's resources",
    "demand for the agent's other activities",
    "queue length",
    "time left",
    "time elapsed",
    "backlog",
    "expected finish",
)
OF_THE_TASK = [index for index, name in enumerate(FEATURES) if "the activity's" in name]
CAPABLE, FINISH = FEATURES.index("capable"), FEATURES.index("expected finish")
FIXED_FEATURES = FEATURES.index("queue length")
STATE_SIZE = 14
INSTANT = 0.01
"""In mean tasks: added before a logarithm, since some activities take no time."""


@dataclass(frozen=True)
class Situation:
    """A task to assign in each of several runs. Tables are runs by resources, times in minutes.

    All work is as expected: a task's real duration is unknown until it ends.
    """

    activity: Integers
    queue: Floats
    """Unfinished tasks, including the one in progress."""
    waiting: Floats
    """The sum of the means of those not started."""
    elapsed: Floats
    """How long the one in progress has run."""
    time_left: Floats
    """As `Profile.time_left` gives it."""
    logged: Integers | None = None
    """Who did the task in the log. Only the ground truth baseline may look."""

    @cached_property
    def backlog(self) -> Floats:
        return self.waiting + self.time_left


class Observer:
    """Features name no resource and no activity, so one network serves any number of either."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        capable, mean = profile.capable, profile.mean
        count = capable.sum(axis=1, keepdims=True)
        speed = capable / (mean + INSTANT * profile.unit)
        share = profile.frequency[:, None] * speed / speed.sum(axis=1, keepdims=True)
        self._demand = share.sum(axis=0)
        columns = np.broadcast_arrays(
            capable,
            self._scaled(mean),
            self._scaled(profile.median),
            self._scaled(profile.std),
            self._scaled(np.where(capable, mean, np.inf).min(axis=1, keepdims=True)),
            self._scaled((mean * capable).sum(axis=1, keepdims=True) / count),
            1 / count,
            2 * np.sqrt(np.maximum(self._demand - share, 0)),
        )
        self._fixed = np.zeros((*mean.shape, len(FEATURES)), dtype=np.float32)
        self._fixed[..., :FIXED_FEATURES] = np.stack(columns, axis=-1)

    def observe(self, now: Situation) -> Floats:
        """Runs by resources by `FEATURES`. No agent's row depends on another's queue."""
        seen: Floats = self._fixed[now.activity]
        columns = (
            np.log1p(now.queue),
            self._gently(now.time_left),
            self._gently(now.elapsed),
            self._gently(now.backlog),
            self._scaled(now.backlog + self.profile.mean[now.activity]),
        )
        for index, column in enumerate(columns, FIXED_FEATURES):
            seen[..., index] = column
        return seen

    def state(self, now: Situation, progress: float) -> Floats:
        """Runs by `STATE_SIZE`: the task, and the load on all resources together."""
        capable = self.profile.capable[now.activity]
        finish = now.backlog + self.profile.mean[now.activity]
        columns = (
            np.full(len(finish), progress),
            self._scaled(np.where(capable, finish, np.inf).min(axis=1)),
            self._scaled((finish * capable).sum(axis=1) / capable.sum(axis=1)),
            np.log1p(now.queue.sum(axis=1)),
            np.log1p(now.queue @ self._demand),
            (now.queue > 0) @ self._demand,
            self._gently(now.backlog.mean(axis=1)),
            self._gently(now.backlog.max(axis=1)),
            self._gently(now.backlog @ self._demand),
            self._gently(now.backlog) @ self._demand,
            self._gently(now.elapsed) @ self._demand,
            *self._fixed[now.activity, 0][:, OF_THE_TASK].T,
        )
        return np.stack(columns, axis=1, dtype=np.float32)

    def _scaled(self, minutes: Floats) -> Floats:
        scaled: Floats = np.log(minutes / self.profile.unit + INSTANT)
        return scaled

    def _gently(self, minutes: Floats) -> Floats:
        scaled: Floats = np.log1p(minutes / self.profile.unit)
        return scaled
