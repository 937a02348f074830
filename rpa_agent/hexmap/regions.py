"""The honeycomb: Voronoi cells of the curve's nodes, merged into their ancestors' regions."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import shapely
from scipy.spatial import Voronoi
from shapely.geometry.base import BaseGeometry

from rpa_agent.hexmap.gosper import DIRECTIONS, Floats, Ints, to_plane
from rpa_agent.hexmap.layout import HexMap
from rpa_agent.hexmap.lod import Code


def voronoi_cells(nodes: Ints) -> Floats:
    """Each node's six corners, anticlockwise."""
    taken = set(map(tuple, nodes.tolist()))
    # A ring of empty nodes closes the outer cells, which would otherwise be unbounded.
    ring = {(q + dq, r + dr) for q, r in taken for dq, dr in DIRECTIONS} - taken
    points = to_plane(np.vstack([nodes, sorted(ring)]))
    diagram = Voronoi(points)
    corners = diagram.vertices[[diagram.regions[n] for n in diagram.point_region[: len(nodes)]]]
    offsets = corners - points[: len(nodes), None]
    order = np.argsort(np.arctan2(offsets[..., 1], offsets[..., 0]), axis=1)
    return np.take_along_axis(corners, order[..., None], axis=1)


def merged_regions(hexmap: HexMap, cells: Floats, *, depth: int) -> dict[Code, BaseGeometry]:
    """The shape of each region whose code is at most `depth` long, merged from the bottom up."""
    parts: dict[Code, list[BaseGeometry]] = defaultdict(list)
    for code, cell in zip(hexmap.codes, np.asarray(shapely.polygons(cells)), strict=True):
        parts[code[:depth]].append(cell)
    shapes: dict[Code, BaseGeometry] = {}
    for length in range(depth, 0, -1):
        for code in [code for code in parts if len(code) == length]:
            shapes[code] = shapely.coverage_union_all(parts[code])
            parts[code[:-1]].append(shapes[code])
    return shapes
