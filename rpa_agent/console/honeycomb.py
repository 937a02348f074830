"""A site map as the console shows it, worked out once for each version of its file."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from rpa_agent.hexmap.gosper import to_plane
from rpa_agent.hexmap.layout import HexMap
from rpa_agent.hexmap.lod import Code
from rpa_agent.hexmap.regions import merged_regions, voronoi_cells
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element, Samples, SiteMap
from rpa_agent.model.text import fold
from rpa_agent.model.workspace import Workspace
from rpa_agent.planning.forms import Form, forms_of
from rpa_agent.planning.starter import Starter, starter_for


def kind_of(element: Element) -> str:
    if element.control:
        return "field"
    return {"write": "write", "goto": "link"}.get(element.effect, "other")


class Honeycomb:
    def __init__(self, site: SiteMap, recorded: datetime) -> None:
        self.site, self.recorded = site, recorded
        self.graph = SiteGraph(site)
        self._starters: dict[int, Starter] = {}

    @staticmethod
    def named(workspace: Workspace, name: str) -> Honeycomb:
        file = workspace.map_file(name)
        return _load(workspace, name, file.stat().st_mtime_ns if file.exists() else 0)

    @cached_property
    def forms(self) -> list[Form]:
        return forms_of(self.graph)

    def starter(self, workspace: Workspace, form: Form) -> Starter:
        if form.number not in self._starters:
            samples = Samples.named(workspace, self.site.name)
            self._starters[form.number] = starter_for(self.graph, samples, form)
        return self._starters[form.number]

    @cached_property
    def hexmap(self) -> HexMap:
        return HexMap(self.graph)

    @cached_property
    def _words(self) -> list[str]:
        return [
            fold(" ".join((e.label, *e.aliases, e.control or e.role, screen.name)))
            for screen, e in self.graph.spots
        ]

    def search(self, query: str) -> list[int]:
        """The spots that have each word in their name, kind or screen. Exact names come first."""
        whole = fold(query)
        words = whole.split()
        found = [n for n, text in enumerate(self._words) if all(word in text for word in words)]
        names = {n: fold(self.graph.spots[n].element.label) for n in found}
        return sorted(found, key=lambda n: (names[n] != whole, whole not in names[n]))

    @cached_property
    def drawing(self) -> dict[str, Any]:
        """What static/map.js draws. Neighbouring cells are one unit apart, and y points down."""
        hexmap, hierarchy = self.hexmap, self.hexmap.hierarchy
        shapes = merged_regions(hexmap, voronoi_cells(hexmap.cells) * (1, -1), depth=3)
        modules: list[Code] = sorted(code for code in shapes if len(code) == 1)
        screens = {hierarchy.view_code(View(screen.id)): screen for screen in self.site.screens}
        elements = [element for _, element in self.graph.spots]

        def region(code: Code) -> dict[str, Any]:
            centre, edge = shapely.get_coordinates(
                shapely.maximum_inscribed_circle([shapes[code]], 0.2)
            )
            return {
                "name": hierarchy.regions[code].name,
                "outline": _outline(shapes[code]),
                "box": np.round(shapes[code].bounds, 2).tolist(),
                "centre": centre.round(2).tolist(),
                "room": round(float(np.hypot(*(edge - centre))), 2),
                # Steps of the golden angle keep neighbouring families apart.
                "hue": round(62 + 137.5 * modules.index(code[:1])) % 360,
            }

        return {
            "cells": (to_plane(hexmap.cells) * (1, -1)).round(2).tolist(),
            "names": [*(element.label for element in elements), "Start"],
            "kinds": [*map(kind_of, elements), "other"],
            "modules": [region(code) for code in modules],
            "screens": [
                region(code) | {"id": screen.id, "level": hierarchy.screen_levels[screen.id]}
                for code, screen in screens.items()
                if code in shapes
            ],
            "containers": "".join(_outline(s) for code, s in shapes.items() if len(code) == 3),
        }

    @cached_property
    def drawing_json(self) -> str:
        return json.dumps(self.drawing, separators=(",", ":"))


@lru_cache(maxsize=32)
def _load(workspace: Workspace, name: str, changed_ns: int) -> Honeycomb:
    return Honeycomb(SiteMap.named(workspace, name), datetime.fromtimestamp(changed_ns / 1e9, UTC))


def site_names(root: Path) -> list[str]:
    return sorted(file.parent.name for file in root.glob("sites/*/map.json"))


def _outline(shape: BaseGeometry) -> str:
    """As an SVG path."""
    rings = shapely.get_rings(shapely.get_parts(shape))
    corners = (shapely.get_coordinates(ring)[:-1].tolist() for ring in rings)
    return "".join(f"M{' '.join(f'{x:.2f},{y:.2f}' for x, y in ring)}Z" for ring in corners)
