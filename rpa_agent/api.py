"""The product's verbs. The command line is a front for these."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from rpa_agent.model.errors import InputError
from rpa_agent.model.table import Row, Table
from rpa_agent.model.text import quoted
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.model.sitemap import SignIn
    from rpa_agent.recording.record import Recording
    from rpa_agent.running.batch import Watcher
    from rpa_agent.running.report import Run
    from rpa_agent.teaching import Demonstration
    from rpa_agent.training import Training

Location = str | PathLike[str]
Rows = Location | Iterable[Mapping[str, object]]
"""A file of rows, or the rows themselves."""


def record(
    url: str,
    *,
    name: str,
    user: str | None = None,
    by_hand: bool = False,
    allow_read: Sequence[str] = (),
    allow_writes: bool = False,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    max_screens: int = 400,
    max_depth: int = 8,
    max_seconds: float = 900,
    tabs: int = 3,
    extend: bool = False,
    headed: bool = False,
    secrets: dict[str, str] | None = None,
    workspace: Location = ".",
    progress: Callable[[int, int], None] | None = None,
) -> Recording:
    """Crawl a site, and store its map. `progress` gets the screens seen and the links waiting."""
    from rpa_agent.recording.crawler import Scope
    from rpa_agent.recording.record import record_site

    if by_hand:
        login(name, url=url, workspace=workspace)
    scope = Scope(
        allow_read=allow_read,
        allow_writes=allow_writes,
        include=include,
        exclude=exclude,
        max_screens=max_screens,
        max_depth=max_depth,
        max_seconds=max_seconds,
        tabs=tabs,
    )
    return asyncio.run(
        record_site(
            Workspace(Path(workspace)),
            url,
            name,
            sign_in=_sign_in(user, by_hand),
            scope=scope,
            extend=extend,
            headed=headed,
            secrets=secrets,
            progress=progress or (lambda screens, queued: None),
        )
    )


def login(site: str, *, url: str | None = None, workspace: Location = ".") -> None:
    """Open a visible browser to sign in by hand, and keep the sign-in once the window is closed."""
    from rpa_agent.browser.person import sign_in_by_hand
    from rpa_agent.model.address import checked_url
    from rpa_agent.model.sitemap import SiteMap

    space = Workspace(Path(workspace))
    asyncio.run(sign_in_by_hand(space, checked_url(url or SiteMap.named(space, site).url), site))


def demonstrate(
    url: str,
    *,
    name: str,
    task: Location,
    user: str | None = None,
    by_hand: bool = False,
    secrets: dict[str, str] | None = None,
    workspace: Location = ".",
) -> Demonstration:
    """Open a visible browser to do a job once. That adds to the site's map and writes `task`."""
    from rpa_agent.teaching import learn_from_person

    if by_hand:
        login(name, url=url, workspace=workspace)
    space, sign_in = Workspace(Path(workspace)), _sign_in(user, by_hand)
    return asyncio.run(
        learn_from_person(space, url, name, Path(task), sign_in=sign_in, secrets=secrets)
    )


def _sign_in(user: str | None, by_hand: bool) -> SignIn | None:
    from rpa_agent.model.sitemap import SignIn

    return SignIn(user=user or "", by_hand=by_hand) if user or by_hand else None


def train(
    task: Location,
    *,
    rehearse: Rows | None = None,
    new_labels: bool = False,
    algo: str = "improved-ddqn",
    seed: int = 0,
    device: str = "cpu",
    headed: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    secrets: dict[str, str] | None = None,
    workspace: Location = ".",
) -> Training:
    """Learn a task's path, and store the bot. `rehearse` carries out its first row for real."""
    from rpa_agent.training import Trainer

    trainer = Trainer(
        Workspace(Path(workspace)),
        Path(task),
        algo=algo,
        seed=seed,
        device=device,
        new_labels=new_labels,
    )
    if rehearse is None:
        return trainer.train()
    from rpa_agent.running.batch import Options

    table = _table(rehearse, trainer.task.columns, encoding, sheet)
    if not table.rows:
        raise InputError(f"{table.source}: there is no row to rehearse.")
    return trainer.rehearse(table, Options(headed=headed, secrets=secrets))


def run(
    bot: str,
    data: Rows | None = None,
    *,
    out: Location | None = None,
    url: str | None = None,
    user: str | None = None,
    workers: int = 1,
    limit: int | None = None,
    headed: bool = False,
    dry_run: bool = False,
    again: Collection[str] = (),
    edits_are_new: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    secrets: dict[str, str] | None = None,
    workspace: Location = ".",
    watcher: Watcher | None = None,
) -> Run:
    """Run a bot once for each row that the ledger does not have as done."""
    from rpa_agent.model.bot import Bot
    from rpa_agent.running.batch import Batch, Options, Watcher

    space = Workspace(Path(workspace))
    loaded = Bot.named(space, bot)
    columns = loaded.task.columns
    if data is None and columns and not (data := space.recorded_row(bot)).exists():
        raise InputError(f'Bot "{bot}" needs --data: a file with the columns {quoted(columns)}.')
    options = Options(
        out=None if out is None else Path(out),
        url=url,
        user=user,
        workers=workers,
        limit=limit,
        headed=headed,
        dry_run=dry_run,
        again=again,
        edits_are_new=edits_are_new,
        secrets=secrets,
        watcher=watcher or Watcher(),
    )
    batch = Batch(
        space,
        bot,
        loaded,
        _table([{}] if data is None else data, columns, encoding, sheet),
        options,
    )
    with _first_signal_calls(batch.stop):
        return asyncio.run(batch.run())


def _table(rows: Rows, columns: Sequence[str], encoding: str | None, sheet: str | None) -> Table:
    if isinstance(rows, str | PathLike):
        from rpa_agent.running.rows import read_rows

        return read_rows(Path(rows), columns, encoding=encoding, sheet=sheet)
    given = list(rows)
    header = tuple(
        dict.fromkeys([*(name for row in given for name in row), *(() if given else columns)])
    )
    if missing := [name for name in columns if name not in header]:
        raise InputError(f"The rows have no {quoted(missing)}. They have {quoted(header)}.")
    cells = (
        tuple("" if row.get(name) is None else str(row[name]).strip() for name in header)
        for row in given
    )
    positions = {name: header.index(name) for name in columns}
    return Table(None, header, [Row(n, row) for n, row in enumerate(cells, 1)], positions)


@contextmanager
def _first_signal_calls(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM asks for a stop. The second one acts as it would have."""
    in_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if in_main
    }

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def ask_to_stop(*_: object) -> None:
        restore()
        stop()

    for number in before:
        signal.signal(number, ask_to_stop)
    try:
        yield
    finally:
        restore()
