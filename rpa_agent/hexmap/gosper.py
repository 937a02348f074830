"""The Gosper curve on a hexagonal lattice, in axial coordinates."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

DIRECTIONS = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))
"""Anticlockwise from east."""

_REWRITE = str.maketrans({"A": "A-B--B+A++AA+B-", "B": "+A-BB--B-A++A+B"})


def gosper(count: int) -> Ints:
    """The curve's first `count` nodes. Each is a neighbour of the last, and none repeats."""
    program, nodes = "A", 1
    while nodes < count:
        program, nodes = program.translate(_REWRITE), nodes * 7
    symbols = np.array(list(program))
    headings = np.cumsum((symbols == "+").astype(np.int64) - (symbols == "-")) % 6
    steps = np.array(DIRECTIONS)[headings[(symbols == "A") | (symbols == "B")]]
    return np.vstack([np.zeros((1, 2), np.int64), np.cumsum(steps, axis=0)])[:count]


def to_plane(axial: Ints) -> Floats:
    """Cartesian centres, with neighbours one unit apart."""
    return np.asarray(axial @ [[1.0, 0.0], [0.5, np.sqrt(3) / 2]], np.float64)
