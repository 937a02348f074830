"""What a person can decide: cancel, retry, settle, limit and prune."""

from __future__ import annotations

import getpass
import shutil
from collections.abc import Mapping, Sequence
from typing import Literal

import sqlalchemy as sa

from rpa_agent.fleet.ending import end_if_over, stop_run
from rpa_agent.fleet.history import TO_REVIEW, find_case, saved_half
from rpa_agent.fleet.plan import Plan, find_run, shelve_bot
from rpa_agent.fleet.sealing import Seal
from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.entries import Entries, Print
from rpa_agent.ledger.schema import Record, cases, halves, runs, sites, tries, workers
from rpa_agent.ledger.shelf import Shelf, drop_files
from rpa_agent.model.address import checked_url, origin
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.text import quoted

Decision = Literal["done", "again", "continue"]
_SAID: dict[Decision, str] = {
    "done": "A person found it saved.",
    "again": "A person asked for it to be sent again.",
    "continue": "A person asked for it to go on from its unsaved step.",
}


def cancel(ledger: Ledger, name: str) -> str:
    with ledger.writing() as db:
        if (run := find_run(db, name)).ended is not None:
            raise InputError(f"Run {run.id} has already ended.")
        stop_run(db, run.id, "The run was cancelled.")
        end_if_over(db, run.id, ledger.now())
    return str(run.id)


def reopen(ledger: Ledger, name: str, owner: str | None, secrets: Mapping[str, str] | None) -> int:
    """Put a run's failed rows back in line, with each bot as it is now. Returns how many."""
    with ledger.reading() as db:
        plan = Plan.of_run(run := find_run(db, name))
        failed = (cases.c.run == run.id) & (cases.c.status == "failed")
        sealed = db.scalar(sa.select(cases.c.sealed).where(failed, cases.c.sealed != "").limit(1))
    if sealed and run.owner:
        if not (seal := Seal(run.id, secrets)).has_key:
            raise InputError(f"Run {run.id} kept no key to its password cells. Run its file again.")
        seal.open(sealed)
    shelf = Shelf(ledger, run.id)
    for stage in plan.stages:
        old = Bot.from_bytes(shelf.get(stage.bot) or b"", f"Run {run.id}")
        if old.writes and old.task.key is None:
            _refuse_if_superseded(ledger, run, plan)
        if ledger.workspace.bot_file(stage.name).exists():
            bot = Bot.named(ledger.workspace, stage.name)
            if (bot.id, bot.url, bot.task) != (old.id, old.url, old.task):
                raise InputError(
                    f'The task of "{stage.name}" has changed since. Run the file again.'
                )
            shelve_bot(shelf, ledger.workspace, stage, bot, whole=run.owner is None)
    with ledger.writing() as db:
        run = find_run(db, run.id)
        if run.ended is None and (run.owner or run.state != "running"):
            raise InputError(f"Run {run.id} is still going.")
        waiting = (
            cases.update()
            .where(failed)
            .values(status="waiting", worker=None, message="", screenshot="")
        )
        if count := db.execute(waiting).rowcount:
            anew: dict[str, object] = {
                "state": "running",
                "why": "",
                "ended": None,
                "streak": [],
                "owner": run.owner and owner,
            }
            db.execute(
                runs.update().filter_by(id=run.id).values(**anew, plan=plan.to_bytes().decode())
            )
    return count


def _refuse_if_superseded(ledger: Ledger, run: Record, plan: Plan) -> None:
    """With no key, a row that has since been corrected and sent would not be known as the same."""
    with ledger.reading() as db:
        later = db.execute(
            sa.select(runs).filter_by(name=run.name).where(runs.c.created > run.created)
        ).all()
    for other in later:
        its = Plan.of_run(other)
        if plan.source and (its.source, its.stages[0].scope, its.dry_run) == (
            plan.source,
            plan.stages[0].scope,
            False,
        ):
            raise InputError(f"The file has been run again since. Retry that run: {other.id}.")


def settle(
    ledger: Ledger, run: str, lines: Sequence[int], decision: Decision, values: Mapping[str, str]
) -> None:
    """All of the lines, or none. `values` are what the bot would have extracted."""
    if decision not in _SAID:
        raise InputError(f"A row is settled as one of {quoted(_SAID)}.")
    with ledger.writing() as db:
        plan = Plan.of_run(find_run(db, run))
        if unknown := [name for name in values if plan.extracted.get(name, True)]:
            raise InputError(f"The run extracts no text named {quoted(unknown)}.")
        for line in dict.fromkeys(lines):
            _settle(ledger, db, plan, find_case(db, run, line), decision, dict(values))


