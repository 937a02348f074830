"""A repair that one worker makes reaches the others, and the bot's workspace, through the ledger."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import sqlalchemy as sa

from rpa_agent.fleet.plan import scope_of
from rpa_agent.healing.healer import Healer
from rpa_agent.healing.repair import Repair
from rpa_agent.ledger.database import Ledger, LedgerDown
from rpa_agent.ledger.schema import repairs
from rpa_agent.ledger.shelf import Shelf
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.sitemap import SiteMap

if TYPE_CHECKING:
    from rpa_agent.running.performer import Mender
    from rpa_agent.running.turn import Job


class Repairs:
    """Those of one bot on one site."""

    def __init__(self, ledger: Ledger, name: str, scope: str) -> None:
        self._ledger, self._name, self._scope = ledger, name, scope
        self._shelf = Shelf(ledger, f"repairs {scope}")
        self._offered: set[str] = set()

    def healer(self, job: Job, site_map: Callable[[], SiteMap | None]) -> Mender:
        return Healer(job, site_map, self._publish)

    def _publish(self, repair: Repair) -> None:
        """The row has succeeded, and a failure to keep its repair does not change that."""
        self._keep(repair)
        with suppress(LedgerDown):
            new = {"digest": self._shelf.put(repair.to_bytes()), "base": repair.base}
            with self._ledger.writing() as db:
                db.execute(
                    repairs.insert(), {**new, "scope": self._scope, "at": self._ledger.now()}
                )

    def _keep(self, repair: Repair) -> bool:
        from rpa_agent.healing.versions import keep

        with suppress(OSError, InputError):  # as in a folder that is read-only
            return keep(self._ledger.workspace, self._name, repair)
        return False

    def _repair(self, digest: str) -> Repair:
        return Repair.from_bytes(self._shelf.get(digest) or b"", "The ledger")

    def apply(self, job: Job, *, since: float) -> None:
        """Only newer ones: a run starts from the version that its submitter chose."""
        assert isinstance(job.mender, Healer)
        query = (
            sa.select(repairs.c.digest).filter_by(scope=self._scope).where(repairs.c.at >= since)
        )
        with self._ledger.reading() as db:
            found = db.scalars(query.order_by(repairs.c.at)).all()
        for digest in found:
            if digest not in self._offered:
                self._offered.add(digest)
                job.mender.adopt(self._repair(digest))

    def adopt(self, version: str) -> bool:
        """Make them versions of the workspace's bot."""
        query = sa.select(repairs.c.digest).filter_by(scope=self._scope, base=version)
        with self._ledger.reading() as db:
            found = db.scalars(query.order_by(repairs.c.at)).all()
        repair = next(filter(self._keep, map(self._repair, found)), None)
        if repair is not None:
            self.adopt(repair.bot.version)
        return repair is not None


def adopt_repairs(ledger: Ledger, bots: dict[str, Bot], url: str | None) -> bool:
    """Whether any of the bots has changed."""
    return bool(
        [
            name
            for name, bot in bots.items()
            if Repairs(ledger, name, scope_of(bot, url)).adopt(bot.version)
        ]
    )
