"""Checking a file of rows against its bots and the ledger, and entering it as a run."""

from __future__ import annotations

import datetime
import itertools
import json
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from rpa_agent.fleet.choices import Choices
from rpa_agent.fleet.ending import end_if_over
from rpa_agent.fleet.plan import (
    FLEET_KEY,
    OPEN,
    Plan,
    Stage,
    plan_in,
    scope_of,
    secrets_of,
    shelve_bot,
    site_of,
)
from rpa_agent.fleet.sealing import Seal
from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.entries import Entries, Entry, Print
from rpa_agent.ledger.schema import cases, runs
from rpa_agent.ledger.shelf import Shelf
from rpa_agent.model import template
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Refused
from rpa_agent.model.process import file_fields
from rpa_agent.model.secrets import MASK, Secrets
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.table import Row, Table
from rpa_agent.model.text import digest, label_key, quoted
from rpa_agent.model.values import existing_file
from rpa_agent.running.cells import Cells, date_order
from rpa_agent.running.identity import (
    Item,
    Scheme,
    check_keys,
    hint_of,
    named_rows,
    refuse_edits,
    sort_rows,
)

_AT_A_TIME = 2000


def new_run_id() -> str:
    return f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"


def signing_in_as(bot: Bot, user: str | None) -> Bot:
    return bot.model_copy(update={"sign_in": SignIn(user=user)}) if user else bot


