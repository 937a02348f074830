import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.learning_sites import synthetic_site
from rpa_agent.hexmap.gosper import DIRECTIONS, gosper, to_plane
from rpa_agent.hexmap.layout import HexMap
from rpa_agent.hexmap.lod import Hierarchy, jaccard
from rpa_agent.hexmap.regions import merged_regions, voronoi_cells
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Element, Screen, SiteMap

quick = settings(max_examples=15, deadline=None, derandomize=True, database=None)
graphs = st.builds(
    lambda size, seed: SiteGraph(synthetic_site(size, seed=seed)),
    st.integers(50, 500),
    st.integers(0, 99),
)
HEXAGON = np.sqrt(3) / 2


def test_the_first_seven_segments_are_the_gosper_generator():
    assert gosper(8).tolist() == [
        [0, 0],
        [1, 0],
        [2, -1],
        [1, -1],
        [1, -2],
        [2, -2],
        [3, -2],
        [3, -1],
    ]


@quick
@given(st.integers(1, 3000))
def test_the_curve_steps_to_a_neighbour_and_never_returns(count):
    nodes = gosper(count)
    assert len(set(map(tuple, nodes.tolist()))) == count
    assert set(map(tuple, np.diff(nodes, axis=0).tolist())) <= set(DIRECTIONS)


@quick
@given(st.integers(1, 400))
def test_every_voronoi_cell_is_a_regular_hexagon_around_its_node(count):
    nodes = gosper(count)
    cells = voronoi_cells(nodes)
    assert np.allclose(np.linalg.norm(cells - to_plane(nodes)[:, None], axis=2), 3**-0.5)
    assert np.allclose(shapely.area(shapely.polygons(cells)), HEXAGON)


@quick
@given(graphs)
def test_a_region_is_one_piece_made_of_exactly_its_descendants_cells(graph):
    hexmap = HexMap(graph)
    shapes = merged_regions(hexmap, voronoi_cells(hexmap.cells), depth=4)
    assert shapes.keys() == hexmap.hierarchy.regions.keys()
    for code, shape in shapes.items():
        members = sum(other[: len(code)] == code for other in hexmap.codes)
        assert shape.geom_type == "Polygon" and not shape.interiors
        assert shape.area == pytest.approx(members * HEXAGON)


@quick
@given(graphs)
def test_a_straight_move_lands_on_the_cell_that_lies_that_way(graph):
    hexmap = HexMap(graph)
    at = {tuple(cell): spot for spot, cell in enumerate(hexmap.cells[:-1].tolist())}
    for cell, (q, r) in enumerate(hexmap.cells.tolist()):
        ends = [(q + dq * n, r + dr * n) for dq, dr in DIRECTIONS for n in (1, 2, 3)]
        assert hexmap.rays[cell].tolist() == [at.get(end, -1) for end in ends]


@quick
@given(graphs)
def test_a_move_goes_down_by_at_most_one_level(graph):
    levels = Hierarchy(graph).levels
    assert levels[0] == 0 < max(levels)
    for spot, (screen, element) in enumerate(graph.spots):
        if after := graph.after(View(screen.id, element.behind), spot):
            assert all(levels[onward] <= levels[spot] + 1 for onward in graph.usable(after))


def test_a_code_names_the_module_the_screen_and_the_containers():
    opener = Element(id="a", role="button", name="Invite", effect="open", trail=("main",))
    field = Element(id="b", role="textbox", behind="a", trail=("main", "form:Guest"))
    screens = [
        Screen(id="home", name="Home", address="/admin/"),
        Screen(id="users", name="Users", address="/admin/auth/user/", elements=[opener, field]),
        Screen(id="posts", name="Posts", address="/admin/blog/post/"),
    ]
    hierarchy = Hierarchy(SiteGraph(SiteMap(name="s", url="", entry="home", screens=screens)))
    code = hierarchy.codes[1]
    names = [hierarchy.regions[code[: n + 1]].name for n in range(len(code))]
    assert names == ["auth", "Users", "main", "Invite", "Guest"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((1, 2, 1), (1, 2), 2 / 4),  # {1: 2, 2: 1} against {1: 1, 2: 1, 0: 1}
        ((1, 1, 3), (1, 1, 4), 2 / 4),
        ((1, 2, 3, 4), (1,), 1 / 7),
        ((1, 2), (1, 2), 1),
        ((1, 2), (3, 4, 5), 0),
    ],
)
def test_the_jaccard_coefficient_is_that_of_padded_term_frequencies(first, second, expected):
    assert jaccard(first, second) == jaccard(second, first) == pytest.approx(expected)
