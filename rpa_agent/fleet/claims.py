"""A row's passage through the ledger: let in, marked, and concluded. Each is one transaction."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from rpa_agent.fleet.ending import Notify, end_if_over, stop_run
from rpa_agent.fleet.order import Order
from rpa_agent.fleet.pacing import hold_site, wait_for_site
from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.entries import Entries, Entry, Print
from rpa_agent.ledger.schema import Record, cases, halves, runs, tries
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.table import Row, Table
from rpa_agent.model.text import digest
from rpa_agent.running.identity import is_remembered, sort_rows, standing
from rpa_agent.running.performer import Progress
from rpa_agent.running.turn import Attempt, Job

MOST_ALIKE, MOST_BAD, MOST_DOWN = 5, 20, 2
"""A run stops after so many rows in a row: that go wrong in one way, in any way, or on a dead site."""
LOOK_AGAIN_S = 0.05
_DOWN = "down"
_CLASHES = "clashes"
"""A write of this run got a 500. Apps on SQLite answer so when writes overlap, so its rows take turns."""

_THE_CASE = (cases.c.run == sa.bindparam("its_run")) & (cases.c.place == sa.bindparam("its_place"))
_READ = (
    sa.select(cases.c.status, cases.c.worker, cases.c.stage, runs.c.state, runs.c.streak)
    .join(runs, runs.c.id == cases.c.run)
    .where(_THE_CASE)
)
_SET = cases.update().where(_THE_CASE)
_IN_FLIGHT = sa.select(tries.c.scope, tries.c.identity, tries.c.site).where(tries.c.ended.is_(None))
_NEW_TRY = tries.insert().returning(tries.c.id)
_SET_TRY = tries.update().where(tries.c.id == sa.bindparam("its_id"))
_IS_OPEN = sa.select(tries.c.id).filter_by(id=sa.bindparam("its_id"), ended=None)
_SET_OPEN_TRY = _SET_TRY.where(tries.c.ended.is_(None))


def _key(case: Record) -> dict[str, Any]:
    return {"its_run": case.run, "its_place": case.place}


def goal_of(job: Job) -> str:
    return digest(job.bot.task.goal.model_dump_json())


def sign_in_of(job: Job) -> str:
    return job.bot.sign_in.user if job.bot.sign_in else ""


@dataclass
class Claim:
    """The right to try a row, until the try ends or its worker is taken for dead."""

    order: Order
    case: Record
    id: int
    marks: int
    resume: Progress | None
    proven: bool
    """The bot has succeeded here before, or cannot do harm."""
    side_by_side: bool
    """The site is known to allow several sign-ins at once."""
    version: str
    """Of the bot, as the try began."""
    before: Entry | None
    """If a person asked to send it again: the earlier sending, which stands until this one saves."""
    marked: bool = False


class Over(NamedTuple):
    """There is nothing to try. The outcome is given if that was the case's last."""

    outcome: Outcome | None = None


