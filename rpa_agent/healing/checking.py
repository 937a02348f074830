"""`rpa check`: whether a bot still fits its site, found out with nothing written."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Literal

from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.healing.elements import Recorded
from rpa_agent.healing.repair import Change, changes_between
from rpa_agent.healing.route import NoWay, first_leg
from rpa_agent.healing.scouting import scout
from rpa_agent.healing.sight import Sight
from rpa_agent.learning import NoPathError
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import SignIn, SiteMap
from rpa_agent.model.workspace import Workspace


class Drift(Data):
    """What a check found."""

    bot: str
    version: str
    status: Literal["unchanged", "repairable", "broken"]
    steps: int
    checked: int
    """The steps up to the first write. What comes after that cannot be seen without writing."""
    changes: tuple[Change, ...] = ()
    """A repair that would do the job."""
    problems: tuple[str, ...] = ()


def check(
    workspace: Workspace,
    name: str,
    *,
    url: str | None = None,
    user: str | None = None,
    headed: bool = False,
    secrets: dict[str, str] | None = None,
) -> Drift:
    """Walk the bot's screens as recording does, so with no rows. The bot is left as it is."""
    bot, site = Bot.named(workspace, name), None
    if bot.imported:
        raise InputError(
            f'Bot "{name}" was imported, and goes by its recorder\'s selectors. '
            f"Check it with `rpa run {name} --dry-run`."
        )
    if user:
        bot = bot.model_copy(update={"sign_in": SignIn(user=user)})
    with suppress(InputError):
        site = SiteMap.named(workspace, bot.task.site)
    move = Move(bot.url, url)
    recorded, known = Recorded(bot, site, move), Secrets(origin(move.url), secrets)
    changes, problems = asyncio.run(_walk(workspace, recorded, known, headed=headed))
    return Drift(
        bot=name,
        version=bot.version,
        status="broken" if problems else "repairable" if changes is not None else "unchanged",
        steps=len(bot.steps),
        checked=len(first_leg(bot.steps)),
        changes=changes or (),
        problems=tuple(map(known.mask, problems)),
    )


async def _walk(
    workspace: Workspace, recorded: Recorded, secrets: Secrets, *, headed: bool
) -> tuple[tuple[Change, ...] | None, list[str]]:
    bot, url = recorded.bot, recorded.move.url
    account = Account(bot.task.site, bot.sign_in, secrets) if bot.sign_in else None
    try:
        async with launcher(Settings.from_environment(), headed=headed) as browsers:
            with KeptSignIn(workspace, url, bot.sign_in) as kept:
                async with Session(browsers, url, bot.allow_read, kept.load()) as session:
                    if account is not None and await account.enter(session):
                        kept.save(await session.state())
                    errand = await scout(session, account, Sight(recorded))
        way = None if errand.is_intact() else errand.learn()
    except (NoWay, NoPathError) as error:
        return None, [str(error)[:1].upper() + str(error)[1:]]
    except Stuck as error:
        raise InputError(f"Cannot open {url}: {error}") from None
    problems = [f'"{name}" is a new required field.' for name in errand.new_required()]
    if way is not None and bot.refuses(way.steps):
        problems.append("The repair that it needs was rolled back.")
    return (changes_between(bot.task, bot.steps, way.steps) if way else None), problems
