"""One row at a time, under one sign-in."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rpa_agent.browser.guard import allow_reads
from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import Launcher
from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.browser.tab import BrowserGone, Unreachable
from rpa_agent.model.address import Move
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import RpaError
from rpa_agent.model.outcome import Outcome, Refused, RowError, Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.cells import Cells
from rpa_agent.running.gate import Gate, Taken
from rpa_agent.running.identity import Item
from rpa_agent.running.judge import NothingSaved
from rpa_agent.running.ledger import Event, Ledger
from rpa_agent.running.performer import Guide, Performer

ROWS_PER_BROWSER = 250
"""A browser is replaced after this many rows, so that memory does not grow over a long run."""
BACK_OFF_S = (0.5, 2.0)
"""The pauses before a row that failed for a passing reason is tried again."""


@dataclass(frozen=True)
class Job:
    """What all the workers of a run share."""

    workspace: Workspace
    bot: Bot
    move: Move
    account: Account | None
    secrets: Secrets
    ledger: Ledger
    folder: Path
    """The run's private folder."""
    files: Path
    timings: Timings
    detours: Callable[[], Detours]
    dry_run: bool = False
    guide: Guide | None = None


class Worker:
    def __init__(self, job: Job, browsers: Launcher) -> None:
        self._job, self._browsers = job, browsers
        self._session: Session | None = None
        self._url = job.move.url
        self._at_entry = False
        self._rows = 0

    async def __aenter__(self) -> Self:
        self._stack = AsyncExitStack()
        self._kept = self._stack.enter_context(
            KeptSignIn(self._job.workspace, self._url, self._job.bot.sign_in)
        )
        self._stack.push_async_callback(self._close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def _close(self) -> None:
        session, self._session, self._rows = self._session, None, 0
        if session is not None:
            with suppress(Stuck, TimeoutError):
                async with asyncio.timeout(session.settings.patience):
                    await self._keep(session)
            await session.close()

    async def _keep(self, session: Session) -> None:
        if self._job.account is not None and session.alive:
            self._kept.save(await session.state())

    async def enter(self) -> bool:
        """Get to the entry screen. Returns whether that took a sign-in."""
        if self._session is not None and (
            not self._session.alive or self._rows >= ROWS_PER_BROWSER
        ):
            await self._close()
        if self._session is None:
            session = Session(
                self._browsers,
                self._url,
                self._job.bot.allow_read,
                self._kept.load(),
                writes=True,
            )
            self._session = await session.__aenter__()
        session, signed_in = self._session, False
        session.guard.policy = allow_reads
        session.dismissed.clear()
        if self._job.account is None:
            await session.open(session.url)
        elif signed_in := await self._job.account.enter(session):
            self._url = session.url
            await self._keep(session)
        if (status := await session.tab.call("pageStatus")) >= 400:
            raise Unreachable(f"the site answered {status}.")
        self._at_entry = True
        return signed_in

    async def run(self, item: Item, cells: Cells) -> Outcome:
        """The row's outcome, which is in the ledger by the time this returns. Raises Taken."""
        job, self._rows = self._job, self._rows + 1
        pauses, may_sign_in = list(BACK_OFF_S), job.account is not None
        while True:
            performer = None
            try:
                if not self._at_entry:
                    await self.enter()
                performer = self._performer(item, cells)
                outcome = await performer.perform()
                break
            except RowError as error:
                outcome = self._stopped(performer, error)
                passing = isinstance(error, Unreachable | BrowserGone)
                if (
                    outcome.status == "failed"
                    and isinstance(error, NotFound)
                    and may_sign_in
                    and await self._signed_out()
                ):
                    may_sign_in = False
                elif outcome.status == "failed" and passing and pauses:
                    await self._close()
                    await asyncio.sleep(pauses.pop(0))
                elif outcome.status == "failed" and isinstance(error, NotFound) and len(pauses) > 1:
                    await asyncio.sleep(pauses.pop(0))  # a live page may have redrawn itself
                else:
                    break
            except RpaError as error:
                if isinstance(error, Taken) or performer is None or not performer.gate.marked:
                    raise
                outcome = self._stopped(performer, Stuck(str(error)))
                break
            finally:
                self._at_entry = False
                if self._session is not None:
                    self._session.guard.policy = allow_reads
        if performer is not None and performer.gate.fault is not None:
            raise performer.gate.fault
        return await self._finish(item, cells, outcome, performer)

    def _performer(self, item: Item, cells: Cells) -> Performer:
        job, session = self._job, self._session
        assert session is not None

        def mark() -> bool:
            won = job.ledger.mark(item.print, item.marks, performer.at)
            item.marks += won
            return won

        gate = Gate(None if job.dry_run else mark, job.bot.background)
        session.guard.policy = gate
        performer = Performer(
            session,
            job.move,
            job.bot.steps,
            cells,
            gate,
            job.files / item.print.identity[:12],
            saved=lambda event: job.ledger.note(item.print, [event]),
            timings=job.timings,
            detours=job.detours,
            guide=job.guide,
        )
        return performer

    async def _signed_out(self) -> bool:
        with suppress(Stuck):
            if self._job.account is not None and self._session is not None:
                return await self._job.account.prompt(self._session) is not None
        return False

    def _stopped(self, performer: Performer | None, error: RowError) -> Outcome:
        """Once a row is marked, only the same form with errors shows that nothing was saved."""
        said = str(error)
        if performer is None:
            return Outcome("failed", said[:1].upper() + said[1:])
        if isinstance(error, NothingSaved) or (
            isinstance(error, Refused) and not performer.gate.marked
        ):
            return Outcome(
                "rejected",
                said[:1].upper() + said[1:] if said.startswith(("no ", "the ")) else said,
            )
        steps, at = performer.steps, performer.at
        where = (
            f"Step {at + 1} ({steps[at].describe(self._job.bot.task)})"
            if at < len(steps)
            else "At the end"
        )
        if not performer.gate.marked:
            return Outcome("failed", f"{where}: {said}")
        done = [str(n + 1) for n, step in enumerate(steps[:at]) if step.write]
        state = f"Half saved by step {', '.join(done)}." if done else "A write was sent."
        return Outcome("needs_review", f"{state} {where}: {said}")

    async def _finish(
        self, item: Item, cells: Cells, outcome: Outcome, performer: Performer | None
    ) -> Outcome:
        job = self._job
        hidden = [cells.values[name] for name in job.bot.password_columns if cells.values[name]]
        picture = job.folder / f"line-{item.row.line}.png"
        wanted = outcome.status != "succeeded" and self._session is not None
        if (
            wanted
            and self._session
            and await self._session.screenshot(picture, [*hidden, *job.secrets.values()])
        ):
            outcome = replace(outcome, screenshot=str(picture.resolve()))
        outcome = replace(
            outcome,
            message=job.secrets.mask(outcome.message, *hidden),
            extracted={
                name: job.secrets.mask(text, *hidden) for name, text in outcome.extracted.items()
            },
        )
        if not job.dry_run:
            writes = performer.gate.writes if performer else []
            events: list[Event] = [(None, f"{w.method} answered {w.status}") for w in writes]
            if not job.ledger.finish(item.print, item.marks, outcome, events):
                raise Taken("Another run is sending this row.")
        return outcome
