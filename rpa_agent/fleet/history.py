"""Reading the ledger: runs, their rows, audit trails, workers and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from rpa_agent.fleet.ending import counts_of
from rpa_agent.fleet.plan import Offer, Plan, find_run
from rpa_agent.fleet.roster import HELD, peers
from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.schema import Record, cases, halves, rows, runs, sites, tries, workers
from rpa_agent.ledger.shelf import MADE, Shelf
from rpa_agent.model.errors import InputError


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class RunSummary:
    id: str
    name: str
    bots: list[str]
    site: str
    source: str
    """The name of its rows file."""
    state: str
    """loading, running, stopping, stopped or done."""
    why: str
    """Why it stopped, or what it is waiting for."""
    shared: bool
    """It was submitted to the long-lived workers."""
    dry_run: bool
    created: datetime
    ended: datetime | None
    columns: list[str]
    extracted: dict[str, bool]
    """The names that its bots extract, and whether each is a file."""
    counts: dict[str, int]
    """By status. Rows with no outcome yet are `waiting`, `queued` for a worker, or `working`."""


@dataclass(frozen=True)
class RowSummary:
    run: str
    line: int
    bot: str
    """In a process, the one that the case has reached."""
    status: str
    message: str
    cells: dict[str, str]
    extracted: dict[str, str]
    earlier: bool
    has_screenshot: bool
    worker: str | None


@dataclass(frozen=True)
class TrailStep:
    step: int | None
    """Counted from 1. None for the answer to a write."""
    what: str
    ms: int | None


@dataclass(frozen=True)
class Try:
    run: str
    bot: str
    version: str
    worker: str
    started: datetime
    marked: datetime | None
    """When it was stored that the row was being sent."""
    ended: datetime | None
    status: str
    """A row's status; `lost` if its worker died; `settled` if it is a person's decision."""
    message: str
    steps: list[TrailStep]


@dataclass(frozen=True)
class Audit:
    row: RowSummary
    tries: list[Try]
    """In every run that is still kept, oldest first."""
    writes_saved: int
    """Of a half-saved row, which can then be continued. Otherwise 0."""


@dataclass(frozen=True)
class WorkerSummary:
    name: str
    host: str
    state: str
    """up, leaving, left or dead."""
    lanes: int
    bots: list[str]
    """Empty for any, as with `sites`."""
    sites: list[str]
    secrets: list[str]
    run: str | None
    """The one run that it serves, if it is an `rpa run`."""
    started: datetime
    heartbeat: datetime
    queued: int
    working: int
    note: str


@dataclass(frozen=True)
class Limit:
    site: str
    per_minute: float | None
    at_once: int | None
    next_start: datetime | None
    """If no row may start yet."""


_later = cases.alias("later")
TO_REVIEW = (cases.c.status == "needs_review") & ~sa.exists().where(
    _later.c.identity == cases.c.identity,
    _later.c.scope == cases.c.scope,
    _later.c.run > cases.c.run,
    _later.c.status.concat("") == "needs_review",  # spelt so that the index on identity is used
)


class History:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def runs(
        self, *, name: str | None = None, going: bool = False, offset: int = 0, limit: int = 50
    ) -> list[RunSummary]:
        """Newest first. `going` leaves out those that have ended."""
        query = sa.select(runs).order_by(runs.c.created.desc()).offset(offset).limit(limit)
        if going:
            query = query.filter_by(ended=None)
        with self.ledger.reading() as db:
            found = db.execute(query if name is None else query.filter_by(name=name)).all()
            return [_summary(db, run) for run in found]

    def run(self, run: str) -> RunSummary:
        """`run` is its id, the end of its id, or "last", here and elsewhere."""
        with self.ledger.reading() as db:
            return _summary(db, find_run(db, run))

    def rows(
        self,
        run: str,
        *,
        status: str | None = None,
        search: str = "",
        offset: int = 0,
        limit: int = 100,
    ) -> list[RowSummary]:
        """In the file's order. `search` is a part of a cell or of the message."""
        with self.ledger.reading() as db:
            query = sa.select(cases).filter_by(run=find_run(db, run).id)
            if status is not None:
                query = query.filter_by(status=status)
            if search:
                spelt = self.ledger.as_json(search)[1:-1]
                in_cells = sa.cast(cases.c.cells, sa.Text).icontains(spelt, autoescape=True)
                query = query.where(in_cells | cases.c.message.icontains(search, autoescape=True))
            return _rows(
                db, db.execute(query.order_by(cases.c.place).offset(offset).limit(limit)).all()
            )

    def review(self, *, offset: int = 0, limit: int = 100) -> list[RowSummary]:
        """The rows that wait for a person, each once, under the last run that met it."""
        query = sa.select(cases).where(TO_REVIEW).order_by(cases.c.run.desc(), cases.c.place)
        with self.ledger.reading() as db:
            return _rows(db, db.execute(query.offset(offset).limit(limit)).all())

    def review_count(self) -> int:
        with self.ledger.reading() as db:
            return db.scalar(sa.select(sa.func.count()).select_from(cases).where(TO_REVIEW)) or 0

    def audit(self, run: str, line: int) -> Audit:
        with self.ledger.reading() as db:
            case = find_case(db, run, line)
            own = sa.select(tries.c.identity).filter_by(run=case.run, place=case.place)
            identities = {case.identity, *db.scalars(own)}
            scopes = [stage.scope for stage in Plan.of_run(find_run(db, case.run)).stages]
            query = sa.select(tries).where(
                tries.c.identity.in_(identities), tries.c.scope.in_(scopes)
            )
            found = [_try(one) for one in db.execute(query.order_by(tries.c.id))]
            half = saved_half(db, case) if case.status == "needs_review" else None
            return Audit(_rows(db, [case])[0], found, half.writes if half else 0)

    def screenshot(self, run: str, line: int) -> bytes | None:
        """A PNG of the page on which a row stopped."""
        with self.ledger.reading() as db:
            case = find_case(db, run, line)
        return self._made(case.run, case.screenshot)

    def extracted_file(self, run: str, line: int, name: str) -> bytes | None:
        """A row's download or table. None if it went elsewhere, as `--out` makes it."""
        with self.ledger.reading() as db:
            case = find_case(db, run, line)
            is_file = Plan.of_run(find_run(db, case.run)).extracted.get(name)
        return self._made(case.run, case.extracted.get(name, "")) if is_file else None

    def _made(self, run: str, file: str) -> bytes | None:
        if file.startswith(MADE):
            return Shelf(self.ledger, run).get(file)
        path, own = Path(file).resolve(), (self.ledger.workspace.private / "runs").resolve()
        return path.read_bytes() if path.is_file() and path.is_relative_to(own) else None

    def timeline(self, *, since: datetime | None = None, limit: int = 2000) -> list[Try]:
        """Who ran what: the newest tries, without their steps."""
        columns = [column for column in tries.c if column.name != "trail"]
        query = sa.select(*columns, sa.null().label("trail")).where(tries.c.status != "settled")
        with self.ledger.reading() as db:
            found = db.execute(query.order_by(tries.c.id.desc()).limit(limit)).all()
        start = since.timestamp() if since else 0
        return [_try(one) for one in reversed(found) if (one.ended or start) >= start]

    def workers(self) -> list[WorkerSummary]:
        """The long-lived ones, and each `rpa run` that is going."""
        held = sa.select(cases.c.worker, cases.c.status, sa.func.count()).where(HELD)
        with self.ledger.reading() as db:
            load = {
                (w, s): n for w, s, n in db.execute(held.group_by(cases.c.worker, cases.c.status))
            }
            found = db.execute(sa.select(workers).order_by(workers.c.name)).all()
        return [
            WorkerSummary(
                **{name: getattr(w, name) for name in ("name", "host", "state", "lanes", "note")},
                **Offer(*w.offer)._asdict(),
                started=moment(w.started),
                heartbeat=moment(w.beat),
                queued=load.get((w.name, "queued"), 0),
                working=load.get((w.name, "working"), 0),
            )
            for w in found
            if Offer(*w.offer).run is None or w.state in ("up", "leaving")
        ]

    def limits(self) -> list[Limit]:
        with self.ledger.reading() as db:
            found, now = (
                db.execute(sa.select(sites).order_by(sites.c.site)).all(),
                self.ledger.now(),
            )
        return [
            Limit(s.site, s.per_minute, s.at_once, moment(s.next_at) if s.next_at > now else None)
            for s in found
            if s.per_minute or s.at_once or s.next_at > now
        ]


