import pytest

from benchmarks.crew import Crew
from benchmarks.formsite import SECRETS, FormSite
from rpa_agent import Fleet
from tests.pages import form

NAME = '<label>Name <input name="name"></label>'


@pytest.fixture
def people(tmp_path, monkeypatch):
    """The form site, with the bot "add-person"."""
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    with FormSite(tmp_path) as site:
        site.train(tmp_path)
        yield site


@pytest.fixture
def ready(site):
    """A one-field form, with the bot "job"."""
    site["/"] = form(NAME)
    site.record()
    site.train('"Name" = "{name}"', top='key = "name"')
    return site


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as opened:
        yield opened


@pytest.fixture
def crew(tmp_path):
    with Crew(tmp_path) as workers:
        yield workers
