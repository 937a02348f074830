"""Record a web app, train a bot on its map, and run it headless over your rows."""

from typing import TYPE_CHECKING

from rpa_agent.api import demonstrate, login, record, run, train
from rpa_agent.model.errors import InputError, RpaError

if TYPE_CHECKING:
    from rpa_agent.fleet.front import Fleet

__all__ = ["Fleet", "InputError", "RpaError", "demonstrate", "login", "record", "run", "train"]


def __getattr__(name: str) -> object:
    """`Fleet` brings the database with it, which `rpa --help` must not wait for."""
    if name != "Fleet":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rpa_agent.fleet.front import Fleet

    return Fleet
