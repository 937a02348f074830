"""A lane: one row at a time, under one sign-in."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

from rpa_agent.browser.guard import allow_reads
from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import Launcher
from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.memory import Memory
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import BrowserGone, Unreachable
from rpa_agent.model.errors import RpaError
from rpa_agent.model.outcome import Outcome, Refused, RowError, Stuck
from rpa_agent.model.timings import Timings
from rpa_agent.running.gate import Gate, Taken
from rpa_agent.running.judge import NothingSaved
from rpa_agent.running.performer import Performer
from rpa_agent.running.scout import Scout
from rpa_agent.running.shortcuts import Landing, Notes, Route, Shortcuts
from rpa_agent.running.sprinter import HEAD_START_S, Doubt, HeadStart, Sprinter
from rpa_agent.running.turn import Attempt, Event, Job, Turn

ROWS_PER_BROWSER = 250
"""A browser is replaced after this many rows, so that memory does not grow over a long run."""


class _Try(NamedTuple):
    outcome: Outcome
    performer: Performer | None
    error: RowError | None

    @property
    def passing(self) -> bool:
        """The site or the browser was down."""
        return isinstance(self.error, Unreachable | BrowserGone)


class Lane:
    """It takes turns of any job with the same address, sign-in and known reads as its first."""

    def __init__(self, job: Job, browsers: Launcher) -> None:
        self._job, self._browsers = job, browsers
        self._session: Session | None = None
        self._url = job.move.url
        self._at_entry = False
        self._rows = 0
        self._last: Shortcuts | None = None
        """Those of the last row's bot, if that row succeeded."""
        self._ahead: HeadStart | None = None
        self._idle_since = 0.0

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
        if ahead := self._take_head_start():
            await ahead.cancel()
        if session is not None:
            with suppress(Stuck, TimeoutError):
                async with asyncio.timeout(session.settings.patience):
                    await self._keep(session)
            await session.close()

    async def _keep(self, session: Session) -> None:
        if self._job.account is not None and session.alive:
            self._kept.save(await session.state())

    def _take_head_start(self) -> HeadStart | None:
        ahead, self._ahead = self._ahead, None
        return ahead

    async def _open(self) -> Session:
        if ahead := self._take_head_start():
            await ahead.finish()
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
        self._session.guard.policy = allow_reads
        self._session.dismissed.clear()
        return self._session

    async def enter(self) -> bool:
        """Get to the entry screen. Returns whether that took a sign-in."""
        session, signed_in = await self._open(), False
        if self._job.account is None:
            await session.open(session.url)
        elif signed_in := await self._job.account.enter(session):
            self._url, self._last, session.memory = session.url, None, Memory()
            await self._keep(session)
        if (status := await session.tab.call("pageStatus")) >= 400:
            raise Unreachable(f"the site answered {status}.")
        self._at_entry = True
        return signed_in

    async def attempt(self, turn: Turn) -> Attempt:
        """Try the row once. Raises Taken, or an InputError that no row could get past."""
        self._rows += 1
        job = turn.job
        whole_row = turn.mark is not None and turn.resume is None and job.guide is None
        allowed = job.shortcuts and self._browsers.settings.shortcuts and job.bot.writes
        shortcuts = job.earned if allowed and whole_row else None
        route = shortcuts.route if shortcuts else None
        follows, self._last = self._last is shortcuts, None
        closely = follows and time.monotonic() - self._idle_since < HEAD_START_S
        if shortcuts is None or route is None:
            tried = await self._plainly(turn, shortcuts)
        elif route.earned:
            tried = await self._quickly(turn, shortcuts, route, follows=follows)
        else:
            tried = await self._on_trial(turn, shortcuts, route)
        attempt = await self._conclude(turn, tried)
        if tried.outcome.status == "succeeded":
            self._last = shortcuts
            if closely and shortcuts and shortcuts.route and attempt.wait is None:
                await self._look_ahead(shortcuts.route, job.bot.background)
        self._idle_since = time.monotonic()
        return attempt

    async def _look_ahead(self, route: Route, background: Sequence[str]) -> None:
        if route.earned and route.landing and self._session and self._rows + 1 < ROWS_PER_BROWSER:
            self._ahead = HeadStart(self._session, route, route.landing.url, background)
            await self._ahead.under_way()

    async def _plainly(
        self, turn: Turn, shortcuts: Shortcuts | None, trial: tuple[Route, Notes] | None = None
    ) -> _Try:
        kind = Performer if shortcuts is None else partial(Scout, shortcuts=shortcuts)
        tried = await self._try(turn, kind)
        lost = tried.outcome.status == "failed" and isinstance(tried.error, NotFound)
        if lost and await self._signed_out():
            tried = await self._try(turn, kind)
        if isinstance(tried.performer, Scout) and tried.outcome.status == "succeeded":
            tried.performer.shortcuts.after_plain(tried.performer.lesson, trial)
        return tried

    async def _on_trial(self, turn: Turn, shortcuts: Shortcuts, route: Route) -> _Try:
        """Fill the form the quick way and press nothing. Then do the row the plain way."""
        tried = await self._sprint(replace(turn, mark=None), shortcuts, route, route.landing)
        if tried.passing:
            return tried
        notes = tried.performer.seen if isinstance(tried.performer, Scout) else Notes()
        return await self._plainly(turn, shortcuts, (route, notes))

    async def _quickly(
        self, turn: Turn, shortcuts: Shortcuts, route: Route, *, follows: bool
    ) -> _Try:
        # The opening clicks may set something in the sign-in, which only this bot's last row kept.
        straight = follows and self._rows < ROWS_PER_BROWSER
        tried = await self._sprint(turn, shortcuts, route, route.landing if straight else None)
        succeeded = tried.outcome.status == "succeeded"
        if succeeded or (tried.performer is not None and tried.performer.gate.marked):
            shortcuts.after_quick(succeeded=succeeded)
        elif not tried.passing:
            doubted = isinstance(tried.error, Doubt)
            tried = await self._plainly(turn, shortcuts)
            to_blame = (doubted and not tried.passing) or tried.outcome.status == "succeeded"
            if to_blame and shortcuts.route is route:
                shortcuts.doubt()
        return tried

    async def _sprint(
        self, turn: Turn, shortcuts: Shortcuts, route: Route, landing: Landing | None
    ) -> _Try:
        ahead = self._take_head_start()
        landed = ahead is not None and await ahead.finish() and ahead.route is route
        kind = partial(Sprinter, shortcuts=shortcuts, route=route, landing=landing, landed=landed)
        return await self._try(turn, kind, quick=True, enters=landing is None)

    async def _try(
        self,
        turn: Turn,
        kind: Callable[..., Performer],
        *,
        quick: bool = False,
        enters: bool = True,
    ) -> _Try:
        performer, error = None, None
        try:
            if not enters:
                await self._open()
            elif not self._at_entry:
                await self.enter()
            performer = self._performer(turn, kind, Timings() if quick else turn.job.timings)
            await performer.session.tab.shrink(quick)
            try:
                outcome = await performer.perform()
            finally:
                performer.note_stop()
        except RowError as caught:
            outcome = _stopped(turn, performer, error := caught)
        except RpaError as caught:
            if isinstance(caught, Taken) or performer is None or not performer.gate.marked:
                raise
            outcome = _stopped(turn, performer, Stuck(str(caught)))
        finally:
            self._at_entry = False
            if self._session is not None:
                self._session.guard.policy = allow_reads
        if performer is not None and performer.gate.fault is not None:
            raise performer.gate.fault
        return _Try(outcome, performer, error)

    def _performer(self, turn: Turn, kind: Callable[..., Performer], timings: Timings) -> Performer:
        job, session, mark = turn.job, self._session, turn.mark
        assert session is not None
        gate = Gate(mark and (lambda: mark(performer.at)), job.bot.background)
        session.guard.policy = gate
        performer: Performer = kind(
            session,
            job.move,
            job.bot.steps,
            turn.cells,
            gate,
            turn.files,
            saved=turn.saved,
            timings=timings,
            detours=job.detours,
            guide=job.guide,
            mender=job.mender,
            resume=turn.resume,
        )
        return performer

    async def _signed_out(self) -> bool:
        with suppress(Stuck):
            if self._job.account is not None and self._session is not None:
                return await self._job.account.prompt(self._session) is not None
        return False

    async def _conclude(self, turn: Turn, tried: _Try) -> Attempt:
        outcome, performer, error = tried
        job, values, session, wait = turn.job, turn.cells.values, self._session, None
        hidden = [values[name] for name in job.bot.password_columns if values[name]]
        if session is not None:
            wait, session.guard.wait = session.guard.wait, None
            if outcome.status != "succeeded" and await session.screenshot(
                turn.picture, [*hidden, *job.secrets.values()]
            ):
                outcome = replace(outcome, screenshot=str(turn.picture.resolve()))
        outcome = replace(
            outcome,
            message=job.secrets.mask(outcome.message, *hidden),
            extracted={
                name: job.secrets.mask(text, *hidden) for name, text in outcome.extracted.items()
            },
        )
        trail = []
        if performer is not None:
            task = job.bot.task
            trail = [Event(n, step.describe(task), ms) for n, step, ms in performer.taken]
            trail += [Event(None, f"{w.method} answered {w.status}") for w in performer.gate.writes]
        if isinstance(performer, Scout) and performer.used:
            trail.append(Event(None, f"shortcuts: {', '.join(performer.used)}"))
        if tried.passing:
            await self._close()
        # A live page may have redrawn itself, so a missing element is worth a second look.
        tries = 4 if tried.passing else 2 if isinstance(error, NotFound) else 1
        return Attempt(outcome, trail, tries, isinstance(error, Unreachable), wait)


def _stopped(turn: Turn, performer: Performer | None, error: RowError) -> Outcome:
    """Once a row is marked, only the same form with errors shows that nothing was saved."""
    said = str(error)
    if performer is None:
        return Outcome("failed", said[:1].upper() + said[1:])
    if isinstance(error, NothingSaved) or (
        isinstance(error, Refused) and not performer.gate.marked
    ):
        return Outcome(
            "rejected", said[:1].upper() + said[1:] if said.startswith(("no ", "the ")) else said
        )
    steps, at = performer.steps, performer.at
    task = turn.job.bot.task
    where = f"Step {at + 1} ({steps[at].describe(task)})" if at < len(steps) else "At the end"
    if not performer.gate.marked:
        return Outcome("failed", f"{where}: {said}")
    done = [str(n + 1) for n, step in enumerate(steps[:at]) if step.write]
    state = f"Half saved by step {', '.join(done)}." if done else "A write was sent."
    return Outcome("needs_review", f"{state} {where}: {said}")