def _settle(
    ledger: Ledger,
    db: sa.Connection,
    plan: Plan,
    case: Record,
    decision: Decision,
    values: dict[str, str],
) -> None:
    same_row = {"scope": case.scope, "identity": case.identity}
    book, mine = Entries(ledger, case.scope), Print(*case.print)
    entry, half = book.get(db, case.identity), saved_half(db, case)
    if case.status != "needs_review" or entry is None:
        raise InputError(f"Line {case.line} is {case.status}, and needs no review.")
    if db.scalar(sa.select(tries.c.id).filter_by(**same_row, ended=None)):
        raise InputError(f"Line {case.line} is being sent now. Wait for its outcome.")
    if decision == "continue" and (half is None or entry.print.content != mine.content):
        raise InputError(
            f"Line {case.line} has no step that is known to be saved with these values, so there "
            "is nowhere to go on from. Settle it as done, or to be sent again."
        )
    outcome = Outcome("failed", _SAID[decision])
    if decision == "done":
        outcome = Outcome("succeeded", _SAID[decision], entry.extracted | values)
    book.overrule(db, case.run, mine, entry.marks, outcome)
    if decision == "continue":
        db.execute(halves.update().filter_by(**same_row).values(marks=entry.marks + 1, go_on=True))
    for other in db.execute(sa.select(cases).filter_by(**same_row, status="needs_review")).all():
        status, message = outcome.status, outcome.message
        if Print(*other.print).content != mine.content:
            status, message = (
                "rejected",
                f"A person settled this key with the values of run {case.run}.",
            )
        elif decision == "done" and other.stage + 1 < len(
            Plan.of_run(find_run(db, other.run)).stages
        ):
            status, message = "failed", f"{message} Retry the run for the case's next bot."
        settled = {
            "status": status,
            "message": message,
            "extracted": other.extracted | outcome.extracted,
        }
        db.execute(
            cases.update().filter_by(run=other.run, place=other.place).values(**settled, again=None)
        )
    stage, now = plan.stages[case.stage], ledger.now()
    who = {
        "worker": storable(getpass.getuser()),
        "bot": stage.name,
        "version": "",
        "site": stage.site,
    }
    what = {
        "status": "settled",
        "message": outcome.message,
        "trail": [],
        "started": now,
        "ended": now,
    }
    db.execute(tries.insert(), {"run": case.run, "place": case.place, **same_row, **who, **what})


def set_limit(ledger: Ledger, url: str, per_minute: float | None, at_once: int | None) -> None:
    """None leaves that limit as it is."""
    if (per_minute is not None and not 0 < per_minute <= 10**6) or (
        at_once is not None and not 0 < at_once <= 10**6
    ):
        raise InputError("A limit must be above 0, and at most a million.")
    given = {"per_minute": per_minute, "at_once": at_once}
    if not (limits := {name: value for name, value in given.items() if value is not None}):
        raise InputError("Give a rate, or a number of rows at once.")
    new = ledger.insert(sites).values(site=origin(checked_url(url)), next_at=0, **limits)
    with ledger.writing() as db:
        db.execute(new.on_conflict_do_update(sites.primary_key, set_=limits))


def lift_limits(ledger: Ledger, url: str) -> None:
    with ledger.writing() as db:
        db.execute(sites.delete().filter_by(site=origin(checked_url(url))))


def prune(ledger: Ledger, days: float) -> list[str]:
    """Delete runs that ended over `days` ago, but for those with rows to review. Returns their ids."""
    from rpa_agent.fleet.engine import Engine

    if not days >= 0:
        raise InputError("The age must be at least 0 days.")
    before = max(ledger.now() - days * 86400, 0)
    to_review = sa.select(cases.c.run).where(TO_REVIEW)
    is_old = (runs.c.ended < before) & runs.c.id.not_in(to_review)
    with ledger.reading() as db:
        old = list(db.scalars(sa.select(runs.c.id).where(is_old)))
    for run in old:
        with ledger.writing() as db:
            if not db.execute(runs.delete().filter_by(id=run).where(is_old)).rowcount:
                continue
            for table in (cases, tries):
                db.execute(table.delete().filter_by(run=run))
            drop_files(db, run)
        shutil.rmtree(ledger.workspace.private / "runs" / run, ignore_errors=True)
    long_gone = workers.delete().where(
        workers.c.state.in_(["left", "dead"]), workers.c.beat < before
    )
    with ledger.writing() as db:
        gone = list(db.scalars(long_gone.returning(workers.c.name)))
    Engine(ledger).forget(before, gone)
    return old
