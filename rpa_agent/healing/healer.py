"""Repairing one bot while its rows run. What a repair needs is imported when one is needed."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.session import Session
from rpa_agent.browser.survey import Survey
from rpa_agent.healing.repair import Repair
from rpa_agent.model.address import origin
from rpa_agent.model.bot import Detours
from rpa_agent.model.errors import InputError, RpaError
from rpa_agent.model.outcome import Refused, Stuck
from rpa_agent.model.sitemap import SiteMap
from rpa_agent.model.text import quoted
from rpa_agent.running.performer import Performer
from rpa_agent.running.turn import Job

if TYPE_CHECKING:
    from rpa_agent.healing.mending import Mending
    from rpa_agent.healing.route import Way

REMEMBERED_S = 300
"""For how long what exploring found holds for the other rows that get lost."""


class Healer:
    """A job's mender. Once a row has succeeded with a repair, the job has it and `kept` hears of it."""

    def __init__(
        self, job: Job, site_map: Callable[[], SiteMap | None], kept: Callable[[Repair], None]
    ) -> None:
        self._job, self._site_map, self._kept = job, cache(site_map), kept
        self._turn = asyncio.Lock()
        self._explored: dict[str, tuple[float, Way | str]] = {}
        """By version: until when it holds, and the way or why there is none."""
        self._proven = False
        self._halt: InputError | None = None

    def adopt(self, repair: Repair) -> bool:
        """Give the job a repair, from here or from another worker, if it is of the job's version."""
        job = self._job
        if (job.bot.id, job.bot.version) != (repair.bot.id, repair.base) or job.bot.refuses(
            repair.bot.steps
        ):
            return False
        job.bot = job.bot.model_copy(update={"steps": repair.bot.steps})
        self._site_map.cache_clear()
        if repair.rerouted:
            job.detours = Detours
        return True

    async def mend(self, row: Performer, error: NotFound) -> bool:
        account, session = self._job.account, row.session
        if (
            self._job.bot.imported
            or row.guide is not None
            or origin(session.tab.url) != origin(session.url)
        ):
            return False
        if account is not None and await account.prompt(session) is not None:
            return False
        mending = self._mending(row)
        if mending.is_on_course():
            survey = await Survey.of(session.tab)
            there = mending.is_there(survey)
            if not there and mending.element(survey):
                return True
            if there or (await session.tab.call("report", False))["errors"]:
                await self._halt_if_more_is_required(mending, "")
            if there or row.gate.marked:
                return not there and await mending.reveal(survey)
        if row.gate.marked:
            return False
        way = await self._way(mending) if not mending.rerouted else ""
        if isinstance(way, str):
            if not way:
                await self._halt_if_more_is_required(mending, "")
            raise NotFound(f"{error} {way}".strip())
        mending.reroute(way.steps, way.screens)
        await row.restart(way.steps)
        return True

    async def refused(self, row: Performer, error: Refused) -> None:
        if row.form.last is not None and row.steps[row.at].field is None:
            with suppress(Stuck):
                await self._halt_if_more_is_required(self._mending(row), str(error))

    async def before_write(self, row: Performer) -> None:
        if self._halt is not None and not row.gate.marked:
            halt, self._halt = self._halt, None  # a worker keeps its jobs from run to run
            raise halt
        mending = _mending_of(row)
        if mending is not None and (step := mending.tried_to_write) is not None:
            raise Stuck(f'"{step.target.label}" now sends a write, which was stopped.')

    def succeeded(self, row: Performer) -> None:
        self._proven, self._halt = True, None
        mending = _mending_of(row)
        if mending is None or row.steps == (base := mending.sight.recorded.bot).steps:
            return
        repair = Repair.of(base, row.steps, rerouted=mending.rerouted, screens=mending.screens)
        # Steps that still name this row's record serve the run, and are stored nowhere.
        if self.adopt(repair) and all(map(mending.sight.is_clean, row.steps)):
            self._kept(repair)

    def _mending(self, row: Performer) -> Mending:
        from rpa_agent.healing.elements import Recorded
        from rpa_agent.healing.mending import Mending
        from rpa_agent.healing.sight import Sight

        if (mending := _mending_of(row)) is None:
            job, guard = self._job, row.session.guard
            base = job.bot.model_copy(update={"steps": list(row.steps)})
            values = [*row.cells.values.values(), *job.secrets.values()]
            sight = Sight(Recorded(base, self._site_map(), job.move), values)
            guard.policy = mending = Mending(row, sight, guard.policy)
        return mending

    async def _halt_if_more_is_required(self, mending: Mending, complaint: str) -> None:
        """No row can be saved, so the run stops: at once, or else before the next row's write."""
        from rpa_agent.healing.required import newly_required

        row, recorded = mending.row, mending.sight.recorded
        if names := await newly_required(row, recorded, complaint, proven=self._proven):
            halt = InputError(
                f'"{row.steps[row.at].screen}" has a new required field: {quoted(names)}. '
                "Add it to the task's [fields], then record the site and train again."
            )
            if not row.gate.marked:
                raise halt
            self._halt = halt

    async def _way(self, mending: Mending) -> Way | str:
        """One lane explores, and the others wait for what it finds."""
        version = mending.sight.recorded.bot.version
        async with self._turn:
            if self._explored.get(version, (0.0, ""))[0] < time.monotonic():
                way = await self._explore(mending)
                self._explored[version] = (time.monotonic() + REMEMBERED_S, way)
            return self._explored[version][1]

    async def _explore(self, mending: Mending) -> Way | str:
        from rpa_agent.healing.scouting import scout

        row, job, own = mending.row, self._job, mending.row.session
        try:
            async with Session(
                own.launcher, own.url, job.bot.allow_read, await own.state()
            ) as session:
                session.guard.credentials = own.guard.credentials
                errand = await scout(
                    session, job.account, mending.sight, own.tab.url, row.steps[row.at]
                )
            return "" if errand.is_intact() else await asyncio.to_thread(errand.learn)
        except InputError:
            raise
        except RpaError as error:
            return f"Exploring found no other way: {error}"


def _mending_of(row: Performer) -> Mending | None:
    """A row's repairs stand in front of its guard's policy, and last as long as that does."""
    policy = row.session.guard.policy
    return policy if getattr(policy, "row", None) is row else None  # type: ignore[return-value]
