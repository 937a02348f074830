"""How long simulated tasks take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from rpa_agent.dispatch.arrays import Floats
from rpa_agent.dispatch.logs import LoggedTask
from rpa_agent.dispatch.profile import Profile, minutes_by_activity, pooled

QUANTILES = (np.arange(500) + 0.5) / 500

Durations = list[dict[int, list[float]]]
"""By activity, then by capable resource: equally likely minutes, in rising order.

A task's one random number picks the same rank whoever does it, which pairs runs across policies.
"""


def durations_of(tasks: Iterable[LoggedTask], profile: Profile, *, fitted: bool) -> Durations:
    """A resource that did none of an activity in `tasks` gets the durations of all who did."""
    samples = minutes_by_activity(tasks)

    def table(minutes: list[float]) -> list[float]:
        return sorted(best_fit(minutes)[1].tolist() if fitted else minutes)

    durations = []
    for activity, capable in zip(profile.activities, profile.capable, strict=True):
        own = samples.get(activity, {})
        anyone = table(pooled(own)) if own else []
        names = {index: profile.resources[index] for index in np.flatnonzero(capable).tolist()}
        durations.append({i: table(own[n]) if n in own else anyone for i, n in names.items()})
    return durations


def best_fit(minutes: Sequence[float]) -> tuple[str, Floats]:
    """The name and quantiles of the distribution nearest to a sample by Wasserstein distance."""
    from scipy import special, stats  # slow to import, and resampling does without

    sample = np.asarray(minutes)
    mean, std = sample.mean(), sample.std()
    fits = {"fixed": np.full(len(QUANTILES), mean)}
    if std > 1e-9 * mean:
        normal = special.ndtri(QUANTILES)
        logs = np.log(sample[sample > 0])
        fits |= {
            "exponential": -mean * np.log1p(-QUANTILES),
            "normal": np.maximum(mean + std * normal, 0),
            "uniform": sample.min() + np.ptp(sample) * QUANTILES,
            "lognormal": np.exp(logs.mean() + logs.std() * normal),
            "gamma": special.gammaincinv((mean / std) ** 2, QUANTILES) * std**2 / mean,
        }
    return min(fits.items(), key=lambda fit: stats.wasserstein_distance(sample, fit[1]))
