"""What a lane is given to try a row, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rpa_agent.browser.signin import Account
from rpa_agent.model.address import Move
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.cells import Cells
from rpa_agent.running.performer import Guide, Mender, Progress
from rpa_agent.running.shortcuts import Shortcuts


@dataclass(eq=False)
class Job:
    """One bot on one site: what its rows share, on all the lanes of a worker."""

    workspace: Workspace
    bot: Bot
    """A repair puts a new version here, between rows."""
    move: Move
    account: Account | None
    secrets: Secrets
    timings: Timings
    detours: Callable[[], Detours]
    guide: Guide | None = None
    mender: Mender | None = None
    shortcuts: bool = True
    _earned: Shortcuts | None = None

    @property
    def earned(self) -> Shortcuts:
        """The shortcuts of this version of the bot."""
        if self._earned is None or self._earned.bot is not self.bot:
            self._earned = Shortcuts(self.bot)
        return self._earned


@dataclass(frozen=True)
class Turn:
    """The row in hand."""

    job: Job
    cells: Cells
    files: Path
    """Where its downloads go."""
    picture: Path
    """Where its screenshot goes, if it does not succeed."""
    mark: Callable[[int], bool] | None
    """Stores the row's mark at a step, and says if it could. None in a dry run."""
    saved: Callable[[Progress], None]
    """Stores that a write was accepted, when more steps follow."""
    resume: Progress | None = None
    """Where a person has said to go on from."""


class Event(NamedTuple):
    step: int | None
    what: str
    ms: int | None = None


@dataclass(frozen=True)
class Attempt:
    """One try of a row. Its texts hold no secret."""

    outcome: Outcome
    trail: list[Event] = field(default_factory=list)
    tries_worth: int = 1
    """For a row that failed, how many tries its cause is worth in all."""
    site_down: bool = False
    wait: float | None = None
    """The seconds for which the site asked to be left alone."""
