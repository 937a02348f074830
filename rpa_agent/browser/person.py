"""Letting a person use the browser: to sign in, or to show a job."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rpa_agent.browser.guard import Request, allow_everything
from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account, SignInError
from rpa_agent.browser.survey import Survey
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.workspace import Workspace

Person = Callable[[Session], Awaitable[None]]
"""Uses the session's page, and returns when done."""


async def until_closed(session: Session) -> None:
    """A real person, who is done when they close the window."""
    closed = asyncio.Event()
    session.tab.page.on("close", lambda _: closed.set())
    await closed.wait()


async def sign_in_by_hand(
    workspace: Workspace, url: str, site: str, person: Person = until_closed, *, headed: bool = True
) -> None:
    """Keep what the person's sign-in leaves in the browser, once it is shown to work."""
    sign_in, settings = SignIn(by_hand=True), Settings.from_environment()
    with KeptSignIn(workspace, url, sign_in) as kept:
        try:
            async with (
                launcher(settings, headed=headed) as browsers,
                Session(browsers, url) as session,
            ):
                session.guard.policy = allow_everything
                session.leave_dialogs_to_person()
                await session.open(url)
                await person(session)
                state = await session.state()
            async with (
                launcher(settings) as browsers,
                Session(browsers, url, state=state) as session,
            ):
                await Account(site, sign_in, Secrets(url)).enter(session)
                kept.save(await session.state())
        except SignInError:
            raise InputError(
                f"The window was closed before the sign-in to {url} was complete."
            ) from None
        except Stuck as error:
            raise InputError(f"Cannot sign in to {url}: {error}") from None


@dataclass
class Act:
    """A click or an Enter, with the page as it was just before, and what followed."""

    survey: Survey
    used: int | None
    """The effective element, unless it was a field or there was none."""
    enter: bool
    values: list[dict[str, Any]]
    """The fields that have changed on this page: ref, value, and whether the person touched it."""
    writes: list[Request] = field(default_factory=list)
    question: str | None = None
    notices: list[str] = field(default_factory=list)
    after: Survey | None = None
    """The page that its write led to."""


async def watch(session: Session, person: Person) -> list[Act]:
    """What the person does, from the session's first screen on."""
    acts: list[Act] = []
    following: set[asyncio.Task[None]] = set()

    async def follow(act: Act, write: Request | None) -> None:
        with suppress(Stuck):
            if write is not None and write.status is None:
                await write.answered.wait()
            await session.settle()
            notices, after = await session.tab.call("notices"), await Survey.of(session.tab)
            if act is acts[-1]:
                act.notices, act.after = notices, after

    def start_following(write: Request | None) -> None:
        following.add(task := asyncio.create_task(follow(acts[-1], write)))
        task.add_done_callback(following.discard)

    def told(source: dict[str, Any], text: str) -> None:
        said, frame = json.loads(text), source["frame"]
        chain: tuple[str, ...] = ()
        while frame.parent_frame is not None:
            chain, frame = ("frame", *chain), frame.parent_frame
        survey = Survey.from_frames(
            frame.url if chain else said["url"], [(source["frame"], chain, said["survey"])]
        )
        acts.append(Act(survey, said["used"], said["enter"], said["values"]))

    async def note(request: Request) -> bool:
        if acts and request.may_write and request.kind != "Ping":
            request.writes = True
            acts[-1].writes.append(request)
            start_following(request)
        return True

    def asked(question: str) -> None:
        if acts:
            acts[-1].question = question

    await session.context.expose_binding("__rpaUser", told)
    await session.on_each_page("watchUser")
    await session.open(session.url)
    session.guard.policy = note
    session.leave_dialogs_to_person(asked)
    await person(session)
    if acts and not session.tab.page.is_closed():
        start_following(None)
        await asyncio.wait(following, timeout=session.settings.timeout)
    for task in list(following):
        task.cancel()
    return acts
