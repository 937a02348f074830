"""What a dispatcher knows about a process: who can do what, and how long it takes them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.logs import LoggedTask
from rpa_agent.model.files import Data

PRIOR_SAMPLES = 2.0
"""How many samples the activity's figures count for in a resource's own."""
BIN_STARTS = 2.0 ** (np.arange(-48, 72) / 4)
"""In minutes: four bins to each doubling, from 15 ms to 5 months."""


class Timing(Data):
    """A sample of durations, in minutes."""

    samples: int = Field(ge=1)
    mean: float = Field(ge=0, allow_inf_nan=False)
    median: float = Field(ge=0, allow_inf_nan=False)
    std: float = Field(ge=0, allow_inf_nan=False)
    histogram: dict[Annotated[int, Field(ge=0, lt=len(BIN_STARTS))], PositiveInt] = Field(
        min_length=1
    )

    @classmethod
    def of(cls, minutes: Sequence[float]) -> Self:
        # Rounding lets resources with one fixed duration tie exactly.
        mean, median, std = (round(float(f(minutes)), 9) for f in (np.mean, np.median, np.std))
        histogram = Counter(_bin(np.sort(minutes)).tolist())
        return cls(samples=len(minutes), mean=mean, median=median, std=std, histogram=histogram)

    def figures(self) -> Floats:
        """Mean, median and std; then the share of tasks that reach each bin; then their minutes."""
        share = np.zeros(len(BIN_STARTS))
        share[list(self.histogram)] = list(self.histogram.values())
        share /= share.sum()
        minutes = share * BIN_STARTS
        minutes *= self.mean / minutes.sum()
        tails = (np.cumsum(column[::-1])[::-1] for column in (share, minutes))
        return np.concatenate([[self.mean, self.median, self.std], *tails])


class Activity(Data):
    everyone: Timing
    resources: dict[str, Timing] = Field(min_length=1)
    """Those capable of it."""


class Experience(Data):
    """The durations in the training cases, summed up."""

    overall: Timing
    activities: dict[str, Activity] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_durations(self) -> Self:
        if not self.overall.mean:
            raise ValueError("no task has a duration")
        return self

    @classmethod
    def of(cls, tasks: Collection[LoggedTask], *, min_samples: int = 1) -> Self:
        activities = {}
        for name, samples in sorted(minutes_by_activity(tasks).items()):
            enough = [resource for resource in samples if len(samples[resource]) >= min_samples]
            activities[name] = Activity(
                everyone=Timing.of(pooled(samples)),
                resources={who: Timing.of(samples[who]) for who in sorted(enough or samples)},
            )
        return cls(overall=Timing.of([task.minutes for task in tasks]), activities=activities)

    def staff(self) -> dict[str, list[str]]:
        """Each resource's activities."""
        staff = defaultdict(list)
        for name, activity in self.activities.items():
            for resource in activity.resources:
                staff[resource].append(name)
        return dict(sorted(staff.items()))


def minutes_by_activity(tasks: Iterable[LoggedTask]) -> dict[str, dict[str, list[float]]]:
    """Durations by activity, then by resource."""
    samples: dict[str, dict[str, list[float]]] = {}
    for task in tasks:
        samples.setdefault(task.activity, {}).setdefault(task.resource, []).append(task.minutes)
    return samples


def pooled(samples: Mapping[str, list[float]]) -> list[float]:
    return [minutes for own in samples.values() for minutes in own]


class Profile:
    """Experience as arrays of activities by resources.

    `staff` says who may do what, if not those who did it before. A resource's figures are shrunk
    toward its activity's, so two lucky samples do not look fast and a newcomer looks average.
    """

    def __init__(
        self,
        experience: Experience,
        staff: Mapping[str, Collection[str]] | None = None,
        *,
        prior_samples: float = PRIOR_SAMPLES,
    ) -> None:
        staff = staff or experience.staff()
        self.resources = list(staff)
        self.activities = sorted({name for names in staff.values() for name in names})
        self.unit = experience.overall.mean
        """The mean task's minutes. Observations count in it, so they suit any time scale."""

        self.capable = np.array([[a in names for names in staff.values()] for a in self.activities])
        counts = []
        # Most resources share their activity's estimate, so each pair points into a list.
        estimates: list[Floats] = []
        self._estimate = np.empty(self.capable.shape, dtype=np.intp)
        for row, name in enumerate(self.activities):
            known = experience.activities.get(name)
            usual = (known.everyone if known else experience.overall).figures()
            counts.append(known.everyone.samples if known else 1)
            self._estimate[row] = len(estimates)
            estimates.append(usual)
            for column, resource in enumerate(self.resources):
                if known and (own := known.resources.get(resource)):
                    trust = own.samples / (own.samples + prior_samples)
                    self._estimate[row, column] = len(estimates)
                    estimates.append(usual + trust * (own.figures() - usual))
        figures = np.round(estimates, 9)
        self.mean, self.median, self.std = (figures[self._estimate, index] for index in range(3))
        survivors, their_minutes = np.split(figures[:, 3:], 2, axis=1)
        self._total = their_minutes / np.maximum(survivors, 1e-12)
        self.frequency = np.array(counts) / sum(counts)
        """Each activity's share of all tasks."""

    def time_left(self, doing: Integers, elapsed: Floats) -> Floats:
        """For runs by resources: the mean of the known durations above `elapsed`, less `elapsed`.

        `doing` is the activity in progress, or -1. A task that is long overdue has probably been
        left for the night, and this says so where "mean less elapsed" would say zero.
        """
        left = np.zeros_like(elapsed)
        busy = np.nonzero(doing >= 0)
        total = self._total[self._estimate[doing[busy], busy[1]], _bin(elapsed[busy])]
        left[busy] = np.maximum(total - elapsed[busy], 0)
        return left


def _bin(minutes: Floats) -> Integers:
    bins: Integers = np.searchsorted(BIN_STARTS[1:], minutes, side="right")
    return bins
