"""Exploring in a browser of its own, until a bot's job can be done on what was seen."""

from __future__ import annotations

from contextlib import suppress

from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.healing.exploring import MOST_SCREENS, MOST_SECONDS, Explorer
from rpa_agent.healing.route import Errand, NoWay, first_leg
from rpa_agent.healing.sight import Sight
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Stuck
from rpa_agent.recording.visits import Route


async def scout(
    session: Session,
    account: Account | None,
    sight: Sight,
    here: str = "",
    step: Step | None = None,
) -> Errand:
    """`session` is signed in, and fit only for exploring afterwards. A row is lost `here`, at `step`."""
    bot, found = sight.recorded.bot, list[Errand]()
    atlas = sight.atlas(session.url, here, step)

    def enough() -> bool:
        with suppress(NoWay):
            found.append(Errand(sight, atlas, explorer.filled))
        return bool(found)

    explorer = Explorer(atlas, first_leg(bot.steps), sight.recorded.move, account, bot.allow_read)
    start = Route(here, texts=sight.contents) if here else None
    whole = await explorer.explore(session, start, enough)
    if not atlas.visits:
        raise Stuck("it showed no page in the time allowed.")
    try:
        return (
            found[0] if found or enough() else Errand(sight, atlas, explorer.filled, anywhere=True)
        )
    except NoWay as error:
        if whole:
            raise
        limits = f"{MOST_SCREENS} screens or {MOST_SECONDS} s"
        raise NoWay(f"{error} Exploring ended at its limit of {limits}.") from None
