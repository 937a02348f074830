"""Choose a resource for one task, from the state of real queues."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rpa_agent.dispatch.observation import Situation
from rpa_agent.dispatch.policy import Policy, award, earliest_finish
from rpa_agent.dispatch.profile import Experience, Profile
from rpa_agent.model.errors import InputError


class Load(NamedTuple):
    """One resource now. It may be one that the experience has never seen."""

    activities: Collection[str]
    """What it may do."""
    queue: Sequence[str] = ()
    """The activities of its unfinished tasks, starting with the one in progress."""
    elapsed: float = 0.0
    """Minutes since that one started."""


class Chooser:
    """Applies a rule outside the simulator, on the observations that the simulator would give."""

    def __init__(
        self,
        experience: Experience,
        rule: Callable[[Profile], Policy] = earliest_finish,
        *,
        seed: int | None = None,
    ) -> None:
        self._experience, self._rule = experience, rule
        self._rng = np.random.default_rng(seed)
        self._latest: tuple[object, Policy] | None = None

    def choose(self, activity: str, loads: Mapping[str, Load]) -> str:
        """The name of the resource that gets a task of `activity`."""
        if not any(activity in load.activities for load in loads.values()):
            raise InputError(f'No resource may do "{activity}".')
        policy = self._policy(loads)
        profile = policy.profile
        number = {name: index for index, name in enumerate(profile.activities)}
        ordered = [loads[name] for name in profile.resources]
        queues = [[number[name] for name in load.queue] for load in ordered]
        doing = np.array([[queue[0] if queue else -1 for queue in queues]])
        elapsed = np.array([[max(load.elapsed, 0.0) if load.queue else 0.0 for load in ordered]])
        now = Situation(
            activity=np.array([number[activity]]),
            queue=np.array([[len(queue) for queue in queues]], dtype=float),
            waiting=np.array([[profile.mean[q[1:], who].sum() for who, q in enumerate(queues)]]),
            elapsed=elapsed,
            time_left=profile.time_left(doing, elapsed),
        )
        allowed = np.array([[activity in load.activities for load in ordered]])
        return profile.resources[int(award(policy.bids(now), allowed, self._rng.random(1))[0])]

    def _policy(self, loads: Mapping[str, Load]) -> Policy:
        """Made again only when the staff changes."""
        staff = {name: {*load.activities, *load.queue} for name, load in loads.items()}
        if self._latest is None or self._latest[0] != staff:
            self._latest = staff, self._rule(Profile(self._experience, staff))
        return self._latest[1]
