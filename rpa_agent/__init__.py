"""Record a web app, train a bot on its map, and run it headless over your rows."""

from rpa_agent.api import demonstrate, login, record, run, train
from rpa_agent.model.errors import InputError, RpaError

__all__ = ["InputError", "RpaError", "demonstrate", "login", "record", "run", "train"]
