"""Giving rows to workers' queues: a plain batch in chunks, a process task by task."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import sqlalchemy as sa

from rpa_agent.fleet.engine import Engine
from rpa_agent.fleet.plan import Plan, plan_in
from rpa_agent.fleet.roster import HELD, Peer, peers
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import Record, cases, runs

if TYPE_CHECKING:
    from rpa_agent.fleet.dispatching import LiveDispatcher

LARGEST_CHUNK = 100
"""A workflow costs about as much as a fast row, so a batch's rows share one."""
CASES_A_LANE = 8
"""No new case of a run is begun while each lane has this many of its tasks."""
_HOLDING = sa.select(sa.func.count()).where(HELD, cases.c.worker == sa.bindparam("worker"))


class Assigner:
    """Each worker has one. It takes chunks for its own worker, and dispatches tasks to any."""

    def __init__(self, ledger: Ledger, engine: Engine, worker: str, lanes: int) -> None:
        self._ledger, self._engine, self._worker, self._lanes = ledger, engine, worker, lanes

    @cached_property
    def dispatcher(self) -> LiveDispatcher:
        from rpa_agent.fleet.dispatching import LiveDispatcher

        return LiveDispatcher(self._ledger)

    def assign(self, run: Record) -> bool:
        """Whether anything was given out."""
        plan = plan_in(run.plan)
        with self._ledger.reading() as db:
            # Looking first keeps an idle worker from taking the ledger's lock.
            staff = self._staff(db, run)
            if not (self._tasks if plan.is_process else self._chunk)(db, run, plan, staff):
                return False
        if plan.is_process and len(staff) > 1:
            self.dispatcher.follow()
            self.dispatcher.learn()
        with self._ledger.writing() as db:
            staff = self._staff(db, run)
            if plan.is_process:
                given = [
                    self._dispatch(db, run, plan, staff, *task)
                    for task in self._tasks(db, run, plan, staff)
                ]
            elif given := self._chunk(db, run, plan, staff):
                self._give(db, run, self._worker, given)
        self._engine.wake(self._worker)
        return bool(given)

    def _staff(self, db: sa.Connection, run: Record) -> list[Peer]:
        return [peer for peer in peers(db) if peer.offer.run == (run.owner and run.id)]

    def _waiting(self, db: sa.Connection, run: Record, most: int) -> list[int]:
        query = sa.select(cases.c.place).filter_by(run=run.id, status="waiting")
        return list(db.scalars(query.order_by(cases.c.place).limit(most)))

    def _chunk(self, db: sa.Connection, run: Record, plan: Plan, staff: list[Peer]) -> list[int]:
        """The rows that this worker should take now. Chunks shrink so that workers end together."""
        able = [peer.name for peer in staff if not peer.offer.lacks(plan.stages[0])]
        if (
            self._worker not in able
            or db.execute(_HOLDING, {"worker": self._worker}).scalar_one() > self._lanes
        ):
            return []
        shares = 1 if run.owner else 2 * len(able)
        places = self._waiting(db, run, shares * LARGEST_CHUNK)
        return places[: math.ceil(len(places) / shares)]

    def _tasks(
        self, db: sa.Connection, run: Record, plan: Plan, staff: list[Peer]
    ) -> list[tuple[int, int]]:
        """The stage and place of each task to dispatch now. One that no worker can do waits."""
        held = db.scalar(sa.select(sa.func.count()).where(HELD, cases.c.run == run.id)) or 0
        room = CASES_A_LANE * sum(peer.lanes for peer in staff)
        tasks: list[tuple[int, int]] = []
        # Cases begin in order, so those under way are among the first that wait.
        first = sa.select(cases.c.stage, cases.c.place).filter_by(run=run.id, status="waiting")
        waiting = db.execute(first.order_by(cases.c.place).limit(2 * room)).all()
        for stage, place in sorted(waiting, key=lambda task: not task[0]):
            able = any(not peer.offer.lacks(plan.stages[stage]) for peer in staff)
            if able and (stage or held + len(tasks) < room):
                tasks.append((stage, place))
        return tasks

    def _dispatch(
        self,
        db: sa.Connection,
        run: Record,
        plan: Plan,
        staff: list[Peer],
        stage: int,
        place: int,
    ) -> int:
        worker = (
            staff[0].name if len(staff) == 1 else self.dispatcher.choose(db, plan, stage, staff)
        )
        self._give(db, run, worker, [place])
        return place

    def _give(self, db: sa.Connection, run: Record, worker: str, places: Sequence[int]) -> None:
        these = cases.update().filter_by(run=run.id).where(cases.c.place.in_(places))
        db.execute(these.values(status="queued", worker=worker))
        now = self._ledger.now()
        db.execute(runs.update().filter_by(id=run.id).values(fed=now))
        self._engine.enqueue_rows(db, worker, run.id, places)
