"""The hex map as a picture, with a path on it."""

from __future__ import annotations

import colorsys
import io
import textwrap
import warnings
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import matplotlib
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from shapely.geometry.base import BaseGeometry

from rpa_agent.hexmap.gosper import Floats, to_plane
from rpa_agent.hexmap.layout import HexMap
from rpa_agent.hexmap.lod import Code
from rpa_agent.hexmap.regions import merged_regions, voronoi_cells
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing
from rpa_agent.model.graph import SiteGraph

MAP, KEY, MARGIN = 720.0, 290.0, 24.0
"""Widths in points, which are also the figure's own coordinates."""
INK, MOVE, JUMP = "#1b1f27", "#1b1f27", "#c1121f"
BADGE = 8.5
SMALLEST_DRAWN_CELL = 8.0

Colour = tuple[float, float, float]


def draw_map(
    graph: SiteGraph, files: Sequence[Path], *, path: Sequence[int] = (), title: str = ""
) -> None:
    """Write the picture to each file, as SVG or PNG by its suffix. `path` lists spots."""
    figure = Figure(figsize=((MAP + KEY) / 72, (MAP + 2 * MARGIN) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, MAP + KEY), ylim=(0, MAP + 2 * MARGIN))
    axes.set_axis_off()
    picture = _Picture(axes, HexMap(graph))
    picture.draw_regions()
    picture.draw_path(path)
    picture.name_regions()
    picture.draw_key(path)
    picture.write(MARGIN, MAP + MARGIN, _short(title or graph.site.name, 90), 15, bold=True)
    save_figure(figure, files)


