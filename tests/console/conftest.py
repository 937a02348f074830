import pytest
from playwright.sync_api import expect

import rpa_agent
from tests.console.crm import MARKUP, PASSWORD, serving_crm
from tests.console.serving import console_in, opened_browser

TASK = """
site = "crm"
key = "name"
fields = { Name = "{name}", "Email address" = "{email}" }
goal = { text = "was saved", press = "Save" }
"""

expect.set_options(timeout=30_000)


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


@pytest.fixture(scope="session")
def crm(console):
    """A recorded site, and its bot "add-contact"."""
    root = console.workspace.root
    (task := root / "add-contact.toml").write_text(TASK)
    with serving_crm(root) as site:
        secrets = {"CRM_PASSWORD": PASSWORD}
        rpa_agent.record(
            site.url, name="crm", user="clerk", tabs=1, secrets=secrets, workspace=root
        )
        rpa_agent.train(task, workspace=root)
        yield site


@pytest.fixture(scope="session")
def run(console, crm):
    """The id of a run through the API, with a row that succeeds, one rejected and one to review."""
    rows = [
        {"name": MARKUP, "email": "ada@example.test", MARKUP: 7},
        {"name": "Bo", "email": "no address"},
        {"name": f"Cut {MARKUP}", "email": "cut@example.test"},
    ]
    return console.run("add-contact", rows, secrets={"CRM_PASSWORD": PASSWORD})["id"]
