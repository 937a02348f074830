"""A worker: a process with lanes, a queue and a heartbeat. `rpa run` is one that serves one run."""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import sqlalchemy as sa

from rpa_agent.browser.launch import launcher
from rpa_agent.browser.runtime import Runtime
from rpa_agent.fleet import roster
from rpa_agent.fleet.claims import Claims
from rpa_agent.fleet.ending import INTERRUPTED, IS_OVER, Notify, end_if_over, has_rows
from rpa_agent.fleet.lanes import IDLE_S, Lanes
from rpa_agent.fleet.order import Kit, Order
from rpa_agent.fleet.plan import Offer, Plan, find_run
from rpa_agent.fleet.sending import Sender
from rpa_agent.fleet.watching import Watcher
from rpa_agent.fleet.webhook import Webhook
from rpa_agent.ledger.database import Ledger, LedgerDown
from rpa_agent.ledger.schema import Record, cases, runs
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import checked_name

if TYPE_CHECKING:
    from rpa_agent.fleet.engine import Engine

MOST_LANES = 32
_ROUND_S = 0.2
_LAST_DELIVERIES_S = 10
_OPEN_RUNS = (
    sa.select(runs, IS_OVER.label("is_over"), has_rows("waiting").label("waits"))
    .where(runs.c.state.in_(["running", "stopping"]))
    .where(runs.c.owner.is_not_distinct_from(sa.bindparam("of", type_=sa.Text)))
    .order_by(runs.c.fed)
)
_log = logging.getLogger(__name__)


def check_lanes(lanes: int) -> None:
    if not 1 <= lanes <= MOST_LANES:
        raise InputError(f"--workers must be from 1 to {MOST_LANES}.")