def save_figure(figure: Figure, files: Sequence[Path]) -> None:
    for file in files:
        kind = file.suffix.lower().lstrip(".")
        if kind not in ("svg", "png"):
            raise InputError(f"{file}: a picture's name must end in .svg or .png.")
        data = io.BytesIO()
        # With no date and a fixed salt, the same picture is the same file.
        with (
            matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rpa-agent"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            undated = {"Date": None} if kind == "svg" else {}
            figure.savefig(data, format=kind, dpi=110, metadata=undated)
        with replacing(file) as draft:
            draft.write_bytes(data.getvalue())


class _Picture:
    def __init__(self, axes: Axes, hexmap: HexMap) -> None:
        self.axes, self.hexmap, self.hierarchy = axes, hexmap, hexmap.hierarchy
        cells = voronoi_cells(hexmap.cells)
        low, high = cells.min(axis=(0, 1)), cells.max(axis=(0, 1))
        self.pitch = min((MAP - 2 * MARGIN) / float(max(high - low)), 70.0)
        shift = MAP / 2 - (low + high) / 2 * self.pitch
        self.cells = cells * self.pitch + shift
        self.centres = to_plane(hexmap.cells) * self.pitch + shift
        self.fine = self.pitch >= SMALLEST_DRAWN_CELL
        self.shapes = merged_regions(hexmap, self.cells, depth=3 if self.fine else 2)
        self.modules: list[Code] = sorted(code for code in self.shapes if len(code) == 1)
        self.levels = dict(
            zip((c[:2] for c in hexmap.codes), [*self.hierarchy.levels, 0], strict=True)
        )
        self.deepest = max(self.levels.values())
        self.taken: list[BaseGeometry] = []

    def write(
        self, x: float, y: float, text: str, size: float, *, bold: bool = False, **style: object
    ) -> None:
        style = {"color": INK, "va": "center", "zorder": 6, "parse_math": False, **style}
        self.axes.text(x, y, text, None, size=size, weight="bold" if bold else "normal", **style)

    def colour(self, module: Code | None, level: int) -> Colour:
        # Most screens lie near the entry, so the first levels get the widest steps.
        lightness = 0.88 - 0.32 * (1 - 0.7**level)
        if module is None:
            return (lightness,) * 3
        # Steps of the golden angle keep neighbouring families apart, however many there are.
        return colorsys.hls_to_rgb(0.58 + 0.382 * self.modules.index(module), lightness, 0.55)

    def draw_regions(self) -> None:
        for screen, level in self.levels.items():
            rings = _outlines([self.shapes[screen]])
            # Regions are runs of the curve, which encloses nothing, so an outline has no holes.
            self.axes.add_collection(
                PolyCollection(rings, facecolors=[self.colour(screen[:1], level)], linewidths=0)
            )
        if self.fine:
            grid = PolyCollection(list(self.cells), facecolors="none", edgecolors="white")
            grid.set(linewidth=0.4, alpha=0.55)
            self.axes.add_collection(grid)
        for depth, colour, width in ((3, "white", 1.1), (2, "#3d4452", 1.3), (1, INK, 2.3)):
            rings = _outlines([shape for code, shape in self.shapes.items() if len(code) == depth])
            width *= min(1.0, 0.25 + self.pitch / 30)
            self.axes.add_collection(LineCollection(rings, colors=colour, linewidths=width))

    def draw_path(self, path: Sequence[int]) -> None:
        stops = [self.hexmap.start, *path]
        points = self.centres[stops]
        self.axes.add_collection(
            PolyCollection(list(self.cells[stops]), facecolors="#fff7c2", edgecolors=INK, lw=0.6)
        )
        badges = _spread(points, 2 * BADGE + 12)
        for n, (before, after) in enumerate(pairwise(stops)):
            self.arrow(badges[n], badges[n + 1], jump=self.hexmap.ray(before, after) is None)
        for n, (point, badge) in enumerate(zip(points, badges, strict=True)):
            self.axes.plot(*np.transpose([point, badge]), color=INK, lw=0.5, zorder=3)
            self.badge(badge[0], badge[1], str(n) if n else "S")
            self.taken.append(shapely.Point(badge).buffer(BADGE + 1, quad_segs=2))

    def arrow(self, start: Floats, end: Floats, *, jump: bool) -> None:
        self.axes.add_artist(
            FancyArrowPatch(
                (start[0], start[1]),
                (end[0], end[1]),
                arrowstyle="-|>",
                connectionstyle=f"arc3,rad={0.2 if jump else 0}",
                linestyle=(0, (3, 1.5)) if jump else "solid",
                color=JUMP if jump else MOVE,
                linewidth=1.5,
                mutation_scale=10,
                shrinkA=BADGE,
                shrinkB=BADGE,
                zorder=4,
            )
        )

    def badge(self, x: float, y: float, text: str, radius: float = BADGE) -> None:
        self.axes.plot(x, y, "o", markersize=2 * radius, color=INK, mec="white", zorder=5)
        self.write(x, y - 0.5, text, radius, bold=True, color="white", ha="center")

    def name_regions(self) -> None:
        """Screens first, those on the path before the rest, wherever a name covers no other."""
        badges = shapely.union_all(self.taken)
        order = sorted(
            (code for code in self.shapes if len(code) > 1),
            key=lambda c: (len(c), not self.shapes[c].intersects(badges), -self.shapes[c].area),
        )
        for module in self.modules:
            self._name(module, self.hierarchy.regions[module].name.upper(), 10, framed=True)
        for code in order:
            name = self.hierarchy.regions[code].name
            if len(code) == 2:
                self._name(code, name, min(10.5, max(6.5, self.shapes[code].area ** 0.5 / 9)))
            elif self.pitch > 22 and self.shapes[code].area > 1.5 * self.pitch**2:
                self._name(code, name, 6.5)

    def _name(self, code: Code, name: str, size: float, *, framed: bool = False) -> None:
        shape = self.shapes[code]
        lines = textwrap.wrap(_short(name, 34), 14, max_lines=3, placeholder="…") or [""]
        half = (
            np.array([max(map(len, lines)) * (0.42 if framed else 0.3), len(lines) * 0.62]) * size
        )
        half += 2 * framed
        if len(code) > 1 and 4 * half.prod() > 1.2 * shape.area:
            return
        inside = self.centres[shapely.contains_xy(shape, *self.centres.T)]
        middle = np.array(shape.centroid.coords[0])
        inside = inside[np.argsort(np.hypot(*(inside - middle).T))]
        inside = np.vstack([middle, inside[:: max(1, len(inside) // 40)]])
        boxes = np.asarray(shapely.box(*(inside - half).T, *(inside + half).T))
        covered = set(shapely.STRtree(self.taken).query(boxes, "intersects")[0].tolist())
        free = [n for n in range(len(boxes)) if n not in covered][:12]
        fit = shapely.area(shapely.intersection(boxes[free], shape)) / (4 * half.prod())
        if not free or fit.max() < (0.3 if framed else 0.6):
            return
        best = free[int(np.round(fit, 1).argmax())]
        self.taken.append(boxes[best])
        style: dict[str, object] = {"ha": "center", "linespacing": 1.0}
        if framed:
            style["bbox"] = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": INK, "alpha": 0.85}
        if len(code) > 2:
            style.update(style="italic", color="#3d4452")
        self.write(inside[best, 0], inside[best, 1], "\n".join(lines), size, bold=framed, **style)

    def draw_key(self, path: Sequence[int]) -> None:
        graph, x, y = self.hierarchy.graph, MAP + 4, MAP + MARGIN
        counts = f"{len(graph.spots):,} elements on {len(graph.site.screens):,} screens"
        self.write(x, y, counts, 10, bold=True)
        self.write(x, y - 16, "A cell is an element; a hue is a module.", 9)
        self.write(x, y - 36, "LOD", 9)
        width = min(26.0, (KEY - 60) / (self.deepest + 1))
        for level in range(self.deepest + 1):
            left = x + 28 + level * width
            self.axes.fill_between(
                [left, left + width], y - 44, y - 28, fc=self.colour(None, level)
            )
            self.write(left + width / 2, y - 36, str(level), min(8, width * 0.7), ha="center")
        self.write(x, y - 54, "LOD counts changes of screen from the entry.", 9)
        if not path:
            return
        for row, (jump, text) in enumerate(
            ((False, "move of 1 to 3 cells"), (True, "jump by name"))
        ):
            height = y - 76 - 16 * row
            self.arrow(np.array([x - BADGE, height]), np.array([x + 52, height]), jump=jump)
            self.write(x + 52, height, text, 9)
        spacing = min(28.0, (y - 125) / (len(path) + 1))
        entry = graph.site.screen(graph.site.entry).name
        steps = [
            ("Start", entry),
            *((graph.spots[n].element.label, graph.spots[n].screen.name) for n in path),
        ]
        for n, (label, screen) in enumerate(steps):
            height = y - 122 - n * spacing
            self.badge(x + BADGE, height, str(n) if n else "S", min(BADGE, spacing * 0.48))
            if spacing < 22:
                self.write(x + 24, height, _short(f"{label} ({screen})", 50), min(9, spacing * 0.8))
            else:
                self.write(x + 24, height + 5, _short(label, 40), 9.5, bold=True)
                self.write(x + 24, height - 6, _short(screen, 52), 8, color="#5a6170")


def _outlines(shapes: Sequence[BaseGeometry]) -> list[Floats]:
    rings = shapely.get_exterior_ring(shapely.get_parts(shapes))
    return [shapely.get_coordinates(ring) for ring in rings]


def _spread(points: Floats, gap: float) -> Floats:
    """The points, pushed apart until they are about `gap` from each other."""
    turns = np.arange(len(points))
    spread: Floats = points + 0.01 * np.column_stack([np.cos(turns), np.sin(turns)])
    for _ in range(200):
        apart = spread[:, None] - spread
        distance = np.maximum(np.hypot(apart[..., 0], apart[..., 1]), 1e-9)[..., None]
        spread += (apart / distance * np.maximum(gap - distance, 0)).sum(axis=1) / 4
        np.clip(spread, BADGE, MAP - 2 * BADGE, out=spread)
    return spread


def _short(text: str, length: int) -> str:
    """One printable line: control characters are not legal in SVG."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= length else line[: length - 1] + "…"
