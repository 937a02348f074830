"""Who is at work: heartbeats, and what becomes of the rows of a worker that has none."""

from __future__ import annotations

import socket
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from filelock import FileLock, Timeout

from rpa_agent.fleet.ending import INTERRUPTED, Notify, end_if_over, stop_run
from rpa_agent.fleet.plan import Offer
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import Record, cases, runs, tries, workers
from rpa_agent.model.errors import InputError

BEAT_S = 1.0
DEAD_S = 10.0
"""A worker that has been silent for this long has lost its rows."""
HELD = cases.c.status.in_(["queued", "working"])
_AT_WORK = workers.c.state.in_(["up", "leaving"])


class Peer(NamedTuple):
    name: str
    lanes: int
    offer: Offer


def peers(db: sa.Connection) -> list[Peer]:
    """The workers that take rows."""
    found = db.execute(sa.select(workers).filter_by(state="up").order_by(workers.c.name))
    return [Peer(one.name, one.lanes, Offer(*one.offer)) for one in found]


def _lock_file(ledger: Ledger, life: str) -> Path:
    return ledger.workspace.private / "workers" / f"{life}.lock"


def _has_died_here(ledger: Ledger, life: str) -> bool:
    """A worker in the same workspace need not be waited for: its lock goes with its process."""
    if not (path := _lock_file(ledger, life)).exists():
        return False
    try:
        with FileLock(path, blocking=False):
            return True
    except Timeout:
        return False


def find_dead(ledger: Ledger, *, by_silence: bool = True) -> list[Record]:
    with ledger.reading() as db:
        at_work = db.execute(sa.select(workers).where(_AT_WORK)).all()
    late = ledger.now() - DEAD_S
    return [w for w in at_work if (by_silence and w.beat < late) or _has_died_here(ledger, w.life)]


def _take_rows(db: sa.Connection, worker: str, now: float) -> None:
    """With its try ended it can mark nothing more, and a row that it did mark needs review."""
    lost = {"ended": now, "status": "lost", "message": "The worker stopped."}
    db.execute(tries.update().filter_by(worker=worker, ended=None).values(lost))
    db.execute(
        cases.update().filter_by(worker=worker).where(HELD).values(status="waiting", worker=None)
    )


def dismiss(ledger: Ledger, worker: Record, state: str, notify: Notify | None = None) -> bool:
    """Take a worker's rows from it, unless it has been heard from since `worker` was read."""
    same = workers.update().filter_by(name=worker.name, life=worker.life, beat=worker.beat)
    with ledger.writing() as db:
        if not db.execute(same.where(_AT_WORK).values(state=state)).rowcount:
            return False
        _take_rows(db, worker.name, now := ledger.now())
        for run in db.scalars(sa.select(runs.c.id).filter_by(owner=worker.name, ended=None)).all():
            stop_run(db, run, INTERRUPTED)
            end_if_over(db, run, now, notify)
    if _has_died_here(ledger, worker.life):
        _lock_file(ledger, worker.life).unlink(missing_ok=True)
    return True


def bury(ledger: Ledger) -> None:
    """For a command that shows or steers runs while no worker may be there to notice a death."""
    for worker in find_dead(ledger):
        dismiss(ledger, worker, "dead")


class Post:
    """One worker's place on the roster."""

    def __init__(self, ledger: Ledger, name: str, lanes: int, offer: Offer) -> None:
        self._ledger, self.name, self.offer, self.note = ledger, name, offer, ""
        self._lanes, self._life, self.state = lanes, uuid.uuid4().hex, "up"
        self._lock = FileLock(_lock_file(ledger, self._life), thread_local=False)
        self._mine = workers.update().filter_by(name=name, life=self._life)

    def take(self) -> None:
        ledger, deadline = self._ledger, time.monotonic() + DEAD_S + 2 * BEAT_S
        self._lock.acquire()
        while True:
            for worker in find_dead(ledger):
                if worker.name == self.name:
                    dismiss(ledger, worker, "dead")
            me = {"name": self.name, "life": self._life, "host": socket.gethostname()}
            me |= {"lanes": self._lanes, "started": ledger.now(), **self._news()}  # type: ignore[dict-item]
            with ledger.writing() as db:
                taken = ledger.upsert(workers, workers.c.state.not_in(["up", "leaving"]))
                if db.execute(taken.returning(workers.c.name), me).first():
                    return
            if time.monotonic() > deadline:
                self._release()
                raise InputError(f'A worker named "{self.name}" is at work. Choose another --name.')
            time.sleep(BEAT_S / 4)

    def _news(self) -> dict[str, Any]:
        bots, sites, secrets, run = self.offer
        offer = [sorted(bots), sorted(sites), sorted(secrets), run]
        return {"beat": self._ledger.now(), "state": self.state, "offer": offer, "note": self.note}

    def beat(self) -> bool:
        """False if another worker has taken the name. One that was taken for dead is back."""
        self._ledger.set_clock()
        with self._ledger.writing() as db:
            return db.execute(self._mine.values(self._news())).rowcount == 1

    def hand_back(self, *, unless: Callable[[], bool]) -> None:
        """Give up rows that are in this worker's name, and that its queue has lost."""
        with self._ledger.writing() as db:
            if not unless():
                _take_rows(db, self.name, self._ledger.now())

    def leave(self, notify: Notify | None) -> None:
        with self._ledger.reading() as db:
            me = db.execute(sa.select(workers).filter_by(name=self.name, life=self._life)).first()
        if me is not None:
            dismiss(self._ledger, me, "left", notify)
        self._release()

    def _release(self) -> None:
        self._lock.release()
        _lock_file(self._ledger, self._life).unlink(missing_ok=True)
