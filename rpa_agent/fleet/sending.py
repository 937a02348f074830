"""Taking queued rows through a worker's lanes, with back-off."""

from __future__ import annotations

import asyncio
import itertools
import logging
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from rpa_agent.fleet.claims import Claim, Claims, Over
from rpa_agent.fleet.lanes import Lanes
from rpa_agent.fleet.order import Order
from rpa_agent.fleet.watching import Watcher
from rpa_agent.ledger.database import LedgerDown
from rpa_agent.ledger.schema import Record
from rpa_agent.model.errors import RpaError
from rpa_agent.model.outcome import Outcome, Refused
from rpa_agent.running.cells import Cells
from rpa_agent.running.gate import Taken
from rpa_agent.running.performer import Progress
from rpa_agent.running.turn import Attempt, Turn

FIRST_PAUSE_S, PAUSE_GROWTH = 0.5, 4
MOST_THROTTLED_TRIES = 8
LONGEST_HOLD_S = 900
"""A site that asks for a longer wait stops the run, and still gets its wait."""

_WORTH_SAYING_S = 10

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass
class Sender:
    claims: Claims
    lanes: Lanes
    watcher: Watcher
    in_company: Callable[[], bool]
    """Whether other workers may want the same site."""
    leaving: threading.Event
    _doors: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _single: set[str] = field(default_factory=set)

    async def send(self, order: Order, case: Record) -> None:
        async with self.lanes.free:
            try:
                outcome = (await self._tries(order, case)).outcome
            except Exception as error:
                why = str(error)
                if not isinstance(error, RpaError):
                    # Without its message, which may quote a value.
                    _log.error("".join(traceback.format_tb(error.__traceback__)))
                    why = f"A worker broke down on line {case.line} ({type(error).__name__})."
                await self._patiently(lambda: self.claims.stop(order.id, why))
            else:
                if outcome is not None:
                    self.watcher.finished(order.id, case.line, outcome)

    async def _tries(self, order: Order, case: Record) -> Over:
        for number in itertools.count(1):
            claim = await self._admission(order, case)
            if isinstance(claim, Over):
                return claim
            try:
                attempt = await self._attempt(claim)
            except BaseException as error:
                why = str(error) if isinstance(error, RpaError) else type(error).__name__
                await self._patiently(lambda: self.claims.abandon(claim, why))  # noqa: B023
                if isinstance(error, Taken | LedgerDown):
                    continue
                raise
            worth = attempt.tries_worth if attempt.wait is None else MOST_THROTTLED_TRIES
            again = attempt.outcome.status == "failed" and number < worth
            over = await self._finish(claim, attempt, again=again)
            if (attempt.wait or 0) > LONGEST_HOLD_S:
                self.claims.stop(order.id, f"The site asks for a wait of {attempt.wait:,.0f} s.")
            if over is not None:
                return over
            await self._pause(
                FIRST_PAUSE_S * PAUSE_GROWTH ** (number - 1) if attempt.wait is None else 0
            )
        raise AssertionError

    async def _finish(self, claim: Claim, attempt: Attempt, *, again: bool) -> Over | None:
        if not again:
            outcome = await self._patiently(lambda: claim.order.portable(attempt.outcome))
            attempt = replace(attempt, outcome=outcome)
        return await self._patiently(lambda: self.claims.finish(claim, attempt, again=again))

    async def _admission(self, order: Order, case: Record) -> Claim | Over:
        """One lane at a time asks for each site, so that waiting costs the ledger little."""
        async with self._doors[case.scope]:
            told = False
            while not self.leaving.is_set():
                answer = await self._patiently(lambda: self.claims.begin(order, case))
                if isinstance(answer, Claim | Over):
                    return answer
                if answer > _WORTH_SAYING_S and not told:
                    told = True
                    self.watcher.note(f"Waiting {answer:,.0f} s, as the site or its limit asks.")
                await self._pause(min(answer, 1))
        return Over()

    async def _attempt(self, claim: Claim) -> Attempt:
        order, case = claim.order, claim.case
        order.catch_up(case.stage)
        job, cells = order.job(case.stage), order.cells(case)
        claim.version = job.bot.version
        if case.stage:  # its values could not all be checked before the run
            try:
                cells.check(job.bot)
            except Refused as error:
                return Attempt(Outcome("rejected", job.secrets.mask(str(error))))
        order.folder.mkdir(parents=True, exist_ok=True)
        async with self.lanes.lane(job) as lane:
            wanted = self.lanes.count > 1 or self.in_company()
            if wanted and claim.proven and not claim.side_by_side and order.id not in self._single:
                several = await self.lanes.side_by_side(job, lane)
                if several:
                    self.claims.note_sign_ins(claim)
                elif several is not None:
                    self._single.add(order.id)
                    self.watcher.note("Only one sign-in can be had, so rows go one at a time.")
            return await lane.attempt(self._turn(claim, cells))

    def _turn(self, claim: Claim, cells: Cells) -> Turn:
        order, case = claim.order, claim.case
        job = order.job(case.stage)

        def saved(progress: Progress) -> None:
            hidden = [cells.values[name] for name in job.bot.password_columns]
            if job.secrets.mask(progress.address, *hidden) == progress.address:
                self.claims.saved(claim, progress)

        return Turn(
            job,
            cells,
            order.files / case.identity[:12],
            order.folder / f"line-{case.line}.png",
            None if order.plan.dry_run else lambda step: self.claims.mark(claim),
            saved,
            claim.resume,
        )

    async def _patiently(self, work: Callable[[], T]) -> T:
        """Outlast a database that is away, unless the worker has been asked to leave."""
        for tries in itertools.count():
            try:
                return work()
            except LedgerDown as error:
                if self.leaving.is_set():
                    raise
                if not tries:
                    self.watcher.note(f"{error} Waiting for it.")
                await self._pause(1)
        raise AssertionError

    async def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.leaving.is_set() and (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 0.2))
