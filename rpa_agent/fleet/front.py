"""The fleet's calls, for the commands, the console and Python programs."""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from rpa_agent.fleet import roster, steering
from rpa_agent.fleet.choices import Choices
from rpa_agent.fleet.given_rows import table_for
from rpa_agent.fleet.history import History, RunSummary
from rpa_agent.fleet.plan import Offer
from rpa_agent.fleet.results import Run, check_destination, files_beside
from rpa_agent.fleet.steering import Decision
from rpa_agent.fleet.submitting import Submission
from rpa_agent.ledger.database import Ledger
from rpa_agent.model.address import checked_url, origin
from rpa_agent.model.errors import InputError
from rpa_agent.model.process import bots_named
from rpa_agent.model.table import Location, Rows
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.browser.runtime import Runtime
    from rpa_agent.fleet.retraining import Retraining
    from rpa_agent.fleet.schedules import Schedules
    from rpa_agent.fleet.watching import Watcher
    from rpa_agent.model.bot import Bot
    from rpa_agent.running.performer import Guide


class Fleet(History):
    """A workspace's runs and workers. Its calls block, and any thread may make them."""

    def __init__(self, workspace: Location = ".") -> None:
        super().__init__(Ledger.of(Workspace(Path(workspace))))
        self.notice_deaths()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.engine.dispose()

    def notice_deaths(self) -> None:
        """Workers do this for each other. A program that stays open calls it before it looks."""
        roster.bury(self.ledger)

    def _submission(
        self, bot: str, data: Rows | None, options: Choices, *, shared: bool
    ) -> Submission:
        from rpa_agent.fleet.repairs import adopt_repairs

        workspace = self.ledger.workspace
        name, bots = bots_named(workspace, bot)
        if not options.get("strict") and adopt_repairs(self.ledger, bots, options.get("url")):
            name, bots = bots_named(workspace, bot)
        table = table_for(
            workspace, name, bots, data, options.get("encoding"), options.get("sheet")
        )
        return Submission(self.ledger, name, bots, table, options, shared=shared)

    def execute(
        self,
        bot: str,
        data: Rows | None = None,
        *,
        out: Location | None = None,
        workers: int = 1,
        headed: bool = False,
        watcher: Watcher | None = None,
        runtime: Runtime | None = None,
        **choices: Unpack[Choices],
    ) -> Run:
        """Run a bot, or a process file, in this process, and return when it ends."""
        from rpa_agent.fleet.local import run_here
        from rpa_agent.fleet.order import Kit

        path = None if out is None else Path(out)
        check_destination(path, Path(data) if isinstance(data, str | PathLike) else None)
        submission = self._submission(bot, data, choices, shared=False)
        kit = Kit(submission.secrets, submission.bots, files=path and files_beside(path))
        run_here(
            self.ledger,
            submission.id,
            submission.store,
            kit,
            lanes=workers,
            headed=headed,
            watcher=watcher,
            runtime=runtime,
        )
        return Run.export(self.ledger, submission.id, path)

    def rehearse(
        self,
        name: str,
        bot: Bot,
        rows: Rows,
        guide: Guide | None,
        *,
        headed: bool,
        **choices: Unpack[Choices],
    ) -> Run:
        """One row through a bot that is not stored yet. With a `guide`, the first that is not done."""
        from rpa_agent.fleet.local import run_here
        from rpa_agent.fleet.order import Kit

        table = table_for(
            self.ledger.workspace,
            name,
            {name: bot},
            rows,
            choices.get("encoding"),
            choices.get("sheet"),
        )
        if not table.rows:
            raise InputError(f"{table.source}: there is no row to rehearse.")
        choices["strict"] = choices["plain"] = True
        one = Submission(self.ledger, name, {name: bot}, table, choices, shared=False)
        one.items = [item for item in one.items if guide is None or not item.earlier][:1]
        if not one.items:
            raise InputError(
                f"{table.source}: every row has been run. The rehearsal needs a new one."
            )
        run_here(self.ledger, one.id, one.store, Kit(one.secrets, one.bots, guide), headed=headed)
        return Run.export(self.ledger, one.id)

    def start(
        self, bot: str, data: Rows | None = None, *, workers: int = 1, **choices: Unpack[Choices]
    ) -> str:
        """Run it on this machine, in a process of its own. Returns the run's id at once."""
        from rpa_agent.fleet.local import new_owner, run_apart
        from rpa_agent.fleet.worker import check_lanes

        check_lanes(workers)
        submission = self._submission(bot, data, choices, shared=False)
        submission.gather_secrets()
        submission.store(owner := new_owner())
        run_apart(self.ledger, submission.id, owner, submission.secrets, workers)
        return submission.id

    def submit(self, bot: str, data: Rows | None = None, **choices: Unpack[Choices]) -> str:
        """Leave it for the long-lived workers. Returns the run's id at once."""
        submission = self._submission(bot, data, choices, shared=True)
        submission.store(None)
        return submission.id

    def wait(self, run: str, tell: Callable[[RunSummary], None] = lambda run: None) -> RunSummary:
        """Until the run ends. `tell` hears how it stands every so often."""
        now = self.run(run)
        while now.ended is None:
            tell(now)
            time.sleep(0.25)
            self.notice_deaths()
            now = self.run(now.id)
        return now

    def results(self, run: str, out: Location | None = None) -> Run:
        """Write a run's results as they stand: CSV, TSV, xlsx or JSON Lines, by `out`'s suffix."""
        return Run.export(self.ledger, run, None if out is None else Path(out))

    def cancel(self, run: str) -> RunSummary:
        """The rows in flight finish, and the rest are `failed`."""
        return self.run(steering.cancel(self.ledger, run))

    def retry(
        self,
        run: str,
        *,
        workers: int = 1,
        secrets: Mapping[str, str] | None = None,
        watcher: Watcher | None = None,
    ) -> RunSummary:
        """Try a run's failed rows again, where it ran. With a `watcher`, a local run is waited for."""
        from rpa_agent.fleet.local import new_owner, run_apart, run_here
        from rpa_agent.fleet.order import Kit
        from rpa_agent.fleet.worker import check_lanes

        check_lanes(workers)
        before = self.run(run)

        def reopen(owner: str | None) -> None:
            if not steering.reopen(self.ledger, before.id, owner, secrets):
                raise InputError(f"Run {before.id} has no failed row.")

        if before.shared:
            reopen(None)
        elif watcher is not None:
            run_here(
                self.ledger, before.id, reopen, Kit(secrets or {}), lanes=workers, watcher=watcher
            )
        else:
            reopen(owner := new_owner())
            run_apart(self.ledger, before.id, owner, secrets or {}, workers)
        return self.run(before.id)

    def settle(
        self,
        run: str,
        lines: Sequence[int],
        decision: Decision,
        *,
        values: Mapping[str, str] | None = None,
    ) -> None:
        """`again` and `continue` make the rows `failed`, for `retry` or the file's next run."""
        steering.settle(self.ledger, run, lines, decision, values or {})

    def set_limit(
        self, url: str, *, per_minute: float | None = None, at_once: int | None = None
    ) -> None:
        """Limit the rows that start on a site, and those in flight, across all workers."""
        steering.set_limit(self.ledger, url, per_minute, at_once)

    def lift_limits(self, url: str) -> None:
        """That includes a wait that the site has asked for."""
        steering.lift_limits(self.ledger, url)

    def prune(self, *, days: float) -> list[str]:
        """Delete old runs, with their cells and files. Which rows were sent is kept."""
        return steering.prune(self.ledger, days)

    @cached_property
    def schedules(self) -> Schedules:
        from rpa_agent.fleet.schedules import Schedules

        return Schedules(self.ledger)

    def work(
        self,
        name: str | None = None,
        *,
        workers: int = 1,
        bots: Collection[str] = (),
        sites: Collection[str] = (),
        headed: bool = False,
        secrets: Mapping[str, str] | None = None,
        watcher: Watcher | None = None,
    ) -> None:
        """Be a long-lived worker until Ctrl-C or SIGTERM. No `bots` or no `sites` means any."""
        from rpa_agent.fleet.local import first_signal_calls
        from rpa_agent.fleet.order import Kit
        from rpa_agent.fleet.worker import Worker

        offer = Offer(bots, [origin(checked_url(site)) for site in sites])
        name, kit = name or socket.gethostname(), Kit(secrets or {})
        worker = Worker(
            self.ledger, name, offer, lanes=workers, headed=headed, kit=kit, watcher=watcher
        )
        with first_signal_calls(worker.leave), worker:
            asyncio.run(worker.serve())

    def export_log(self, out: Location, *, name: str | None = None) -> int:
        """Write the history of all runs, or those of one bot or process, as CSV or XES."""
        from rpa_agent.dispatch.logs import write_log
        from rpa_agent.fleet.dispatching import event_log

        write_log(log := event_log(self.ledger, name=name), Path(out))
        return len(log.tasks)

    def dispatcher(self) -> str:
        """The rule, or the trained dispatcher, that assigns the tasks of processes."""
        from rpa_agent.fleet.dispatching import live_policy

        return live_policy(self.ledger)[0]

    def use_dispatcher(self, name: str) -> None:
        from rpa_agent.fleet.dispatching import RULES, make_live

        if name in RULES:
            return make_live(self.ledger, name)
        from rpa_agent.dispatch.dispatcher import Dispatcher

        return make_live(self.ledger, name, Dispatcher.load(self.ledger.workspace, name).to_bytes())

    def retrain(
        self,
        name: str = "fleet",
        *,
        process: str | None = None,
        seed: int = 0,
        report: Callable[[int, float], None] | None = None,
    ) -> Retraining:
        """Train a dispatcher on the ledger. It goes live only if it beats the live one."""
        from rpa_agent.fleet.retraining import retrain

        return retrain(self.ledger, name, process=process, seed=seed, report=report)

    def compare_dispatch(self, *, seeds: int = 10) -> dict[str, dict[str, Any]]:
        """The live dispatcher beside the baselines, simulated on the ledger's latest cases."""
        from rpa_agent.dispatch.evaluation import evaluate
        from rpa_agent.dispatch.scenario import Scenario
        from rpa_agent.fleet.dispatching import event_log, live_policy, load_dispatcher

        scenario = Scenario(event_log(self.ledger, last=5000, shared_processes=True))
        name, files = live_policy(self.ledger)
        agent = load_dispatcher(self.ledger, name, files).agent if files else None
        return evaluate(scenario, agent, seeds=seeds).figures()
