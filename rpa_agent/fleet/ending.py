"""How a run stops and ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from rpa_agent.fleet.plan import OPEN, plan_in
from rpa_agent.ledger.database import storable
from rpa_agent.ledger.schema import cases, rows, runs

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
    left = cases.update().where(cases.c.run == run.id, cases.c.status.in_(OPEN))
    its_entry = (rows.c.scope == cases.c.scope) & (rows.c.identity == cases.c.identity)
    # "Failed" says that nothing was saved, which no one knows of a row that a dead worker marked.
    in_doubt = "It was sent, and the run ended before its outcome was known."
    sent = sa.exists().where(its_entry, rows.c.status == "sending")
    db.execute(left.where(sent).values(status="needs_review", message=in_doubt))
    not_tried = sa.case((cases.c.message == "", f"Not tried. {run.why}"), else_=cases.c.message)
    stages = plan_in(run.plan).stages
    for n, stage in enumerate(stages):
        said = sa.literal(f"{stage.name}: " if len(stages) > 1 else "").concat(not_tried)
        db.execute(left.filter_by(stage=n).values(status="failed", message=said, earlier=False))
    state = "done" if run.state == "running" else "stopped"
    db.execute(runs.update().filter_by(id=run.id).values(state=state, ended=now))
    if notify is not None:
        facts = {"run": run.id, "name": run.name, "state": state, "why": run.why}
        notify(db, {"event": "run.ended", **facts, "counts": counts_of(db, run.id)})
