"""Cron schedules. DBOS fires each once, and the worker that gets the firing submits the run."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import sqlalchemy as sa
from croniter import CroniterError, croniter

from rpa_agent.fleet.choices import Choices
from rpa_agent.fleet.ending import Notify, end_if_over, stop_run
from rpa_agent.fleet.engine import SCHEDULES, Engine, queue_of
from rpa_agent.fleet.given_rows import table_for
from rpa_agent.fleet.plan import Plan, Stage, scope_of, site_of
from rpa_agent.fleet.submitting import Submission
from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.schema import cases, runs
from rpa_agent.ledger.shelf import Shelf, drop_files
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data
from rpa_agent.model.process import bots_named
from rpa_agent.model.text import closest, digest, quoted
from rpa_agent.model.workspace import checked_name

LATEST_S = 3600
"""A firing that has waited longer for a worker is dropped."""


class _Orders(Data):
    """What a firing is told."""

    schedule: str
    title: str
    bots: dict[str, str]
    """Files on the schedule's shelf, for a worker whose workspace lacks the bot."""
    data: str | None
    url: str | None
    user: str | None
    encoding: str | None
    sheet: str | None
    worker: str | None
    timezone: str


@dataclass(frozen=True)
class Schedule:
    name: str
    bot: str
    cron: str
    timezone: str
    data: str | None
    worker: str | None
    paused: bool
    next: datetime | None


def _shelf(ledger: Ledger, name: str) -> Shelf:
    return Shelf(ledger, f"schedule {name}")


def _next(cron: str, zone: str) -> datetime:
    when: datetime = croniter(
        cron, datetime.now(ZoneInfo(zone)), second_at_beginning=True
    ).get_next(datetime)
    return when


class Schedules:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._client = ledger, Engine(ledger).client

    def all(self) -> list[Schedule]:
        found = []
        for one in self._client.list_schedules():
            orders, paused = _Orders.model_validate(one["context"]), one["status"] != "ACTIVE"
            cron, zone = one["schedule"], orders.timezone
            coming = None if paused else _next(cron, zone)
            found.append(
                Schedule(
                    orders.schedule,
                    orders.title,
                    cron,
                    zone,
                    orders.data,
                    orders.worker,
                    paused,
                    coming,
                )
            )
        return sorted(found, key=lambda schedule: schedule.name)

    def get(self, name: str) -> Schedule:
        known = {schedule.name: schedule for schedule in self.all()}
        if name not in known:
            raise InputError(f'No schedule "{name}". There are: {quoted(known) or "none"}.')
        return known[name]

    def add(
        self,
        name: str,
        bot: str,
        *,
        cron: str,
        timezone: str,
        data: str | Path | None = None,
        url: str | None = None,
        user: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        worker: str | None = None,
    ) -> Schedule:
        """`data` is read at each firing, by `worker` or else by any worker."""
        if timezone not in available_timezones():
            near = quoted(closest(timezone, available_timezones()))
            raise InputError(f'"{timezone}" is not a time zone. Closest: {near or "UTC"}.')
        try:
            _next(cron, timezone)
        except CroniterError:
            raise InputError(
                f'"{cron}" is not a cron schedule that ever fires, as "0 9 * * mon-fri" is.'
            ) from None
        if any(other.name == name for other in self.all()):
            raise InputError(f'There is a schedule "{name}". Remove it first.')
        title, bots = bots_named(self._ledger.workspace, bot)
        site_of(next(iter(bots.values())), url)
        if data is None or Path(data).exists():
            table_for(self._ledger.workspace, title, bots, data, encoding, sheet)
        shelf = _shelf(self._ledger, checked_name(name, "schedule"))
        orders = _Orders(
            schedule=name,
            title=title,
            bots={name: shelf.put(one.to_bytes()) for name, one in bots.items()},
            data=None if data is None else str(Path(data).absolute()),
            url=url,
            user=user,
            encoding=encoding,
            sheet=sheet,
            worker=worker,
            timezone=timezone,
        )
        queue = queue_of(checked_name(worker, "worker")) if worker else SCHEDULES
        self._client.register_queue(queue, on_conflict="never_update")
        self._client.create_schedule(
            schedule_name=name,
            workflow_name="fire",
            schedule=cron,
            cron_timezone=timezone,
            context=orders.model_dump(),
            queue_name=queue,
        )
        return self.get(name)

    def remove(self, name: str) -> None:
        self._client.delete_schedule(self.get(name).name)
        with self._ledger.writing() as db:
            drop_files(db, f"schedule {name}")

    def pause(self, name: str) -> None:
        self._client.pause_schedule(self.get(name).name)

    def resume(self, name: str) -> None:
        self._client.resume_schedule(self.get(name).name)


def fire(ledger: Ledger, when: str, given: dict[str, Any], notify: Notify) -> str:
    """Submit a schedule's run, once however often this is called. Returns what to say of it."""
    orders = _Orders.model_validate(given)
    # By the wall clock, so that the hour which comes twice in autumn fires once.
    local = datetime.fromisoformat(when).astimezone(ZoneInfo(orders.timezone))
    run = f"{local:%Y%m%d-%H%M%S}-{digest(orders.schedule, length=6)}"
    if local.timestamp() < ledger.now() - LATEST_S:
        return f'Schedule "{orders.schedule}" skips {local:%Y-%m-%d %H:%M}, when no worker was up.'
    with ledger.writing() as db:
        if db.execute(runs.delete().filter_by(id=run, state="loading")).rowcount:
            db.execute(cases.delete().filter_by(run=run))
        if db.scalar(sa.select(runs.c.id).filter_by(id=run)):
            return f'Schedule "{orders.schedule}" has already started run {run}.'
    bots = {
        name: _current(ledger, orders.schedule, name, file) for name, file in orders.bots.items()
    }
    options = Choices(url=orders.url, user=orders.user)
    try:
        table = table_for(
            ledger.workspace, orders.title, bots, orders.data, orders.encoding, orders.sheet
        )
        Submission(ledger, orders.title, bots, table, options, shared=True, run=run).store(None)
    except InputError as error:
        _note_failure(ledger, run, orders, bots, str(error), notify)
        return f'Schedule "{orders.schedule}" could not start: {error}'
    return f'Schedule "{orders.schedule}" started run {run}.'


def _current(ledger: Ledger, schedule: str, name: str, file: str) -> Bot:
    stored = Bot.from_bytes(_shelf(ledger, schedule).get(file) or b"", f'Schedule "{schedule}"')
    own = Bot.named(ledger.workspace, name) if ledger.workspace.bot_file(name).exists() else stored
    return own if own.id == stored.id else stored


def _note_failure(
    ledger: Ledger, run: str, orders: _Orders, bots: dict[str, Bot], why: str, notify: Notify
) -> None:
    """As a run with no rows, where people and the webhook will see it."""
    stages = [
        Stage(
            name=name,
            scope=scope_of(bot, orders.url),
            site=site_of(bot, orders.url),
            secrets=(),
            attempts="",
        )
        for name, bot in bots.items()
    ]
    plan = Plan(
        stages=stages, source=storable(orders.data or ""), header=(), positions={}, shown=()
    )
    with ledger.writing() as db:
        db.execute(
            ledger.insert(runs).on_conflict_do_nothing(),
            plan.as_run(run, orders.title, None, ledger.now()),
        )
        stop_run(db, run, why)
        end_if_over(db, run, ledger.now(), notify)
