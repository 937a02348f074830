"""Following paths in the browser with nothing written, to see where they end."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.locate import locate
from rpa_agent.browser.records import RecordFinder
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.model.address import Move, origin
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.outcome import RowError
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import BLANK, SiteMap
from rpa_agent.model.workspace import Workspace


def walk_paths(
    workspace: Workspace, site: SiteMap, paths: Sequence[Sequence[int]], *, url: str | None = None
) -> list[str | None]:
    """For each path from the entry, the id of the screen that it ends on. None if it got stuck.

    Where a path opens a record, it takes the first in the list.
    """
    return asyncio.run(_walk_all(workspace, SiteGraph(site), paths, Move(site.url, url)))


async def _walk_all(
    workspace: Workspace, graph: SiteGraph, paths: Sequence[Sequence[int]], move: Move
) -> list[str | None]:
    site, ends = graph.site, []
    account = site.sign_in and Account(site.name, site.sign_in, Secrets(origin(move.url)))
    async with launcher(Settings.from_environment()) as browsers:
        with KeptSignIn(workspace, move.url, site.sign_in) as kept:
            async with Session(browsers, move.url, site.allow_read, kept.load()) as session:
                for path in paths:
                    await (account.enter(session) if account else session.open(session.url))
                    preferences = await session.tab.call("preferences")
                    try:
                        await _walk(session, graph, path, move)
                        ends.append(await _screen_shown(session, site, move))
                    except RowError:
                        ends.append(None)
                    await session.tab.call("restorePreferences", preferences)
    return ends


async def _walk(session: Session, graph: SiteGraph, path: Sequence[int], move: Move) -> None:
    for spot in path:
        element = graph.spots[spot].element
        if element.record:
            node = await RecordFinder(session, element, move, "").first()
        else:
            node = await locate(session, element, move)
        await session.click(node.ref, hover=element.hover)
        await session.settle()


async def _screen_shown(session: Session, site: SiteMap, move: Move) -> str | None:
    """Of the screens whose address fits, the most specific one with the most in common."""
    shown = {(node.role, node.name) for node in await session.tab.scan()}
    scores = {
        screen.id: (
            -screen.address.count(BLANK),
            screen.address.count("="),
            -len(shown ^ {(e.role, e.name) for e in screen.elements if e.behind is None}),
        )
        for screen in site.screens
        if move.fits(screen.address, session.tab.url)
    }
    return max(scores, key=scores.__getitem__, default=None)