def find_case(db: sa.Connection, run: str, line: int) -> Record:
    run = find_run(db, run).id
    # No row's place is above its line, so going back from there finds it at once.
    query = sa.select(cases).filter_by(run=run, line=line).where(cases.c.place <= line)
    last = query.order_by(cases.c.place.desc()).limit(1)
    if not 0 <= line < 2**31 or not (case := db.execute(last).first()):
        raise InputError(f"Run {run} has no row on line {line}.")
    return case


def saved_half(db: sa.Connection, case: Record) -> Record | None:
    """How far the row's last sending got, if it is known to have saved a part."""
    same = (rows.c[name] == halves.c[name] for name in ("scope", "identity", "marks"))
    query = (
        sa.select(halves)
        .filter_by(scope=case.scope, identity=case.identity)
        .join(rows, sa.and_(*same))
    )
    return db.execute(query.where(rows.c.status != "succeeded")).first()


def _summary(db: sa.Connection, run: Record) -> RunSummary:
    plan = Plan.of_run(run)
    return RunSummary(
        id=run.id,
        name=run.name,
        bots=[stage.name for stage in plan.stages],
        site=plan.stages[0].site,
        source=Path(plan.source).name,
        state=run.state,
        why=run.why or (_waits_for(db, plan) if run.state == "running" and not run.owner else ""),
        shared=run.owner is None,
        dry_run=plan.dry_run,
        created=moment(run.created),
        ended=run.ended and moment(run.ended),
        columns=plan.columns,
        extracted=plan.extracted,
        counts=counts_of(db, run.id),
    )


