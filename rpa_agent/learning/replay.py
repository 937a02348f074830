"""Replay in bands of the Jaccard coefficient."""

from __future__ import annotations

import numpy as np

from rpa_agent.hexmap.gosper import Floats, Ints

BAND_TOPS = (0.0, 0.2, 0.4, 0.6, 0.8)
"""The bands are [-1, 0], (0, .2], (.2, .4], (.4, .6], (.6, .8] and (.8, 1]."""
BAND_SHARES = np.array([1, 3, 2.5, 1.5, 1, 1])
RANK_EXPONENT = 0.7


def band_of(priorities: Floats) -> Ints:
    return np.searchsorted(BAND_TOPS, priorities)


def band_chances(bands: Ints, weights: Floats) -> Floats:
    """Each sample's chance: its band's share of the non-empty bands, split by weight."""
    totals = np.bincount(bands, weights, minlength=len(BAND_SHARES))
    chances: Floats = BAND_SHARES[bands] * weights / totals[bands]
    return chances / float(chances.sum())


def rank_weights(errors: Floats) -> Floats:
    """Rank-based prioritisation: the larger the error, the greater the weight."""
    weights = np.empty(len(errors))
    weights[np.argsort(-errors)] = np.arange(1, len(errors) + 1) ** -RANK_EXPONENT
    return weights


def draw(
    bands: Ints, weights: Floats, *, batches: int, size: int, rng: np.random.Generator
) -> Ints:
    """Rows of sample numbers. Each row holds every band in its share, to the nearest sample."""
    order = np.argsort(bands, kind="stable")
    bounds = np.cumsum(band_chances(bands, weights)[order])
    points = (np.arange(size) + rng.random((batches, size))) / size
    return order[np.searchsorted(bounds[:-1], points, side="right")]
