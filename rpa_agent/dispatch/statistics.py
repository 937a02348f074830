"""Summaries and tests of simulated times, given as seeds by cases."""

from __future__ import annotations

from typing import TypedDict

import numpy as np
from scipy import stats

from rpa_agent.dispatch.arrays import Floats


class Summary(TypedDict):
    """Over all cases of all seeds. The standard error is the mean's, over seeds."""

    mean: float
    median: float
    std: float
    p95: float
    max: float
    standard_error: float


class Normality(TypedDict):
    statistic: float
    p: float


class Comparison(TypedDict):
    """Negative numbers mean faster than the rival."""

    difference: float
    interval: tuple[float, float]
    """The 95% confidence interval of the difference, paired by seed."""
    mann_whitney_u: float
    p: float
    effect_size: float
    """Rank-biserial: P(slower than the rival) - P(faster)."""


def summary(times: Floats) -> Summary:
    return Summary(
        mean=float(times.mean()),
        median=float(np.median(times)),
        std=float(times.std(ddof=1)),
        p95=float(np.percentile(times, 95)),
        max=float(times.max()),
        standard_error=standard_error(times.mean(axis=1)),
    )


def standard_error(sample: Floats) -> float:
    return float(sample.std(ddof=1) / len(sample) ** 0.5)


def normality(times: Floats) -> Normality | None:
    """Kolmogorov-Smirnov, against the normal of the same mean and spread. None without spread."""
    cases = _one_per_case(times)
    if not np.ptp(cases):
        return None
    result = stats.ks_1samp((cases - cases.mean()) / cases.std(ddof=1), stats.norm.cdf)
    return Normality(statistic=float(result.statistic), p=float(result.pvalue))


def compare(times: Floats, rival: Floats) -> Comparison:
    differences = (times - rival).mean(axis=1)
    mean = float(differences.mean())
    margin = float(stats.t.ppf(0.975, len(differences) - 1)) * standard_error(differences)
    ours, theirs = _one_per_case(times), _one_per_case(rival)
    ranks = stats.mannwhitneyu(ours, theirs)
    return Comparison(
        difference=mean,
        interval=(mean - margin, mean + margin),
        mann_whitney_u=float(ranks.statistic),
        # SciPy gives NaN when all values are equal.
        p=float(np.nan_to_num(ranks.pvalue, nan=1.0)),
        effect_size=float(2 * ranks.statistic / (len(ours) * len(theirs)) - 1),
    )


def _one_per_case(times: Floats) -> Floats:
    """Counting each seed's copy of a case as a sample would let more seeds buy any p-value."""
    means: Floats = times.mean(axis=0).round(9)
    return means