class Submission:
    """Making one checks all that can be checked without a browser, and stores nothing."""

    def __init__(
        self,
        ledger: Ledger,
        name: str,
        bots: dict[str, Bot],
        table: Table,
        options: Choices,
        *,
        shared: bool,
        run: str | None = None,
    ) -> None:
        """A shared run is for the long-lived workers, which have the secrets and not the files."""
        if unknown := options.keys() - Choices.__annotations__.keys():  # `dryrun` must not send
            raise TypeError(f"Unknown options: {quoted(sorted(unknown))}.")
        if isinstance(options.get("again"), str):  # "23" would send lines 2 and 3 again
            raise InputError("`again` takes a list of rows.")
        if (options.get("limit") or 0) < 0:
            raise InputError("--limit must be at least 0.")
        self.id, self.name, self.bots = run or new_run_id(), name, bots
        self._ledger, self._table, self._options, self._shared = ledger, table, options, shared
        self._shelf = Shelf(ledger, self.id)
        self._folder = options.get("files") or (table.source.parent if table.source else Path())
        self._shelves_files = shared or options.get("files") is not None
        self._files: set[str] = set()
        hidden = {column for bot in bots.values() for column in bot.password_columns}
        self._hidden = {name: n for name, n in table.positions.items() if name in hidden}
        self.secrets = dict(options.get("secrets") or {})
        """With those that a person had to be asked for."""
        if self._hidden and not shared and not Seal(self.id, self.secrets).has_key:
            self.secrets[FLEET_KEY] = uuid.uuid4().hex  # forgotten when the run ends
        self._seal = Seal(self.id, self.secrets)
        self._seal.close(dict.fromkeys(self._hidden, ""))
        self._stages = [self._stage(name, bot) for name, bot in bots.items()]
        self._prefix = f"{self._stages[0].name}: " if len(bots) > 1 else ""
        self.items = self._sorted()[: options.get("limit")]

    def _stage(self, name: str, bot: Bot) -> Stage:
        options, table = self._options, self._table
        site, needed = (
            site_of(bot, options.get("url")),
            secrets_of(signing_in_as(bot, options.get("user"))),
        )
        secrets = Secrets(site, self.secrets)
        if not self._shared:
            absent = [secret for secret in bot.task.secrets if secrets.find(secret) is None]
            self.secrets |= {secret: secrets.get(secret) for secret in absent}
        if bot.task.key in table.positions:
            check_keys(bot, table)
        hints = [hint_of(secrets.find(secret) or "") for secret in bot.task.secrets]
        return Stage(
            name=name,
            scope=scope_of(bot, options.get("url")),
            site=site,
            secrets=(*needed, *([FLEET_KEY] if self._hidden else [])),
            attempts=digest(bot.task.model_dump_json(), hints),
            dates=date_order(bot, _with_blanks(table, bot)),
        )

    def _sorted(self) -> list[Item]:
        bot, stage, table = next(iter(self.bots.values())), self._stages[0], self._table
        again, book = (
            named_rows(bot, table, self._options.get("again", ())),
            Entries(self._ledger, stage.scope),
        )
        with self._ledger.reading() as db:
            entries, schemes = book.all(db), book.facts(db, "scheme")
            for mine in _waiting_in_other_runs(db, stage.scope) if bot.writes else ():
                if not ((old := entries.get(mine.identity)) and old.sent):
                    entries[mine.identity] = Entry(
                        mine, old.marks if old else 0, "waiting", "", {}, ""
                    )
        items, present = sort_rows(
            bot, table, entries.get, schemes, version=stage.attempts, again=again
        )
        if bot.writes and bot.task.key is None and not self._options.get("edits_are_new"):
            refuse_edits(table, items, entries, present)
        for item in items if len(self._stages) > 1 else ():
            if item.outcome and item.outcome.status == "succeeded":
                item.outcome = None  # its next bot may have work to do
        return items

    def _check(self, item: Item) -> None:
        """A refusal here is not kept for good: a missing file may turn up."""
        values = self._table.values(item.row)
        for bot, stage, secrets, has_all_columns in self._checkable[item.earlier :]:
            cells = Cells(bot.task, values, secrets, self._folder, stage.dates)
            try:
                if self._shelves_files:
                    self._gather_files(bot, cells)
                if has_all_columns:
                    cells.check(bot)
            except Refused as error:
                item.outcome = Outcome("rejected", secrets.mask(str(error)))
                item.earlier = False
                return

    def _gather_files(self, bot: Bot, cells: Cells) -> None:
        """A file that an earlier bot is yet to download is no concern of this."""
        fields, only = bot.task.fields, self._options.get("files")
        given = [
            label
            for label in file_fields(bot)
            if all(
                c in cells.values
                for text in fields[label].templates
                for c in template.columns(text)
            )
        ]
        wanted = (one for label in given for one in cells.wanted(label) if one)
        for text in (text for one in wanted for text in one.texts if text not in self._files):
            if only and not (only / Path(text).expanduser()).resolve().is_relative_to(
                only.resolve()
            ):
                raise Refused(f'"{text}" is not one of the files that came with the rows.')
            self._files.add(self._shelf.put_file(existing_file(text, self._folder), text))

    def store(self, owner: str | None) -> None:
        """Enter the run. `owner` is the one worker that may take it."""
        ledger, now, given = self._ledger, self._ledger.now(), set(self._table.positions)
        self._checkable = [
            (bot, stage, Secrets(stage.site, self.secrets), given >= set(bot.task.columns))
            for bot, stage in zip(self.bots.values(), self._stages, strict=True)
        ]
        run = self._plan().as_run(self.id, self.name, owner, now)
        with ledger.writing() as db:
            db.execute(runs.insert(), run)
            for bot, stage, *_ in () if self._options.get("dry_run") else self._checkable:
                Entries(ledger, stage.scope).add_fact(db, "scheme", json.dumps(Scheme.of(bot)))
        numbered = enumerate(self.items)
        while some := [self._case(*pair) for pair in itertools.islice(numbered, _AT_A_TIME)]:
            with ledger.writing() as db:
                db.execute(cases.insert(), some)
        with ledger.writing() as db:
            db.execute(runs.update().filter_by(id=self.id, state="loading").values(state="running"))
            if owner is None:  # with nothing to do, it need not wait for a worker
                end_if_over(db, self.id, now)
        self.items, self._table = [], replace(self._table, rows=[])

    def gather_secrets(self) -> None:
        """For a run that will have no one to ask."""
        for stage in self._stages:
            secrets = Secrets(stage.site, self.secrets)
            for name in stage.secrets:
                if name != FLEET_KEY and secrets.find(name) is None:
                    self.secrets[name] = secrets.get(name)

    def _plan(self) -> Plan:
        options, table = self._options, self._table
        for stage, bot in zip(self._stages, self.bots.values(), strict=True):
            shelve_bot(self._shelf, self._ledger.workspace, stage, bot, whole=self._shared)
        extracted = {
            name: what.is_file
            for bot in self.bots.values()
            for name, what in bot.task.extract.items()
        }
        # An earlier results file brings its old extracted columns along.
        stale = set(map(label_key, extracted)) - set(map(label_key, table.positions))
        return Plan(
            stages=self._stages[:1] if options.get("dry_run") else self._stages,
            source=storable(str(table.source.resolve()) if table.source else ""),
            folder=None if self._shelves_files else str(self._folder.resolve()),
            header=tuple(map(storable, table.header)),
            positions=table.positions,
            shown=tuple(n for n, name in enumerate(table.header) if label_key(name) not in stale),
            extracted=extracted,
            url=options.get("url"),
            user=options.get("user"),
            dry_run=options.get("dry_run", False),
            strict=options.get("strict", False),
            plain=options.get("plain", False),
        )

    def _case(self, place: int, item: Item) -> dict[str, Any]:
        if item.outcome is None:
            self._check(item)
        cells, outcome = list(item.row.cells), item.outcome
        hidden = {name: cells[n] for name, n in self._hidden.items() if cells[n]}
        for name in hidden:
            cells[self._hidden[name]] = MASK
        return {
            "run": self.id,
            "place": place,
            "line": item.row.line,
            "stage": 0,
            "cells": cells,
            "sealed": self._seal.close(hidden),
            "scope": self._stages[0].scope,
            "identity": item.print.identity,
            "print": item.print,
            "again": item.again,
            "earlier": item.earlier,
            "status": outcome.status if outcome else "waiting",
            "message": storable(self._prefix * item.earlier + outcome.message)
            if outcome and outcome.message
            else "",
            "extracted": outcome.extracted if outcome else {},
            "screenshot": outcome.screenshot if outcome else "",
        }


def _waiting_in_other_runs(db: sa.Connection, scope: str) -> Iterator[Print]:
    """They count as sent, or an edit of the file or the task would give one row two identities."""
    for run in db.execute(sa.select(runs).filter_by(state="running")).all():
        if not plan_in(run.plan).dry_run:
            query = sa.select(cases.c.print).filter_by(run=run.id, scope=scope)
            yield from (Print(*one) for one in db.scalars(query.where(cases.c.status.in_(OPEN))))


def _with_blanks(table: Table, bot: Bot) -> Table:
    """With an empty column for each that an earlier bot of the process is yet to extract."""
    if not (later := [name for name in bot.task.columns if name not in table.positions]):
        return table
    rows = [Row(row.line, (*row.cells, "")) for row in table.rows]
    positions = table.positions | dict.fromkeys(later, len(table.header))
    return Table(table.source, (*table.header, ""), rows, positions)