class Claims:
    def __init__(self, ledger: Ledger, worker: str, notify: Notify) -> None:
        self._ledger, self._worker, self._notify = ledger, worker, notify
        self._known: set[tuple[str, str, str]] = set()

    def _holds(self, db: sa.Connection, book: Entries, kind: str, value: str) -> bool:
        """Whether the ledger has a fact. Facts are never withdrawn."""
        if (book.scope, kind, value) not in self._known and value in book.facts(db, kind):
            self._known.add((book.scope, kind, value))
        return (book.scope, kind, value) in self._known

    def begin(self, order: Order, case: Record) -> Claim | Over | float:
        """A number is the seconds after which to ask again."""
        stage, job, book = (
            order.plan.stages[case.stage],
            order.job(case.stage),
            order.entries[case.stage],
        )
        with self._ledger.writing() as db:
            now = db.execute(_READ, _key(case)).first()
            if now is None or now[:4] != ("queued", self._worker, case.stage, "running"):
                return Over()
            flying = db.execute(_IN_FLIGHT).all()
            if any(other[:2] == (stage.scope, case.identity) for other in flying):
                return LOOK_AGAIN_S
            entry = book.get(db, case.identity)
            stands = entry and entry.marks != case.again and is_remembered(job.bot, entry)
            if entry and stands and (outcome := standing(entry, Print(*case.print))):
                mine = entry.status == "sending" and not case.earlier  # no one has reported it yet
                return self._conclude(db, order, case, outcome, earlier=not mine)
            harmless = order.plan.dry_run or not job.bot.writes
            proven = harmless or self._holds(db, book, "confirmed", goal_of(job))
            several = job.account is None or self._holds(
                db, order.sites[case.stage], "sign-ins", sign_in_of(job)
            )
            beside = [other for other in flying if other.site == stage.site]
            if beside and not several:
                return LOOK_AGAIN_S
            if any(other.scope == stage.scope for other in beside) and (
                not proven or self._holds(db, book, _CLASHES, case.run)
            ):
                return LOOK_AGAIN_S
            if (wait := wait_for_site(db, stage.site, len(beside), self._ledger.now())) is not None:
                return max(wait, LOOK_AGAIN_S / 10) if wait else LOOK_AGAIN_S
            db.execute(_SET, {**_key(case), "status": "working"})
            new = db.execute(_NEW_TRY, self._try(order, case)).scalar_one()
            marks = entry.marks if entry else 0
            resume = self._resume(db, case, marks) if marks else None
            return Claim(
                order,
                case,
                new,
                marks,
                resume,
                proven,
                several,
                job.bot.version,
                entry if entry and entry.sent else None,
            )

    def _try(self, order: Order, case: Record) -> dict[str, Any]:
        stage = order.plan.stages[case.stage]
        return {
            **{name: getattr(case, name) for name in ("run", "place", "scope", "identity")},
            "site": stage.site,
            "bot": stage.name,
            "version": order.job(case.stage).bot.version,
            "worker": self._worker,
            "started": self._ledger.now(),
            "status": "working",
            "message": "",
            "trail": [],
        }

    def _resume(self, db: sa.Connection, case: Record, marks: int) -> Progress | None:
        query = sa.select(halves).filter_by(
            scope=case.scope, identity=case.identity, marks=marks, go_on=True
        )
        half = db.execute(query).first()
        return None if half is None else Progress(half.writes, half.address)

    def mark(self, claim: Claim) -> bool:
        """Store, durably, that the row is being sent. False if it is no longer this try's to send."""
        case, book = claim.case, claim.order.entries[claim.case.stage]
        if claim.marked:
            with self._ledger.reading() as db:
                return db.scalar(_IS_OPEN, {"its_id": claim.id}) is not None
        with self._ledger.writing() as db:
            held = db.execute(_SET_OPEN_TRY, {"its_id": claim.id, "marked": self._ledger.now()})
            won = held.rowcount == 1 and book.mark(db, case.run, Print(*case.print), claim.marks)
            if won and claim.resume is not None:
                self._keep_half(db, case, claim.marks + 1, claim.resume)
        claim.marks += won
        claim.marked = won
        return won

    def saved(self, claim: Claim, progress: Progress) -> None:
        with self._ledger.writing() as db:
            self._keep_half(db, claim.case, claim.marks, progress)

    def _keep_half(self, db: sa.Connection, case: Record, marks: int, progress: Progress) -> None:
        half = {"scope": case.scope, "identity": case.identity, "marks": marks, "go_on": False}
        db.execute(self._ledger.upsert(halves, halves.c.marks <= marks), half | progress._asdict())

    def note_sign_ins(self, claim: Claim) -> None:
        with self._ledger.writing() as db:
            job = claim.order.job(claim.case.stage)
            claim.order.sites[claim.case.stage].add_fact(db, "sign-ins", sign_in_of(job))

    def finish(self, claim: Claim, attempt: Attempt, *, again: bool) -> Over | None:
        """Store what a try found. With `again`, or on None, the row is still to be tried."""
        order, case, now = claim.order, claim.case, self._ledger.now()
        book, job = order.entries[case.stage], order.job(case.stage)
        outcome = replace(attempt.outcome, message=storable(attempt.outcome.message))
        ended = {"its_id": claim.id, "status": outcome.status, "message": outcome.message}
        ended["version"] = claim.version
        with self._ledger.writing() as db:
            ours = db.execute(
                _SET_OPEN_TRY, {**ended, "ended": now, "trail": attempt.trail}
            ).rowcount
            if attempt.wait is not None:
                hold_site(db, self._ledger, order.plan.stages[case.stage].site, now + attempt.wait)
            if not (ours or claim.marked):
                return Over()
            # A row that was to be continued stays so: nothing has been sent for it since.
            final = not (again or order.plan.dry_run or (claim.resume and not claim.marked))
            mine, kept = Print(*case.print), outcome
            if claim.before and outcome.status in ("failed", "rejected"):
                mine, kept = claim.before.print, claim.before.outcome
            won = not final or book.finish(db, case.run, mine, claim.marks, kept)
            state = db.execute(_READ, _key(case)).first()
            if not ours:  # this worker was taken for dead, and it alone knows the answer
                db.execute(_SET_TRY, {**ended, "trail": attempt.trail})
                last = case.stage + 1 == len(order.plan.stages)
                undecided = ("waiting", "queued", *(["needs_review"] if last else []))
                late = won and state and state.stage == case.stage and state.status in undecided
                return self._conclude(db, order, case, outcome) if late else Over()
            if again or not won:
                db.execute(_SET, {**_key(case), "status": "queued", "message": outcome.message})
                return None
            if claim.marked and case.again is not None and kept is outcome:
                self._supersede(db, case, outcome)
            if outcome.status == "succeeded" and not claim.proven:
                book.add_fact(db, "confirmed", goal_of(job))
            if any(event.what.endswith("answered 500") for event in attempt.trail):
                book.add_fact(db, _CLASHES, case.run)
            self._watch(db, claim, attempt, state.streak if state else [])
            return self._conclude(db, order, case, outcome)

    def _supersede(self, db: sa.Connection, case: Record, outcome: Outcome) -> None:
        """A row that a person sent again no longer waits for review under an older run."""
        older = cases.update().filter_by(
            scope=case.scope, identity=case.identity, status="needs_review"
        )
        said = f"Sent again by run {case.run}. {outcome.message}".strip()
        if outcome.status == "succeeded":
            has_more = sa.exists().where(
                runs.c.id == cases.c.run, runs.c.stages > cases.c.stage + 1
            )
            go_on = f"{said} Retry the run for the case's next bot."
            db.execute(older.where(has_more).values(status="failed", message=go_on, again=None))
        db.execute(older.values(status=outcome.status, message=said))

    def abandon(self, claim: Claim, why: str) -> None:
        """End a try that found nothing out. If it was marked, the row will need review."""
        ended = {"its_id": claim.id, "ended": self._ledger.now(), "status": "lost"}
        with self._ledger.writing() as db:
            if db.execute(_SET_OPEN_TRY, {**ended, "message": storable(why)}).rowcount:
                db.execute(_SET, {**_key(claim.case), "status": "queued"})

    def stop(self, run: str, why: str) -> None:
        with self._ledger.writing() as db:
            stop_run(db, run, why)
            end_if_over(db, run, self._ledger.now(), self._notify)

    def _watch(self, db: sa.Connection, claim: Claim, attempt: Attempt, streak: list[str]) -> None:
        """Stop a run whose rows keep going wrong."""
        outcome, run, line = attempt.outcome, claim.case.run, claim.case.line
        bad = outcome.status in ("failed", "needs_review")
        way = _DOWN if attempt.site_down and outcome.status == "failed" else _way(outcome.message)
        # Another bot's success says nothing about this one's trouble.
        others = [one for one in streak if not one.startswith(f"{claim.case.stage} ")]
        way = f"{claim.case.stage} {way}"
        after = [*streak, way] if bad else others
        if after != streak:
            db.execute(runs.update().where(runs.c.id == run).values(streak=after))
        if outcome.status == "needs_review" and not claim.proven:
            stop_run(
                db,
                run,
                f"Line {line} needs review, and this bot has never succeeded here. Check its goal.",
            )
        elif way.endswith(_DOWN) and after.count(way) >= MOST_DOWN:
            stop_run(db, run, f"The site is down. Line {line}: {outcome.message}")
        elif after.count(way) >= MOST_ALIKE:
            stop_run(db, run, f"{MOST_ALIKE} rows in a row failed or need review in the same way.")
        elif len(after) - len(others) >= MOST_BAD:
            stop_run(db, run, f"{MOST_BAD} rows in a row failed or need review.")

    def _conclude(
        self,
        db: sa.Connection,
        order: Order,
        case: Record,
        outcome: Outcome,
        *,
        earlier: bool = False,
    ) -> Over:
        """Give the case its outcome, or pass it on to its next bot."""
        stages, extracted = order.plan.stages, {**case.extracted, **outcome.extracted}
        values: dict[str, Any] = {"extracted": extracted, "screenshot": outcome.screenshot}
        values["earlier"] = earlier and (case.stage == 0 or case.earlier)
        at = case.stage
        if outcome.status == "succeeded" and at + 1 < len(stages):
            task = order.job(at + 1).bot.task
            given = order.values(case) | extracted
            if not (
                absent := [
                    n for n in task.columns if n not in given or (n == task.key and not given[n])
                ]
            ):
                mine = self._next_print(db, order, case, given)
                values |= {
                    "stage": at + 1,
                    "scope": stages[at + 1].scope,
                    "print": mine,
                    "again": None,
                }
                values |= {
                    "identity": mine.identity,
                    "status": "waiting",
                    "worker": None,
                    "message": "",
                }
                db.execute(_SET, {**_key(case), **values})
                return Over()
            said = f'It gave no "{absent[0]}", which {stages[at + 1].name} needs. {outcome.message}'
            outcome = Outcome(
                "needs_review" if order.job(at).bot.writes else "failed", said.strip()
            )
        if order.plan.is_process and outcome.message:
            outcome = replace(outcome, message=f"{stages[at].name}: {outcome.message}")
        db.execute(
            _SET, {**_key(case), **values, "status": outcome.status, "message": outcome.message}
        )
        if outcome.status == "needs_review" and not earlier:
            self._notify(db, {"event": "row.needs_review", "run": case.run, "line": case.line})
        return Over(outcome)

    def _next_print(
        self, db: sa.Connection, order: Order, case: Record, values: dict[str, str]
    ) -> Print:
        at, book = case.stage + 1, order.entries[case.stage + 1]
        positions = {name: n for n, name in enumerate(values)}
        table = Table(None, tuple(values), [Row(case.line, tuple(values.values()))], positions)
        (item,), _ = sort_rows(
            order.job(at).bot,
            table,
            lambda identity: book.get(db, identity),
            book.facts(db, "scheme"),
            version=order.plan.stages[at].attempts,
        )
        return item.print


def _way(message: str) -> str:
    """The same for messages that differ only in a row's own values."""
    step, _, cause = message.partition("): ")
    return digest(json.dumps([step[:12], re.sub(r'"[^"]*"|\S*\d\S*', "", cause or step)]))
