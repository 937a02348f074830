"""The product's verbs. The command line is a front for these."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from rpa_agent.model.table import Location, Rows
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.fleet.choices import Choices
    from rpa_agent.fleet.results import Run
    from rpa_agent.fleet.watching import Watcher
    from rpa_agent.model.sitemap import SignIn
    from rpa_agent.recording.record import Recording
    from rpa_agent.teaching import Demonstration
    from rpa_agent.training import Training

RowStatus = Literal[
    "waiting", "queued", "working", "succeeded", "rejected", "failed", "needs_review", "ready"
]
"""What a run's rows can be listed by."""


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
        allow_read=_patterns(allow_read),
        allow_writes=allow_writes,
        include=_patterns(include),
        exclude=_patterns(exclude),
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


def _patterns(given: Sequence[str]) -> Sequence[str]:
    """One text is one pattern. As a sequence of letters, its `*` would match every request."""
    return [given] if isinstance(given, str) else given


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

    file = Path(task)
    if not file.is_file() and (meant := Path(f"{file}.toml")).is_file():  # as `run` takes it
        file = meant
    trainer = Trainer(
        Workspace(Path(workspace)),
        file,
        algo=algo,
        seed=seed,
        device=device,
        new_labels=new_labels,
    )
    if rehearse is None:
        return trainer.train()
    return trainer.rehearse(
        rehearse, headed=headed, encoding=encoding, sheet=sheet, secrets=secrets
    )


def run(
    bot: str,
    data: Rows | None = None,
    *,
    out: Location | None = None,
    workers: int = 1,
    headed: bool = False,
    workspace: Location = ".",
    watcher: Watcher | None = None,
    **choices: Unpack[Choices],
) -> Run:
    """Run a bot, or a process file, once for each row that the ledger does not have as done."""
    from rpa_agent.browser.runtime import Runtime

    with Runtime() as runtime:
        from rpa_agent.fleet.front import Fleet

        with Fleet(workspace) as fleet:
            return fleet.execute(
                bot,
                data,
                out=out,
                workers=workers,
                headed=headed,
                watcher=watcher,
                runtime=runtime,
                **choices,
            )
