from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from benchmarks.learning_sites import FormJob, synthetic_site
from rpa_agent.hexmap.picture import JUMP, draw_map
from rpa_agent.learning.referee import shortest_path
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Screen, SiteMap


def texts(file):
    return [node.text for node in ElementTree.parse(file).findall(".//{*}text")]


def test_the_picture_names_the_regions_and_numbers_the_path(tmp_path):
    graph = SiteGraph(synthetic_site(170))
    path = shortest_path(FormJob.hardest(graph, 1)[0])
    svg, png = tmp_path / "map.svg", tmp_path / "map.PNG"
    draw_map(graph, [svg, png], path=path, title="Save a form")
    words = texts(svg)
    assert {"Save a form", "MODULE0", *(s.name for s in graph.site.screens)} <= set(words)
    assert {graph.spots[spot].element.label for spot in path} <= set(words)
    assert words.count(str(len(path))) == 2  # on the map, and in the list of steps
    assert imread(png).std() > 0.1
    assert sorted(file.name for file in tmp_path.iterdir()) == ["map.PNG", "map.svg"]


def test_only_a_jump_is_drawn_as_one(tmp_path):
    graph, svg = SiteGraph(synthetic_site(170)), tmp_path / "map.svg"

    def jump_strokes(path):
        draw_map(graph, [svg], path=path)
        return svg.read_text().count(JUMP)

    assert jump_strokes([0, 150]) > jump_strokes([0, 1]) == jump_strokes([0])


def test_site_text_stays_text(tmp_path):
    site = synthetic_site(100)
    site.screens[0].elements[0].name = "$\\frac$ <b>&\x07 签署"
    draw_map(SiteGraph(site), [tmp_path / "map.svg", tmp_path / "map.png"], path=[0])
    assert "$\\frac$ <b>& 签署" in texts(tmp_path / "map.svg")


def test_a_site_with_no_elements_gives_the_same_file_twice(tmp_path):
    site = SiteMap(name="bare", url="", entry="a", screens=[Screen(id="a", name="", address="")])
    for name in ("first.svg", "second.svg"):
        draw_map(SiteGraph(site), [tmp_path / name])
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "second.svg").read_bytes()


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.svg or \.png"):
        draw_map(SiteGraph(synthetic_site(100)), [tmp_path / "map.gif"])
