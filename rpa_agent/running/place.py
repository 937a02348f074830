"""Making sure that the bot is on the right screen, and in the right record."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.model.address import Move, local, origin, path_of
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.text import squeeze
from rpa_agent.running.judge import read_page


async def check_screen(session: Session, move: Move, step: Step) -> None:
    """Another form can have the same labels."""
    async for _ in session.tab.looks():
        url = session.tab.url
        if not step.address or (
            origin(url) == origin(session.url) and move.fits(step.address, url)
        ):
            return
    raise NotFound(
        f'the bot is on {path_of(local(url))}, and not on "{step.screen}" ({step.address}).'
    )


def check_form(steps: Sequence[Step], button: Node, filled: Node) -> None:
    """The last step's button must be in the form that was filled, if it was when recorded."""
    forms = {step.target.form for step in steps if step.field is not None or step is steps[-1]}
    if len(forms) == 1 and all(forms) and button.form != filled.form:
        raise NotFound(f'"{button.name}" is not in the form that was filled.')


async def check_row(session: Session, node: Node, signature: str, value: str) -> None:
    """Each row of a list can have the same buttons, and another row may be the open one."""
    cells = await session.tab.call("cellsAround", node.ref, signature)
    if cells is not None and squeeze(value) not in map(squeeze, cells):
        raise NotFound(f'"{node.name}" is not in the row of "{value}".')


async def check_record(session: Session, value: str, href: str) -> None:
    here, there = local(session.tab.url), local(href)
    ours, theirs = (set(re.findall(r"\w*\d\w*", address)) for address in (there, here))
    if href and (
        ours <= theirs if ours else f"{path_of(here)}/".startswith(path_of(there).rstrip("/") + "/")
    ):
        return
    page = await read_page(session)
    whole = re.compile(rf"(?<!\w){re.escape(squeeze(value))}(?!\w)")
    if (href and ours and theirs) or not any(
        whole.search(squeeze(text)) for text in page.lines + page.values
    ):
        raise Stuck(f'the page no longer shows the record "{value}".')
