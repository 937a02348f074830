"""`rpa record`: sign in, crawl, and store the map."""

from __future__ import annotations

import asyncio
import shutil
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import Launcher, launcher
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account, read_prompt
from rpa_agent.model.address import checked_url, origin
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import Samples, SignIn, SiteMap
from rpa_agent.model.workspace import Workspace, checked_name
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.build import build
from rpa_agent.recording.crawler import Crawler, Scope
from rpa_agent.recording.merge import keep_outcomes, merge, merge_samples


def screenshots_of(workspace: Workspace, site: str) -> Path:
    """The folder with a JPEG for each screen, under its id. They show records, so it is private."""
    return workspace.private / "screens" / checked_name(site, "site")


@dataclass(frozen=True)
class Recording:
    site: SiteMap
    path: Path
    seconds: float
    skipped: dict[str, list[str]]
    """For each reason, the addresses that were left alone."""
    blocked: list[str]
    """The requests that pages sent as they loaded, and that were stopped as possible writes."""
    signed_out: bool
    """No user was given, and the site offers a sign-in."""
    interrupted: bool


async def record_site(
    workspace: Workspace,
    url: str,
    name: str,
    *,
    sign_in: SignIn | None,
    scope: Scope,
    extend: bool = False,
    headed: bool = False,
    secrets: dict[str, str] | None = None,
    progress: Callable[[int, int], None] = lambda screens, queued: None,
) -> Recording:
    start, url, path = time.monotonic(), checked_url(url), workspace.map_file(name)
    old = SiteMap.named(workspace, name) if extend else None
    if old is not None and origin(old.url) != origin(url):
        raise InputError(f'Site "{name}" is on {origin(old.url)}, and a map has one origin.')
    samples = Samples.named(workspace, name) if old else Samples()
    sign_in = sign_in or (old.sign_in if old else None)
    account = Account(name, sign_in, Secrets(origin(url), secrets)) if sign_in else None
    user = sign_in.user if sign_in else ""
    atlas = Atlas(Addresses(samples.prefixes), old.url if old else url, user)
    crawler = Crawler(atlas, scope, account, progress)
    interrupted = False
    try:
        async with launcher(Settings.from_environment(), headed=headed) as browsers:
            with KeptSignIn(workspace, url, sign_in) as kept:
                await _crawl(crawler, browsers, old.url if old else url, url, account, scope, kept)
    except asyncio.CancelledError:
        if not crawler.atlas.visits:
            raise
        interrupted = True
        crawler.abandon("was not reached before the interruption")
    except Stuck as error:
        if not crawler.atlas.visits:
            raise InputError(f"Cannot record {url}: {error}") from None
        interrupted = True
        crawler.abandon("was not reached before the browser closed")
    built = build(crawler.atlas)
    first = crawler.atlas.visits[0]
    earlier = None
    with suppress(InputError):
        earlier = SiteMap.named(workspace, name)
    if old is None and interrupted and earlier is not None:  # part of a crawl replaces nothing
        old, samples = earlier, Samples.named(workspace, name)
    ids: dict[tuple[str, str] | str, str] = {}
    if old is None:
        shutil.rmtree(screenshots_of(workspace, name), ignore_errors=True)
        site = SiteMap(
            name=name, url=url, entry=built.screen_of[first], sign_in=sign_in, screens=built.screens
        )
        samples = built.samples
        if earlier is not None:
            keep_outcomes(site, earlier)
    else:
        site, old.sign_in = old, sign_in
        merge_samples(samples, built.samples, ids := merge(site, built.screens))
    site.allow_read = tuple(dict.fromkeys([*site.allow_read, *scope.allow_read]))
    site.background = tuple(sorted({*site.background, *crawler.memory.background}))
    samples.save(Samples.file(workspace, name))
    site.save(path)
    for visit in reversed(crawler.atlas.visits):  # so that a screen keeps its first picture
        if visit.picture and (screen := built.screen_of.get(visit)):
            file = screenshots_of(workspace, name) / f"{ids.get(screen, screen)}.jpg"
            with replacing(file) as draft:
                draft.write_bytes(visit.picture)
    return Recording(
        site=site,
        path=path,
        seconds=time.monotonic() - start,
        skipped={reason: sorted(found) for reason, found in sorted(crawler.skipped.items())},
        blocked=sorted(crawler.memory.background),
        signed_out=sign_in is None and read_prompt(first.survey.nodes, first.url) is not None,
        interrupted=interrupted,
    )


async def _crawl(
    crawler: Crawler,
    browsers: Launcher,
    entry: str,
    start: str,
    account: Account | None,
    scope: Scope,
    kept: KeptSignIn,
) -> None:
    by_hand = account is not None and account.sign_in.by_hand
    async with AsyncExitStack() as stack:
        first = await stack.enter_async_context(
            Session(browsers, entry, scope.allow_read, kept.load() if by_hand else None)
        )
        state = None
        if account is not None:
            await account.enter(first, fresh=True)
            kept.save(state := await first.state())
        else:
            await first.open(entry)
            if origin(first.tab.url) != origin(entry):
                raise Stuck(
                    f"it redirects to {origin(first.tab.url)}. "
                    "Record that address, or sign in with --by-hand."
                )
        crawler.start_at(first.url)
        if start != entry:
            crawler.start_at(start)
        tasks = [asyncio.create_task(crawler.work(await crawler.prober(first)))]
        tasks += [
            asyncio.create_task(_help(crawler, browsers, first, scope, state))
            for _ in range(scope.tabs - 1)
        ]
        tasks.append(asyncio.create_task(crawler.finished()))
        try:
            done, _ = await asyncio.wait(
                tasks, timeout=scope.max_seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for task in done:
            task.result()
        crawler.abandon("is past --max-seconds")
        if not crawler.atlas.visits:
            raise Stuck("it showed no page in the time allowed.")
        if by_hand:
            kept.save(await first.state())


async def _help(
    crawler: Crawler, browsers: Launcher, first: Session, scope: Scope, state: Any
) -> None:
    """One more tab, under a copy of the first one's sign-in. It stays idle if the copy is no good."""
    async with Session(browsers, first.url, scope.allow_read, state) as session:
        session.guard.credentials = first.guard.credentials
        prober = await crawler.prober(session)
        with suppress(Stuck):
            await session.open(first.url, timers=True)
            signed_in = (
                state is None or read_prompt(await session.tab.scan(), session.tab.url) is None
            )
            await crawler.started.wait()
            if signed_in:
                await crawler.work(prober)
        await asyncio.Future()
