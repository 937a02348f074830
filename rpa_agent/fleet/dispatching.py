"""Choosing the worker for each task of a process, as the simulator would."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from typing import TYPE_CHECKING

import sqlalchemy as sa

from rpa_agent.dispatch.choosing import Chooser, Load
from rpa_agent.dispatch.logs import EventLog, LoggedTask
from rpa_agent.dispatch.profile import Experience
from rpa_agent.fleet.history import moment
from rpa_agent.fleet.plan import Plan, Stage, plan_in
from rpa_agent.fleet.roster import HELD, Peer
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.entries import Entries
from rpa_agent.ledger.schema import cases, facts, runs, tries
from rpa_agent.ledger.shelf import Shelf

if TYPE_CHECKING:
    from rpa_agent.dispatch.dispatcher import Dispatcher

EARLIEST_FINISH, ROUND_ROBIN = "earliest-finish", "round-robin"
RULES = (EARLIEST_FINISH, ROUND_ROBIN)
_RECENT_TASKS = 2000
_RELEARN_S = 15
_FLEET = "fleet"
_log = logging.getLogger(__name__)


def event_log(
    ledger: Ledger,
    *,
    name: str | None = None,
    last: int | None = None,
    shared_processes: bool = False,
) -> EventLog:
    """The tries that reached an outcome: a row is a case, a bot an activity, a worker a resource."""
    shown = (tries.c[n] for n in ("run", "place", "bot", "worker", "started", "ended"))
    query = sa.select(*shown).where(
        tries.c.status.in_(["succeeded", "rejected"]), tries.c.ended.is_not(None)
    )
    if name is not None:
        query = query.where(tries.c.run.in_(sa.select(runs.c.id).filter_by(name=name)))
    if shared_processes:  # only these are dispatched
        query = query.where(
            tries.c.run.in_(sa.select(runs.c.id).filter_by(owner=None).where(runs.c.stages > 1))
        )
    with ledger.reading() as db:
        found = db.execute(query.order_by(tries.c.id.desc()).limit(last))
        tasks = [
            LoggedTask(
                f"{t.run}/{t.place + 1}", t.bot, t.worker, moment(t.started), moment(t.ended)
            )
            for t in found
        ]
    return EventLog(tasks, source="The ledger")


def _setting(db: sa.Connection, kind: str) -> str | None:
    value: str | None = db.scalar(sa.select(facts.c.value).filter_by(scope=_FLEET, kind=kind))
    return value


def _set(ledger: Ledger, db: sa.Connection, kind: str, value: str) -> None:
    db.execute(facts.delete().filter_by(scope=_FLEET, kind=kind))
    Entries(ledger, _FLEET).add_fact(db, kind, value)


def live_policy(ledger: Ledger) -> tuple[str, list[str]]:
    """A rule or a dispatcher's name, and the dispatcher's two files on the shelf."""
    with ledger.reading() as db:
        record, weights, name = (_setting(db, "dispatcher") or f"  {EARLIEST_FINISH}").split(" ", 2)
    return name, [record, weights] if record else []


def make_live(ledger: Ledger, name: str, files: tuple[bytes, bytes] | None = None) -> None:
    record, weights = (
        (Shelf(ledger, f"dispatcher {name}").put(body) for body in files) if files else ("", "")
    )
    with ledger.writing() as db:
        _set(ledger, db, "dispatcher", f"{record} {weights} {name}")


def load_dispatcher(ledger: Ledger, name: str, files: list[str]) -> Dispatcher:
    from rpa_agent.dispatch.dispatcher import Dispatcher

    record, weights = (Shelf(ledger, f"dispatcher {name}").get(file) or b"" for file in files)
    return Dispatcher.from_bytes(record, weights, f'The live dispatcher "{name}"')


class LiveDispatcher:
    """Falls back on earliest finish while a policy is loading or cannot be used."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._learned_at = ledger, -float("inf")
        self._policy: tuple[str, list[str]] = EARLIEST_FINISH, []
        self._trained: Chooser | None = None
        self._greedy: Chooser | None = None
        self.note = ""
        """For the roster: which policy it applies, or why it cannot."""

    def follow(self) -> None:
        """Take on the policy that is live. torch is slow to load, so dispatch does not wait."""
        if (policy := live_policy(self._ledger)) != self._policy:
            self._policy, self._trained, self.note = policy, None, ""
            if policy[1]:
                threading.Thread(target=self._load, args=(policy,), daemon=True).start()

    def _load(self, policy: tuple[str, list[str]]) -> None:
        try:
            chooser = load_dispatcher(self._ledger, *policy).chooser()
        except Exception as error:
            self._give_up(error)
        else:
            if policy == self._policy:
                self._trained, self.note = chooser, f'Dispatches by "{policy[0]}".'

    def _give_up(self, error: Exception) -> None:
        self._trained, self.note = None, f"Dispatches by earliest finish. {error}"
        _log.warning(self.note)

    def learn(self) -> None:
        """Bring earliest finish up to date with the ledger's durations."""
        if time.monotonic() > self._learned_at + (_RELEARN_S if self._greedy else 1):
            self._learned_at = time.monotonic()
            if tasks := [
                t for t in event_log(self._ledger, last=_RECENT_TASKS).tasks if t.minutes > 0
            ]:
                self._greedy = Chooser(Experience.of(tasks))

    def choose(self, db: sa.Connection, plan: Plan, stage: int, staff: list[Peer]) -> str:
        activity, loads = plan.stages[stage].name, self._loads(db, plan, staff)
        able = [name for name, load in loads.items() if activity in load.activities]
        if self._policy[0] == ROUND_ROBIN:
            last = _setting(db, f"turn {activity}") or ""
            _set(
                self._ledger,
                db,
                f"turn {activity}",
                who := next((n for n in able if n > last), able[0]),
            )
            return who
        if self._trained is not None:
            try:
                return self._trained.choose(activity, loads)
            except Exception as error:
                self._give_up(error)
        if self._greedy is not None:
            return self._greedy.choose(activity, loads)
        return min(able, key=lambda name: len(loads[name].queue))

    def _loads(self, db: sa.Connection, plan: Plan, staff: list[Peer]) -> dict[str, Load]:
        """A worker with several lanes counts as one with a queue that much shorter."""
        held = sa.select(cases.c.worker, cases.c.stage, runs.c.plan).join(
            runs, runs.c.id == cases.c.run
        )
        queues: dict[str, list[Stage]] = defaultdict(list)
        for task in db.execute(
            held.where(HELD).order_by(cases.c.status.desc())
        ):  # working, then queued
            queues[task.worker].append(plan_in(task.plan).stages[task.stage])
        flying = sa.select(tries.c.worker, sa.func.min(tries.c.started)).where(
            tries.c.ended.is_(None)
        )
        since, now = (
            dict(db.execute(flying.group_by(tries.c.worker)).all()),
            self._ledger.now(),
        )
        return {
            peer.name: Load(
                [stage.name for stage in plan.stages if not peer.offer.lacks(stage)],
                [stage.name for stage in queues[peer.name][: len(queues[peer.name]) // peer.lanes]],
                (now - since.get(peer.name, now)) / 60,
            )
            for peer in staff
            if not all(map(peer.offer.lacks, plan.stages))
        }
