"""How a run stops and ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from rpa_agent.fleet.plan import OPEN, plan_in
from rpa_agent.ledger.database import storable
from rpa_agent.ledger.entries import Entry, Print
from rpa_agent.ledger.schema import Record, cases, rows, runs
from rpa_agent.running.identity import standing

INTERRUPTED = "The run was interrupted."
Notify = Callable[[sa.Connection, dict[str, Any]], None]
"""Queues an event for the webhook, in the transaction that makes it true."""


def stop_run(db: sa.Connection, run: str, why: str) -> None:
    """Start no more of its rows. The first reason stands."""
    going = (runs.c.id == run) & runs.c.state.in_(["loading", "running"])
    db.execute(runs.update().where(going).values(state="stopping", why=storable(why)))


def counts_of(db: sa.Connection, run: str) -> dict[str, int]:
    query = sa.select(cases.c.status, sa.func.count()).filter_by(run=run).group_by(cases.c.status)
    return dict(db.execute(query).all())


def has_rows(*statuses: str) -> sa.Exists:
    """A condition on `runs`."""
    return sa.exists().where(cases.c.run == runs.c.id, cases.c.status.in_(statuses))


IS_OVER = ((runs.c.state == "running") & ~has_rows(*OPEN)) | (
    (runs.c.state == "stopping") & ~has_rows("working")
)
"""The run has not ended, and has nothing left to wait for."""


def end_if_over(db: sa.Connection, run_id: str, now: float, notify: Notify | None = None) -> None:
    if (run := db.execute(sa.select(runs).filter_by(id=run_id).where(IS_OVER)).first()) is None:
        return
    if run.state == "stopping":
        _close_open_rows(db, run)
    state = "done" if run.state == "running" else "stopped"
    db.execute(runs.update().filter_by(id=run.id).values(state=state, ended=now))
    if notify is not None:
        facts = {"run": run.id, "name": run.name, "state": state, "why": run.why}
        notify(db, {"event": "run.ended", **facts, "counts": counts_of(db, run.id)})


def _close_open_rows(db: sa.Connection, run: Record) -> None:
    """`failed` says that nothing was saved, so a row that has been sent gets its real outcome."""
    stages, is_open = plan_in(run.plan).stages, (cases.c.run == run.id) & cases.c.status.in_(OPEN)
    its_entry = (rows.c.scope == cases.c.scope) & (rows.c.identity == cases.c.identity)
    own = [cases.c[name].label(f"its_{name}") for name in ("place", "stage", "print", "extracted")]
    not_asked_again = rows.c.marks != sa.func.coalesce(cases.c.again, 0)
    for found in db.execute(
        sa.select(rows, *own).join(cases, its_entry).where(is_open, not_asked_again)
    ).all():
        if (entry := Entry.of(found)).sent and (
            outcome := standing(entry, Print(*found.its_print))
        ):
            values = {"status": outcome.status, "message": outcome.message, "earlier": True}
            if outcome.status == "succeeded" and found.its_stage + 1 < len(stages):
                said = (
                    f"Not followed beyond {stages[found.its_stage].name}, which is done. {run.why}"
                )
                values |= {"status": "failed", "message": said}
            one = cases.update().filter_by(run=run.id, place=found.its_place)
            db.execute(one.values(**values, extracted=found.its_extracted | outcome.extracted))
    not_tried = sa.case((cases.c.message == "", f"Not tried. {run.why}"), else_=cases.c.message)
    for n, stage in enumerate(stages):
        why = sa.literal(f"{stage.name}: " if len(stages) > 1 else "").concat(not_tried)
        left = cases.update().where(is_open, cases.c.stage == n)
        db.execute(left.values(status="failed", message=why, earlier=False))
