"""`rpa run`: a file of rows through a bot."""

from __future__ import annotations

import asyncio
import datetime
import json
import uuid
from collections import deque
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from rpa_agent.browser.launch import Launcher, launcher
from rpa_agent.browser.signin import Account
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Refused, Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.table import Table
from rpa_agent.model.text import digest
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.cells import Cells, date_order
from rpa_agent.running.gate import Taken
from rpa_agent.running.identity import (
    Item,
    Scheme,
    check_keys,
    hint_of,
    named_rows,
    sort_rows,
    standing,
)
from rpa_agent.running.lane import Lane
from rpa_agent.running.ledger import Ledger
from rpa_agent.running.performer import Guide, Mender
from rpa_agent.running.report import Run, check_destination
from rpa_agent.running.turn import Job
from rpa_agent.running.worker import send_row

MOST_WORKERS = 32
MOST_IN_A_ROW = 5
"""The run stops after this many rows in a row that failed or need review."""


class Watcher:
    """Hears how a run is going."""

    def starting(self, new: int, done: int) -> None: ...

    def finished(self, line: int, outcome: Outcome) -> None: ...

    def note(self, text: str) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Options:
    out: Path | None = None
    url: str | None = None
    user: str | None = None
    workers: int = 1
    limit: int | None = None
    headed: bool = False
    dry_run: bool = False
    again: Collection[str] = ()
    edits_are_new: bool = False
    secrets: dict[str, str] | None = None
    mender: Callable[[Job], Mender] | None = None
    """Makes what repairs the bot. With none, a row stops where the page has changed."""
    watcher: Watcher = field(default_factory=Watcher)


def scope_of(bot: Bot, url: str | None) -> str:
    return f"{bot.id} {Move(bot.url, url).site}"


