"""An event log split by time and made ready to simulate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rpa_agent.dispatch.durations import Durations, durations_of
from rpa_agent.dispatch.logs import EventLog, LoggedTask
from rpa_agent.dispatch.profile import Experience, Profile
from rpa_agent.model.errors import InputError

TRAINING_SHARE = 0.8
MIN_CASES = 10
MAX_RESOURCES = 1000
MAX_ACTIVITIES = 500


class Cases:
    """Tasks in one list, case after case, with activities and resources as a profile's numbers.

    Tasks of an activity that the profile lacks are dropped.
    """

    def __init__(self, cases: Sequence[Sequence[LoggedTask]], profile: Profile) -> None:
        activities = {name: index for index, name in enumerate(profile.activities)}
        resources = {name: index for index, name in enumerate(profile.resources)}
        rows = [
            (number, activities[task.activity], resources.get(task.resource, -1))
            for number, case in enumerate(cases)
            for task in case
            if task.activity in activities
        ]
        case, self.activity, self.logged = np.array(rows, dtype=np.intp).reshape(-1, 3).T
        self.first = np.flatnonzero(np.diff(case, prepend=-1))
        """Where each case starts in the list."""
        self.arrival = np.array(
            [(cases[n][0].start - cases[0][0].start).total_seconds() / 60 for n in case[self.first]]
        )
        self.tasks = len(rows)
        self.dropped = sum(map(len, cases)) - len(rows)

    def lower_bound(self, durations: Durations) -> float:
        """Mean minutes a case, if no task waited and each took its fastest resource's mean."""
        fastest = [min(np.mean(minutes or [0]) for minutes in row.values()) for row in durations]
        return float(np.array(fastest)[self.activity].sum() / len(self.first))


class Scenario:
    """The first 80% of cases give all that is known. Their last fifth picks the checkpoint."""

    def __init__(self, log: EventLog, *, min_samples: int = 1, fitted: bool = False) -> None:
        self.source, self.min_samples, self.fitted = log.source, min_samples, fitted
        cases = log.cases()
        if len(cases) < MIN_CASES:
            raise InputError(
                f"{log.source}: {len(cases)} cases are too few to split into training and test "
                f"cases. Use a log of at least {MIN_CASES}."
            )
        for what, limit in (("resource", MAX_RESOURCES), ("activity", MAX_ACTIVITIES)):
            if (count := len({getattr(task, what) for task in log.tasks})) > limit:
                raise InputError(
                    f"{log.source}: {count:,} different {what} names, and the limit is {limit:,}. "
                    f"Check that the right column was read (--{what}-column)."
                )
        cut = int(len(cases) * TRAINING_SHARE)
        self._training, self._test = cases[:cut], cases[cut:]
        known = [task for case in self._training for task in case]
        if sum(task.minutes for task in known) < 1e-6 * len(known):
            raise InputError(f"{log.source}: no task in the first 80% of cases has a duration.")

        self.experience = Experience.of(known, min_samples=min_samples)
        self.profile = Profile(self.experience)
        self.durations = durations_of(known, self.profile, fitted=fitted)
        cut = int(cut * TRAINING_SHARE)
        self.practice = Cases(self._training[:cut], self.profile)
        self.validation = Cases(self._training[cut:], self.profile)

    @cached_property
    def test(self) -> Cases:
        cases = Cases(self._test, self.profile)
        if not cases.tasks:
            raise InputError(
                f"{self.source}: the last 20% of cases share no activity with the first 80%, so "
                "there is nothing to test on."
            )
        return cases

    @cached_property
    def test_period_durations(self) -> Durations:
        """For judging only: no policy may know these."""
        tasks = (task for case in self._test for task in case)
        return durations_of(tasks, self.profile, fitted=False)
