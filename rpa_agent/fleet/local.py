"""A run on a worker of its own, in this process or in one that is started for it."""

from __future__ import annotations

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from rpa_agent.browser.runtime import Runtime
from rpa_agent.fleet import roster
from rpa_agent.fleet.ending import end_if_over, stop_run
from rpa_agent.fleet.lanes import Lanes
from rpa_agent.fleet.order import Kit
from rpa_agent.fleet.plan import OPEN, Offer, Plan, find_run
from rpa_agent.fleet.watching import Watcher
from rpa_agent.fleet.worker import Worker
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import cases, sites, tries
from rpa_agent.model.errors import InputError, RpaError
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.shortcuts import ROWS_TO_EARN


def new_owner() -> str:
    return f"run-{uuid.uuid4().hex[:8]}"


def run_here(
    ledger: Ledger,
    run: str,
    enter: Callable[[str], object],
    kit: Kit,
    *,
    owner: str | None = None,
    lanes: int = 1,
    headed: bool = False,
    watcher: Watcher | None = None,
    runtime: Runtime | None = None,
) -> None:
    """Carry out a run. `enter` makes it the named worker's, once that is on the roster."""
    name, watcher = owner or new_owner(), watcher or Watcher()
    worker = Worker(
        ledger, name, Offer(run=run), lanes=lanes, headed=headed, kit=kit, watcher=watcher
    )
    with first_signal_calls(worker.leave), worker:
        roster.bury(ledger)
        enter(name)
        with ledger.reading() as db:
            count = sa.select(sa.func.count()).where(cases.c.run == run)
            new = db.scalar(count.where(cases.c.status.in_(OPEN))) or 0
            done = db.scalar(count.where(cases.c.earlier, cases.c.status.not_in(OPEN))) or 0
        watcher.starting(new, done)
        kit.shortcuts = new > ROWS_TO_EARN
        refused = sa.select(cases).filter_by(run=run, status="rejected", earlier=False, worker=None)
        with ledger.reading() as db:
            for case in db.execute(refused.order_by(cases.c.place)):
                watcher.note(f"Line {case.line} rejected: {case.message}")
        try:
            if new or worker.has_webhook:
                serving = worker.serve(lambda lanes: _knock(ledger, worker, run, lanes), runtime)
                (runtime or asyncio).run(serving)
        except RpaError as error:
            with ledger.writing() as db:
                stop_run(db, run, str(error))
            raise
        finally:
            with ledger.writing() as db:
                end_if_over(db, run, ledger.now())


async def _knock(ledger: Ledger, worker: Worker, run: str, lanes: Lanes) -> None:
    """Open the site while the engine starts. A wrong address or password ends the command."""
    with ledger.reading() as db:
        plan = Plan.of_run(find_run(db, run))
        site = plan.stages[0].site
        fresh = sa.exists().where(
            cases.c.run == run, cases.c.status == "waiting", cases.c.stage == 0
        )
        held = sa.exists().where(sites.c.site == site, sites.c.next_at > ledger.now())
        in_use = sa.exists().where(tries.c.site == site, tries.c.ended.is_(None))
        if not db.scalar(sa.select(fresh & ~held & ~in_use)):
            return
    job = worker.order(run).job(0)
    async with lanes.lane(job) as lane:
        try:
            await lane.enter()
        except Stuck as error:
            if not str(error).endswith(("429.", "503.")):  # the rows will wait as they are told
                raise InputError(f"Cannot open {job.move.url}: {error}") from None


def run_apart(ledger: Ledger, run: str, owner: str, secrets: Mapping[str, str], lanes: int) -> None:
    """Carry out a stored run in a process of its own, which outlives this one."""
    orders = {"workspace": str(ledger.workspace.root), "run": run, "owner": owner, "lanes": lanes}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "rpa_agent.fleet.local"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=os.name == "posix",
    )
    given = json.dumps({**orders, "secrets": dict(secrets)}).encode()
    assert child.stdin is not None
    with child.stdin as pipe:
        pipe.write(given)
    threading.Thread(target=child.wait, daemon=True).start()


@contextmanager
def first_signal_calls(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM asks for a stop. The second one acts as it would have."""
    in_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if in_main
    }

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def ask_to_stop(*_: object) -> None:
        restore()
        stop()

    for number in before:
        signal.signal(number, ask_to_stop)
    try:
        yield
    finally:
        restore()


def _main() -> None:
    given = json.load(sys.stdin)
    with Ledger.of(Workspace(Path(given["workspace"]))) as ledger, suppress(RpaError):
        kit, owner, lanes = Kit(given["secrets"]), given["owner"], given["lanes"]
        run_here(ledger, given["run"], lambda name: None, kit, owner=owner, lanes=lanes)


if __name__ == "__main__":
    _main()
