"""A run as a worker holds it: its bots made ready, and its rows' values and files."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TypeVar

from rpa_agent.browser.signin import Account
from rpa_agent.fleet.plan import Plan, Stage
from rpa_agent.fleet.repairs import Repairs
from rpa_agent.fleet.sealing import Seal
from rpa_agent.fleet.submitting import signing_in_as
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.entries import Entries
from rpa_agent.ledger.schema import Record
from rpa_agent.ledger.shelf import MADE, Shelf
from rpa_agent.model.address import Move
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.files import Stored
from rpa_agent.model.outcome import Outcome, Refused
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.sitemap import SiteMap
from rpa_agent.model.timings import Timings
from rpa_agent.model.values import Wanted
from rpa_agent.running.cells import Cells
from rpa_agent.running.performer import Guide
from rpa_agent.running.turn import Job

S = TypeVar("S", bound=Stored)


@dataclass(frozen=True)
class _FetchedCells(Cells):
    uploads: frozenset[str]
    fetch: Callable[[str], str]

    def wanted(self, label: str) -> list[Wanted | None]:
        values = super().wanted(label)
        if label not in self.uploads:
            return values
        return [one and replace(one, texts=tuple(map(self.fetch, one.texts))) for one in values]


@dataclass
class Kit:
    """What a worker brings to its runs."""

    secrets: Mapping[str, str] = field(default_factory=dict)
    bots: Mapping[str, Bot] = field(default_factory=dict)
    """To use in place of the run's stored ones, as in a rehearsal."""
    guide: Guide | None = None
    files: Path | None = None
    """Where downloads go."""
    shortcuts: bool = True
    """False if there are too few rows to gain from earning them."""
    jobs: dict[object, Job] = field(default_factory=dict)
    """Kept from run to run, with the shortcuts that they have earned."""
    accounts: dict[object, Account] = field(default_factory=dict)
    timings: dict[str, Timings] = field(default_factory=dict)


class Order:
    def __init__(self, ledger: Ledger, run: Record, kit: Kit) -> None:
        self.id: str = run.id
        self.plan, self.shared = Plan.of_run(run), run.owner is None
        self.folder = ledger.workspace.private / "runs" / self.id
        self.files = kit.files or self.folder / "results-files"
        self.uploads = self.folder / f"uploads-{os.getpid()}"
        """This worker's copies of the rows' files."""
        self.entries = [Entries(ledger, stage.scope) for stage in self.plan.stages]
        self.sites = [Entries(ledger, stage.site) for stage in self.plan.stages]
        """For facts that hold for every bot there."""
        self.shelf = Shelf(ledger, self.id)
        self._ledger, self._kit, self._created = ledger, kit, run.created
        self._seal = Seal(self.id, kit.secrets)
        self._repairs = {s.name: Repairs(ledger, s.name, s.scope) for s in self.plan.stages}
        self._jobs: dict[int, Job] = {}

    def job(self, number: int) -> Job:
        if number not in self._jobs:
            plan, stage, kit = self.plan, self.plan.stages[number], self._kit
            key = (stage.bot, stage.name, plan.url, plan.user, plan.strict, plan.plain)
            bot = kit.bots.get(stage.name) or Bot.from_bytes(
                self.shelf.get(stage.bot) or b"", self.id
            )
            bot = signing_in_as(bot, plan.user)
            # One that has been repaired since is not the version that this run asks for.
            if key not in kit.jobs or kit.jobs[key].bot.version != bot.version:
                kit.jobs[key] = self._new_job(stage, bot)
            self._jobs[number] = kit.jobs[key]
        return self._jobs[number]

    def _new_job(self, stage: Stage, bot: Bot) -> Job:
        workspace, kit, site = self._ledger.workspace, self._kit, bot.task.site
        secrets, account = Secrets(stage.site, dict(kit.secrets)), None
        if bot.sign_in is not None:
            who = (stage.site, site, bot.sign_in.user)
            account = kit.accounts.setdefault(who, Account(site, bot.sign_in, secrets))
            secrets = account.secrets
        if site not in kit.timings:
            kit.timings[site] = Timings.named(workspace, site)
        detours = partial(self._stored, Detours, stage.detours, Detours.file(workspace, stage.name))
        job = Job(
            workspace,
            bot,
            Move(bot.url, self.plan.url),
            account,
            secrets,
            kit.timings[site],
            detours=cache(lambda: detours() or Detours()),
            guide=kit.guide,
            shortcuts=kit.shortcuts and not self.plan.plain,
        )
        if not self.plan.strict:
            site_map = partial(self._stored, SiteMap, stage.site_map, workspace.map_file(site))
            job.mender = self._repairs[stage.name].healer(job, site_map)
        return job

    def catch_up(self, number: int) -> None:
        """Take on the repairs that other workers have made since the run began."""
        if self.shared and not self.plan.strict:
            self._repairs[self.plan.stages[number].name].apply(
                self.job(number), since=self._created
            )

    def _stored(self, kind: type[S], name: str, own: Path) -> S | None:
        if body := name and self.shelf.get(name):
            return kind.from_bytes(body, f"Run {self.id}")
        return kind.load(own) if own.exists() and not self.shared else None

    def values(self, case: Record) -> dict[str, str]:
        given = {name: case.cells[n] for name, n in self.plan.positions.items()}
        return {**case.extracted, **given, **self._seal.open(case.sealed)}

    def cells(self, case: Record) -> Cells:
        job, dates = self.job(case.stage), self.plan.stages[case.stage].dates
        uploads = frozenset(
            s.field for s in job.bot.steps if s.field and s.target.control == "file"
        )
        folder = Path(self.plan.folder or self.folder)
        return _FetchedCells(
            job.bot.task, self.values(case), job.secrets, folder, dates, uploads, self._fetch
        )

    @cached_property
    def _fetch(self) -> Callable[[str], str]:
        @cache
        def fetch(name: str) -> str:
            """A worker reads no file of its own on a submitter's word."""
            made_here = Path(name).is_relative_to(self.files.resolve()) and ".." not in name
            if made_here or (self.plan.folder is not None and not name.startswith(MADE)):
                return name
            if (path := self.shelf.unpack(name, self.uploads)) is None:
                raise Refused(f"the file {name} did not come with the rows.")
            return str(path)

        return fetch

    def portable(self, outcome: Outcome) -> Outcome:
        """With its files on the shelf, if another machine may want them."""
        if not self.shared:
            return outcome

        def shelved(name: str) -> str:
            try:
                kept = self.shelf.put_file(Path(name))
            except Refused:  # too large, so it stays on this worker
                return name
            Path(name).unlink()
            return kept

        is_file = self.plan.extracted
        extracted = {k: shelved(v) if is_file.get(k) else v for k, v in outcome.extracted.items()}
        picture = outcome.screenshot and shelved(outcome.screenshot)
        return replace(outcome, extracted=extracted, screenshot=picture)