class Batch:
    def __init__(
        self, workspace: Workspace, name: str, bot: Bot, table: Table, options: Options
    ) -> None:
        """Check everything that can be checked without a browser."""
        if not 1 <= options.workers <= MOST_WORKERS or (options.limit or 0) < 0:
            raise InputError(f"--workers must be from 1 to {MOST_WORKERS}, and --limit at least 0.")
        if options.user:
            bot = bot.model_copy(update={"sign_in": SignIn(user=options.user)})
        self.workspace, self.name, self.bot, self.table, self.options = (
            workspace,
            name,
            bot,
            table,
            options,
        )
        self.stopped = ""
        """Why no further row will be started."""
        self._move = Move(bot.url, options.url)
        self._secrets = Secrets(origin(self._move.url), options.secrets)
        self._settings = Settings.from_environment()
        check_destination(options.out, table)
        check_keys(bot, table)
        self._dates = date_order(bot, table)
        self._again = named_rows(bot, table, options.again)
        self._account = Account(bot.task.site, bot.sign_in, self._secrets) if bot.sign_in else None
        self._bad_in_a_row = 0

    def stop(self) -> None:
        """Finish the rows in hand, and start no more."""
        self.stopped = self.stopped or "The run was interrupted."

    async def run(self, guide: Guide | None = None, *, rehearsing: bool = False) -> Run:
        bot, options = self.bot, self.options
        hints = [hint_of(self._secrets.get(name)) for name in bot.task.secrets]
        version = digest(bot.task.model_dump_json(), hints)
        run_id = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
        folder = self.workspace.private / "runs" / run_id
        with Ledger(self.workspace, scope_of(bot, options.url), run_id) as ledger:
            items = sort_rows(
                bot,
                self.table,
                ledger,
                version=version,
                again=self._again,
                edits_are_new=options.edits_are_new,
            )
            if rehearsing:  # a path with a gap needs a row that can still be sent
                items = [item for item in items if guide is None or item.outcome is None][
                    :1
                ] or items[:1]
            items = items[: options.limit]
            fresh = [item for item in items if item.outcome is None]
            options.watcher.starting(len(fresh), len(items) - len(fresh))
            out = options.out or folder / "results.csv"
            files = out.with_name(f"{out.stem}-files")
            detours = Detours.file(self.workspace, self.name)
            self._job = Job(
                *(
                    self.workspace,
                    bot,
                    self._move,
                    self._account,
                    self._secrets,
                ),
                timings=Timings.named(self.workspace, bot.task.site),
                detours=cache(lambda: Detours.load(detours) if detours.exists() else Detours()),
                guide=guide,
            )
            self._job.mender = options.mender(self._job) if options.mender else None
            self._ledger, self._folder, self._files = ledger, folder, files
            folder.mkdir(parents=True)
            with FileLock(folder / "running.lock"):
                await self._send(fresh)
            await self._await_others(items)
        self._job.timings.save(Timings.file(self.workspace, bot.task.site))
        for item in items:
            item.outcome = item.outcome or Outcome("failed", f"Not tried. {self.stopped}")
        result = Run.of(bot, self.table, items, out, stopped=self.stopped)
        result.save(fallback=folder / "results.csv")
        return result

    def _cells(self, item: Item) -> Cells:
        folder = self.table.source.parent if self.table.source else Path()
        return Cells(self.bot.task, self.table.values(item.row), self._secrets, folder, self._dates)

    async def _send(self, items: list[Item]) -> None:
        ledger, self._queue = self._ledger, deque[Item]()
        for item in items:
            try:
                self._cells(item).check(self.bot)
                self._queue.append(item)
            except Refused as error:  # not kept in the ledger: a missing file may turn up
                self._done(item, Outcome("rejected", self._secrets.mask(str(error))))
        if not self._queue:
            return
        if not self.options.dry_run:
            ledger.add_fact("scheme", json.dumps(Scheme.of(self.bot)))
        self._goal = digest(self.bot.task.goal.model_dump_json())
        self._confirmed = (
            self._goal in ledger.facts("confirmed") or not self.bot.writes or self.options.dry_run
        )
        async with (
            launcher(self._settings, headed=self.options.headed) as browsers,
            AsyncExitStack() as stack,
        ):
            first = await stack.enter_async_context(Lane(self._job, browsers))
            try:
                await first.enter()
            except Stuck as error:
                raise InputError(f"Cannot open {self._move.url}: {error}") from None
            try:
                await self._work(first, until_confirmed=True)
                workers = await self._crew(first, browsers, stack)
                await asyncio.gather(*(self._work(worker) for worker in workers))
            except InputError as error:
                self.stopped = str(error)

    async def _crew(self, first: Lane, browsers: Launcher, stack: AsyncExitStack) -> list[Lane]:
        """One worker for each row in flight, if the site lets each have its own sign-in."""
        wanted = min(self.options.workers, len(self._queue))
        if wanted < 2 or self.stopped:
            return [first]
        if not (self.bot.sign_in and self.bot.sign_in.by_hand):
            others = [
                await stack.enter_async_context(Lane(self._job, browsers))
                for _ in range(wanted - 1)
            ]
            entered = await asyncio.gather(
                *(worker.enter() for worker in others), return_exceptions=True
            )
            if refusal := next((e for e in entered if isinstance(e, InputError)), None):
                raise refusal
            try:
                if not (any(e is True for e in entered) and await first.enter()):
                    return [first, *others]
            except Stuck:
                return [first]
        self.options.watcher.note("Only one sign-in can be had, so rows go one at a time.")
        return [first]

    async def _work(self, worker: Lane, *, until_confirmed: bool = False) -> None:
        ledger = self._ledger
        while self._queue and not self.stopped and not (until_confirmed and self._confirmed):
            item = self._queue.popleft()
            try:
                entry = ledger.entries(item.print.identity).get(item.print.identity)
                if entry is not None and entry.marks != item.marks:
                    raise Taken
                outcome = await send_row(
                    worker,
                    self._job,
                    ledger,
                    item,
                    self._cells(item),
                    self._files,
                    self._folder,
                    dry_run=self.options.dry_run,
                )
            except Taken:
                item.earlier, outcome = (
                    True,
                    Outcome("needs_review", "Another run is sending this row."),
                )
                self._done(item, outcome)
                continue
            except InputError as error:
                self.stopped = str(error)
                return
            self._done(item, outcome)
            self._bad_in_a_row = (
                self._bad_in_a_row + 1 if outcome.status in ("failed", "needs_review") else 0
            )
            if outcome.status == "succeeded" and not self._confirmed:
                self._confirmed = True
                ledger.add_fact("confirmed", self._goal)
            elif outcome.status == "needs_review" and not self._confirmed:
                self.stopped = (
                    f"Line {item.row.line} needs review, and this bot has never succeeded here. "
                    "Check its goal."
                )
            elif self._bad_in_a_row >= MOST_IN_A_ROW:
                self.stopped = f"{MOST_IN_A_ROW} rows in a row failed or need review."

    def _done(self, item: Item, outcome: Outcome) -> None:
        item.outcome = outcome
        self.options.watcher.finished(item.row.line, outcome)

    async def _await_others(self, items: list[Item]) -> None:
        """Give the rows that another run took the outcome that it finds."""
        ledger = self._ledger
        for item in items:
            while item.earlier and item.outcome and item.outcome.status == "needs_review":
                entry = ledger.entries(item.print.identity).get(item.print.identity)
                if entry is not None:
                    item.outcome = standing(entry, item.print) or entry.outcome
                if (
                    entry is None
                    or entry.status != "sending"
                    or self.stopped
                    or not self._is_running(entry.run)
                ):
                    break
                await asyncio.sleep(0.05)

    def _is_running(self, run: str) -> bool:
        try:
            with FileLock(self._folder.with_name(run) / "running.lock", blocking=False):
                return False
        except Timeout:
            return True
