import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from benchmarks.learning_sites import synthetic_site
from rpa_agent.console.charts import Scale
from rpa_agent.model.sitemap import Screen, SiteMap

pytestmark = pytest.mark.xdist_group("console")


@pytest.fixture
def site_url(console):
    synthetic_site(170).save(console.workspace.map_file("pages"))
    return f"{console.url}sites/pages"


def scale_of(page):
    return float(page.locator("[data-scale]").get_attribute("data-scale"))


def test_the_map_is_searched_walked_and_zoomed_by_keyboard_alone(page, site_url):
    page.goto(site_url)
    whole, keys = scale_of(page), page.keyboard
    keys.press("/")
    keys.type("page 3 export")
    expect(page.locator("#panel h3")).to_have_text("1 element")
    page.wait_for_url("**export")
    keys.press("Tab")
    keys.press("Enter")
    expect(page.locator("#panel")).to_contain_text("Downloads a file")
    expect(page.locator(".map")).not_to_have_attribute("data-scale", f"{whole:.1f}")
    assert scale_of(page) > whole

    while not page.evaluate("document.activeElement.matches('canvas')"):
        keys.press("Tab")
    spot = page.locator("#panel").get_attribute("data-spot")
    keys.press("ArrowLeft")
    expect(page.locator("#panel")).not_to_have_attribute("data-spot", spot)
    expect(page.locator("#panel h2")).to_have_text(page.locator(".tip").inner_text())
    keys.press("0")
    expect(page.locator(".map")).to_have_attribute("data-scale", f"{whole:.1f}")


def test_a_click_opens_the_element_under_it_and_back_returns(page, site_url):
    page.goto(site_url)
    scale_of(page)
    page.locator("canvas").hover()
    expect(page.locator(".tip")).not_to_be_empty()
    page.locator("canvas").click()
    expect(page.locator("#panel h2")).to_have_text(page.locator(".tip").inner_text())
    page.go_back()
    expect(page.locator("#panel h3")).to_have_text("8 screens")


def test_a_map_with_no_elements_and_a_damaged_one_spoil_no_page(console):
    bare = SiteMap(name="bare", url="", entry="a", screens=[Screen(id="a", name="", address="")])
    bare.save(console.workspace.map_file("bare"))
    for path in ("sites/bare", "sites/bare/map.json", "sites/bare/map.svg", "tasks?site=bare"):
        assert console.http.get(path).status_code == 200
    console.workspace.map_file("bare").write_text("{")
    assert "damaged site map" in console.http.get("sites").text
    assert console.http.get("sites/bare").status_code == 400


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(-1e7, 1e7), max_size=5))
def test_a_scale_holds_every_value_within_a_few_ticks(values):
    scale = Scale.over(values, 0, 100)
    assert 2 <= len(scale.ticks) <= 7
    assert all(0 <= scale(value) <= 100 for value in values)
