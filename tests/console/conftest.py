import pytest
from playwright.sync_api import expect

from tests.console.serving import console_in, opened_browser

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def console(tmp_path_factory):
    """One `rpa console` for all of these tests, which keep apart by the names that they use."""
    with console_in(tmp_path_factory.mktemp("console")) as served:
        yield served


@pytest.fixture
def page(console):
    """It fails the test on a script's error, or if anything is asked of another origin."""
    faults = []

    def check(request):
        if not request.url.startswith((console.url, "data:", "file:")):
            faults.append(request.url)

    with opened_browser() as browser:
        page = browser.new_page()
        page.on("request", check)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        yield page
    assert faults == []