class Worker:
    def __init__(
        self,
        ledger: Ledger,
        name: str,
        offer: Offer,
        *,
        lanes: int = 1,
        headed: bool = False,
        kit: Kit | None = None,
        watcher: Watcher | None = None,
    ) -> None:
        check_lanes(lanes)
        self.name, self._ledger, self._lanes, self._headed = (
            checked_name(name, "worker"),
            ledger,
            lanes,
            headed,
        )
        self._kit, self._watcher = kit or Kit(), watcher or Watcher()
        self._settings, self._webhook = Settings.from_environment(), Webhook.from_environment()
        given = (
            name.removeprefix("RPA_SECRET_")
            for name, value in os.environ.items()
            if name.startswith("RPA_SECRET_") and value
        )
        secrets = {*offer.secrets, *given, *self._kit.secrets}
        self.post = roster.Post(ledger, name, lanes, offer._replace(secrets=secrets))
        self._run, self._orders = offer.run, dict[str, Order]()
        self._nudge, self._over, self._leaving = (threading.Event() for _ in range(3))
        self._in_hand, self._held, self._company = Counter[str](), 0, 0
        self._complaint = ""
        self._looked_at: set[str] = set()
        self._workflows: set[asyncio.Task[Any]] = set()
        self._claims = Claims(ledger, name, self._notify)

    def __enter__(self) -> Self:
        """Join the roster."""
        self.post.take()
        self._steady_since = self._last_beat = self._busy_at = time.monotonic()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._sign_off()
        for site, timings in self._kit.timings.items():
            timings.save(Timings.file(self._ledger.workspace, site))

    def _sign_off(self, notify: Notify | None = None) -> None:
        self._over.set()
        self._heart.join()
        self.post.leave(notify)

    @property
    def has_webhook(self) -> bool:
        return self._webhook is not None

    def leave(self) -> None:
        """Finish the rows in hand, and start no more. It can be called from a signal handler."""
        self._leaving.set()

    async def serve(
        self,
        first: Callable[[Lanes], Awaitable[None]] | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        """Until its run ends, or it is asked to leave. `first` is done while the engine starts."""
        self._loop = asyncio.get_running_loop()
        starting = asyncio.ensure_future(asyncio.to_thread(self._start_engine))
        async with launcher(self._settings, headed=self._headed, runtime=runtime) as browsers:
            lanes = Lanes(browsers, self._lanes)
            self._sender = Sender(
                self._claims, lanes, self._watcher, lambda: self._company > 1, self._leaving
            )
            opening = asyncio.ensure_future(first(lanes) if first else asyncio.sleep(0))
            try:
                await starting
                with self._engine.serving(self.name, self, shared=self._run is None):
                    await opening
                    await self._work(lanes)
            finally:
                self.leave()
                opening.cancel()
                await asyncio.gather(opening, return_exceptions=True)
                await lanes.close()

    def _start_engine(self) -> None:
        from rpa_agent.fleet import engine

        self._engine: Engine = engine.Engine(self._ledger)
        self._engine.open_queues(self.name, shared=self._run is None)

    async def _work(self, lanes: Lanes) -> None:
        keeper = asyncio.ensure_future(asyncio.to_thread(self._keep))
        while not keeper.done():
            await asyncio.wait([keeper], timeout=roster.BEAT_S)
            await lanes.close(IDLE_S)
        await keeper
        # DBOS has yet to note that their workflows ended.
        if ending := [task for task in self._workflows if not task.done()]:
            await asyncio.wait(ending, timeout=5)

    # What DBOS calls.

    async def send(self, run: str, places: list[int]) -> None:
        if task := asyncio.current_task():
            self._workflows.add(task)
            task.add_done_callback(self._workflows.discard)
        mine = sa.select(cases).filter_by(run=run, status="queued", worker=self.name)
        with self._ledger.reading() as db:
            found = db.execute(mine.where(cases.c.place.in_(places)).order_by(cases.c.place)).all()
        if found:
            order = self.order(run)
            self._in_hand[run] += len(found)
            self._held += len(found)
            await asyncio.gather(*(self._send_one(order, case) for case in found))

    async def _send_one(self, order: Order, case: Record) -> None:
        try:
            await self._sender.send(order, case)
        finally:
            self._in_hand[order.id] -= 1
            self._held -= 1
            if self._held <= self._lanes or order.plan.is_process:
                self._nudge.set()

    def fire(self, when: str, schedule: dict[str, Any]) -> None:
        from rpa_agent.fleet.schedules import fire

        self._watcher.note(fire(self._ledger, when, schedule, self._notify))
        self._nudge.set()

    def deliver(self, event: dict[str, Any]) -> None:
        if self._webhook is not None:
            self._webhook.post(event, self._watcher.note)

    def order(self, run: str) -> Order:
        if run not in self._orders:
            with self._ledger.reading() as db:
                self._orders[run] = Order(self._ledger, find_run(db, run), self._kit)
        return self._orders[run]

    def _notify(self, db: sa.Connection, event: dict[str, Any]) -> None:
        if self._webhook is not None:
            self._engine.enqueue_event(db, self.name, {**event, "at": self._ledger.now()})

    # Its own threads, so that a busy event loop is not taken for a dead worker.

    def _beat(self) -> None:
        while not self._over.wait(roster.BEAT_S):
            with suppress(LedgerDown):
                if not self.post.beat():
                    self._watcher.note(f'Another worker has taken the name "{self.name}".')
                    self.leave()
                # After a stall of the ledger or of this machine, all the others look dead.
                if time.monotonic() - self._last_beat > roster.DEAD_S / 2:
                    self._steady_since = time.monotonic() + roster.DEAD_S / 2
                self._last_beat = time.monotonic()

    def _keep(self) -> None:
        from rpa_agent.fleet.assigning import Assigner

        assigner = Assigner(self._ledger, self._engine, self.name, self._lanes)
        patrol_at = 0.0
        while True:
            self._nudge.clear()
            try:
                if time.monotonic() > patrol_at:
                    patrol_at = time.monotonic() + roster.BEAT_S
                    self._patrol()
                    if self._run is None:  # so that a trained policy is loaded before it is needed
                        assigner.dispatcher.follow()
                        self.post.note = assigner.dispatcher.note
                if self._round(assigner.assign):
                    break
            except Exception as error:
                if self._leaving.is_set() and not self._held:
                    return
                self._complain(error)
            self._nudge.wait(_ROUND_S)
        self._sign_off(self._notify)
        deadline = time.monotonic() + _LAST_DELIVERIES_S
        while self._webhook and self._engine.undelivered(self.name) and time.monotonic() < deadline:
            time.sleep(0.05)

    def _complain(self, error: Exception) -> None:
        if str(error) != self._complaint:
            self._complaint = str(error)
            _log.error("%s", error, exc_info=not isinstance(error, InputError))

    def _patrol(self) -> None:
        now = time.monotonic()
        steady = self._steady_since <= now < self._last_beat + roster.DEAD_S / 2
        for dead in roster.find_dead(self._ledger, by_silence=steady):
            # Listed first: what is queued after its dismissal is for a worker that has come back.
            stale = self._engine.queued_for(dead.name)
            if dead.name != self.name and roster.dismiss(self._ledger, dead, "dead", self._notify):
                self._engine.cancel(stale)
                if self._run is None:
                    self._engine.pass_on(dead.name, self.name)
                    self._watcher.note(f'Worker "{dead.name}" is gone. Its rows go to the others.')
        if self._held:
            self._busy_at = now
        elif now > self._busy_at + roster.DEAD_S:
            self._busy_at = now
            self.post.hand_back(unless=lambda: bool(self._engine.queued_for(self.name)))
        if self._run is None:
            with self._ledger.reading() as db:
                self._company = sum(peer.offer.run is None for peer in roster.peers(db))

    def _round(self, assign: Callable[[Record], bool]) -> bool:
        """Give out rows, and end the runs that are over. True once this worker is done."""
        if self._leaving.is_set() and self.post.state == "up":
            self.post.state = "leaving"
            self.post.beat()
            if self._run is not None:
                self._claims.stop(self._run, INTERRUPTED)
        with self._ledger.reading() as db:
            open_runs = db.execute(_OPEN_RUNS, {"of": self._run and self.name}).all()
        going = [run for run in open_runs if not run.is_over]
        for run in open_runs:
            if run.is_over:
                with self._ledger.writing() as db:
                    end_if_over(db, run.id, self._ledger.now(), self._notify)
            elif run.waits and run.state == "running" and not self._leaving.is_set():
                try:
                    self._look_for_secrets(run)
                    assign(run)
                except InputError as error:  # a run from a later release must not hold up the rest
                    self._complain(error)
        self._loop.call_soon_threadsafe(self._put_away, {run.id for run in going})
        return not self._held and (self._leaving.is_set() or (self._run is not None and not going))

    def _put_away(self, going: set[str]) -> None:
        """Forget the runs that have ended, and delete the copies of their files."""
        self._looked_at &= going
        for run in [run for run in self._orders if run not in going and not self._in_hand[run]]:
            order = self._orders.pop(run)
            del self._in_hand[run]
            shutil.rmtree(order.uploads, ignore_errors=True)

    def _look_for_secrets(self, run: Record) -> None:
        """The keyring cannot be listed, so it is asked for what each run needs."""
        if self._run or run.id in self._looked_at:
            return
        self._looked_at.add(run.id)
        offer, stages = self.post.offer, Plan.of_run(run).stages
        absent = {(s.site, name) for s in stages for name in s.secrets if name not in offer.secrets}
        if found := {f"{site} {name}" for site, name in absent if Secrets(site).find(name)}:
            self.post.offer = offer._replace(secrets={*offer.secrets, *found})
            self.post.beat()
