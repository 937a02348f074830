"""The elements, laid along a Gosper curve in hierarchy order so that siblings clump."""

from __future__ import annotations

import numpy as np

from rpa_agent.hexmap.gosper import DIRECTIONS, Ints, gosper
from rpa_agent.hexmap.lod import Hierarchy
from rpa_agent.model.graph import SiteGraph

REACH = 3
RAYS = tuple((q * length, r * length) for q, r in DIRECTIONS for length in range(1, REACH + 1))
"""The offsets of the 18 straight moves: 6 directions by 3 lengths."""


class HexMap:
    """A cell per spot, under the spot's own number, and one more on which the agent starts."""

    def __init__(self, graph: SiteGraph) -> None:
        self.hierarchy = Hierarchy(graph)
        self.start = len(graph.spots)
        self.codes = [*self.hierarchy.codes, self.hierarchy.view_code(graph.entry)]
        order = sorted(range(len(self.codes)), key=lambda n: (self.codes[n], n != self.start))
        self.cells: Ints = np.empty((len(order), 2), np.int64)
        self.cells[order] = gosper(len(order))
        corner = self.cells.min(axis=0) - REACH
        grid = np.full(self.cells.max(axis=0) - corner + REACH + 1, -1)
        grid[*(self.cells - corner).T] = np.arange(len(order))
        grid[*(self.cells[self.start] - corner)] = -1
        ends = self.cells[:, None] - corner + np.array(RAYS)
        self.rays: Ints = grid[ends[..., 0], ends[..., 1]]
        """For each cell and straight move: the spot that it lands on, or -1."""

    def ray(self, cell: int, spot: int) -> int | None:
        """The straight move from a cell to a spot. None if only a jump gets there."""
        ends: list[int] = self.rays[cell].tolist()
        return ends.index(spot) if spot in ends else None