def _waits_for(db: sa.Connection, plan: Plan) -> str:
    if not (staff := [peer for peer in peers(db) if peer.offer.run is None]):
        return "No worker is up. Start one with `rpa worker`."
    for stage in plan.stages:
        if all(lacking := [peer.offer.lacks(stage) for peer in staff]):
            return f'No worker can run "{stage.name}": "{staff[0].name}" lacks {lacking[0]}.'
    return ""


def _rows(db: sa.Connection, found: Sequence[Record]) -> list[RowSummary]:
    their = db.execute(sa.select(runs).where(runs.c.id.in_({case.run for case in found})))
    plans = {run.id: Plan.of_run(run) for run in their}
    return [
        RowSummary(
            run=case.run,
            line=case.line,
            bot=plans[case.run].stages[case.stage].name,
            status=case.status,
            message=case.message,
            cells=_named(plans[case.run], case.cells),
            extracted={name: storable(value) for name, value in case.extracted.items()},
            earlier=case.earlier,
            has_screenshot=bool(case.screenshot),
            worker=case.worker,
        )
        for case in found
    ]


def _named(plan: Plan, cells: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for n in plan.shown:
        name = plan.header[n]
        named[f"{name} ({n + 1})" if name in named else name] = storable(cells[n])
    return named


def _try(one: Record) -> Try:
    steps = [TrailStep(None if n is None else n + 1, what, ms) for n, what, ms in one.trail or ()]
    times = (one.marked and moment(one.marked), one.ended and moment(one.ended))
    return Try(
        one.run,
        one.bot,
        one.version,
        one.worker,
        moment(one.started),
        *times,
        one.status,
        one.message,
        steps,
    )
