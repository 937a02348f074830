"""What a run is to do, as the ledger keeps it for whichever worker takes its rows."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from rpa_agent.ledger.schema import Record, runs
from rpa_agent.ledger.shelf import Shelf
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, Stored
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.task import DateOrder
from rpa_agent.model.text import closest, quoted
from rpa_agent.model.workspace import Workspace

OPEN = ("waiting", "queued", "working")
"""A row with no outcome yet: with no worker, in a worker's queue, or in a lane."""
FLEET_KEY = "FLEET_KEY"
"""The secret that encrypts password cells."""


def scope_of(bot: Bot, url: str | None) -> str:
    return f"{bot.id} {Move(bot.url, url).site}"


def secrets_of(bot: Bot) -> list[str]:
    signs_in = bot.sign_in is not None and not bot.sign_in.by_hand
    return [*([site_secret(bot.task.site)] if signs_in else []), *bot.task.secrets]


class Stage(Data):
    """One bot of a run. A plain batch has one."""

    name: str
    scope: str
    site: str
    """The origin, which limits go by."""
    secrets: tuple[str, ...]
    attempts: str
    """The task's and its secrets' part in `Print.attempt`."""
    dates: DateOrder | None = None
    bot: str = ""
    """Like the next two, a file on the run's shelf."""
    detours: str = ""
    site_map: str = ""


class Plan(Stored):
    KIND = "run"
    REMEDY = "Run its file again."

    stages: list[Stage]
    source: str = ""
    folder: str | None = None
    """Where the rows' files are. None if they are on the shelf."""
    header: tuple[str, ...]
    positions: dict[str, int]
    shown: tuple[int, ...]
    """The columns that the results repeat."""
    extracted: dict[str, bool] = {}
    """The names in the bots' [extract], and whether each is a file."""
    url: str | None = None
    user: str | None = None
    dry_run: bool = False
    strict: bool = False
    plain: bool = False

    @classmethod
    def of_run(cls, run: Record) -> Plan:
        return cls.from_bytes(run.plan.encode(), f"Run {run.id}")

    def as_run(self, run: str, name: str, owner: str | None, now: float) -> dict[str, object]:
        """A new row of the `runs` table."""
        new = {"state": "loading", "why": "", "created": now, "fed": 0, "streak": []}
        return {
            "id": run,
            "name": name,
            "owner": owner,
            "stages": len(self.stages),
            "plan": self.to_bytes().decode(),
            **new,
        }

    @property
    def columns(self) -> list[str]:
        return [self.header[n] for n in self.shown]

    @property
    def is_process(self) -> bool:
        return len(self.stages) > 1


@lru_cache(maxsize=256)
def plan_in(text: str) -> Plan:
    """For reading only."""
    return Plan.from_bytes(text.encode(), "A run")


def shelve_bot(shelf: Shelf, workspace: Workspace, stage: Stage, bot: Bot, *, whole: bool) -> None:
    """`whole` adds what a worker elsewhere needs to find its way back, and to repair the path."""
    stage.bot = shelf.put(bot.to_bytes())
    extras = Detours.file(workspace, stage.name), workspace.map_file(bot.task.site)
    stage.detours, stage.site_map = (
        shelf.put(p.read_bytes()) if whole and p.exists() else "" for p in extras
    )


def site_of(bot: Bot, url: str | None) -> str:
    return origin(Move(bot.url, url).url)


def find_run(db: sa.Connection, name: str) -> Record:
    """By its id, the end of its id, or `last`."""
    query = sa.select(runs).order_by(runs.c.created.desc())
    if name != "last":
        query = query.where(runs.c.id.endswith(name, autoescape=True))
    found = db.execute(query.limit(1 if name == "last" else 2)).all()
    if len(found) > 1:
        raise InputError(f'Several runs end in "{name}". Give more of the id.')
    if not found:
        near = closest(name, db.scalars(sa.select(runs.c.id)), cutoff=80)
        hint = f"Closest: {quoted(near)}." if near else "`rpa runs` lists them."
        raise InputError(f'No run "{name}". {hint}')
    return found[0]


class Offer(NamedTuple):
    """What a worker can serve. No bots or no sites means any."""

    bots: Collection[str] = ()
    sites: Collection[str] = ()
    secrets: Collection[str] = ()
    """A name, or an origin and a name for one from the keyring."""
    run: str | None = None
    """The one run that it serves, if it is an `rpa run`."""

    def lacks(self, stage: Stage) -> str | None:
        if self.run is not None:  # it asks for what it lacks
            return None
        if self.bots and stage.name not in self.bots:
            return f'the bot "{stage.name}"'
        if self.sites and stage.site not in self.sites:
            return stage.site
        for name in stage.secrets:
            if not {name, name.upper(), f"{stage.site} {name}"} & set(self.secrets):
                return f"the secret {name}"
        return None
