"""How a run stops and ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from rpa_agent.fleet.plan import OPEN
from rpa_agent.ledger.database import storable
from rpa_agent.ledger.schema import Record, cases, rows, runs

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


def is_over(db: sa.Connection, run: Record) -> bool:
    """Whether a run that has not ended has nothing left to wait for."""
    holding = OPEN if run.state == "running" else ("working",)
    open_row = sa.exists().where(cases.c.run == run.id, cases.c.status.in_(holding))
    return run.state in ("running", "stopping") and not db.scalar(sa.select(open_row))


def end_if_over(db: sa.Connection, run_id: str, now: float, notify: Notify | None = None) -> None:
    run = db.execute(
        sa.select(runs.c.id, runs.c.name, runs.c.state, runs.c.why).filter_by(id=run_id)
    ).first()
    if run is None or not is_over(db, run):
        return
    left = cases.update().where(cases.c.run == run.id, cases.c.status.in_(OPEN))
    its_entry = (rows.c.scope == cases.c.scope) & (rows.c.identity == cases.c.identity)
    # "Failed" says that nothing was saved, which no one knows of a row that a dead worker marked.
    in_doubt = "It was sent, and the run ended before its outcome was known."
    sent = sa.exists().where(its_entry, rows.c.status == "sending")
    db.execute(left.where(sent).values(status="needs_review", message=in_doubt))
    not_tried = sa.case((cases.c.message == "", f"Not tried. {run.why}"), else_=cases.c.message)
    db.execute(left.values(status="failed", message=not_tried, earlier=False))
    state = "done" if run.state == "running" else "stopped"
    db.execute(runs.update().filter_by(id=run.id).values(state=state, ended=now))
    if notify is not None:
        facts = {"run": run.id, "name": run.name, "state": state, "why": run.why}
        notify(db, {"event": "run.ended", **facts, "counts": counts_of(db, run.id)})
