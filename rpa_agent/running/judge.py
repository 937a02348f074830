"""Watching the page after a press until it is clear what came of it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from rpa_agent.browser.guard import Request
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged
from rpa_agent.model.address import local, path_of
from rpa_agent.model.outcome import Refused, Stuck, Unconfirmed
from rpa_agent.model.text import fold, quoted
from rpa_agent.running.cells import Cells
from rpa_agent.running.gate import Gate
from rpa_agent.running.verdict import Page, Press, shows_url


class NothingSaved(Refused):
    """The row's only write came back with errors."""


async def read_page(session: Session, *, fresh: bool = False) -> Page:
    """`fresh` forgets what the browser's own validation has refused so far."""
    tab = session.tab
    reports = [report for *_, report in await tab.each_frame("report", fresh)]
    keys = ("lines", "errors", "refusals", "fields", "values")
    parts = {key: [text for report in reports for text in report[key]] for key in keys}
    parts["lines"] += session.alerts
    return Page(tab.url, **parts, status=reports[0]["status"])


def check_questions(session: Session) -> None:
    if session.unanswered:
        raise Stuck(f"the page asked {quoted(session.unanswered)}, which it did not when recorded.")


def goal_in_words(cells: Cells) -> str:
    goal = cells.task.goal
    return (
        " with ".join(f'"{cells.fill(part)}"' for part in (goal.text, goal.url) if part)
        or "a change"
    )


async def await_goal(session: Session, cells: Cells) -> None:
    """For a path that ends with no write, the goal only has to be true."""
    goal = cells.task.goal
    async for _ in session.tab.looks():
        with suppress(PageChanged):
            now = await read_page(session)
            text = not goal.text or now.mentions(fold(cells.fill(goal.text)))
            if text and now.status < 400 and shows_url(now.url, cells.fill(goal.url or "")):
                return
    raise Stuck(f"{goal_in_words(cells)} did not appear.")


@dataclass
class Judge:
    """Made just before the press."""

    session: Session
    gate: Gate
    press: Press
    sends: bool
    """Recording saw the press send a write."""
    led_on: Callable[[Page, bool], bool]
    """Whether a page is what success leads to. The flag is `Press.met`'s `answered_in_place`."""
    expected: str

    def __post_init__(self) -> None:
        self._earlier = len(self.gate.writes)
        self._first = not self.gate.marked

    @property
    def writes(self) -> list[Request]:
        return self.gate.writes[self._earlier :]

    async def verdict(self) -> None:
        """Return if the press led on. Otherwise raise what it led to."""
        now, complained = self.press.before, False
        async for _ in self.session.tab.looks():
            statuses, count = await self._statuses(), len(self.writes)
            with suppress(PageChanged):
                # A complaint is believed once the page has had time to say something else.
                await self.session.settle(timers=complained)
                now = await read_page(self.session)
                if len(self.writes) != count:
                    continue
                good, complaint = self._read(now, statuses)
                if good and not complaint:
                    return
                if complaint and complained and not good:
                    accepted = sum(status < 400 for status in statuses)
                    alone = self._first and (accepted == 0 or len(statuses) == 1)
                    raise (NothingSaved if alone else Refused)(complaint)
                complained = bool(complaint)
        if not self.gate.marked:
            raise Stuck("pressing it sent nothing.")
        said = f' The page says "{" ".join(now.errors)[:200]}".' if now.errors else ""
        raise Unconfirmed(f"{self.expected} did not appear on {path_of(local(now.url))}.{said}")

    def accepts(self, now: Page) -> bool:
        """Whether the page shows success, with every write accepted and nothing else amiss."""
        statuses = [write.status or 0 for write in self.writes]
        amiss = self.gate.fault or self.session.unanswered or self.session.alerts
        answered = all(write.status for write in self.gate.writes)
        return answered and not amiss and self._read(now, statuses) == (True, None)

    async def _statuses(self) -> list[int]:
        """The answers to the press's writes, none of which is a server's failure."""
        if self.gate.fault:
            raise self.gate.fault
        check_questions(self.session)
        if not await self.gate.answers(self.session.settings.timeout):
            raise Unconfirmed("the site did not answer in time.")
        own = [write for write in self.writes if not self.gate.is_background(write)]
        statuses = [write.status or 0 for write in own or self.writes]
        if 0 in statuses:
            raise Unconfirmed("the connection broke.")
        if (worst := max(statuses, default=0)) >= 500:
            raise Unconfirmed(f"the site answered {worst}.")
        return statuses

    def _read(self, now: Page, statuses: list[int]) -> tuple[bool, str | None]:
        """Whether the page shows success, and what it complains of."""
        press, writes, alerts = self.press, self.writes, self.session.alerts
        now = replace(now, refusals=[]) if writes else now
        accepted = all(status < 400 for status in statuses)
        happened = bool(writes) or not self.sends or (self.gate.marked and not press.same_form(now))
        documents = [write for write in writes if write.kind == "Document"]
        in_place = any(write.status == 200 for write in documents)
        good = accepted and happened and self.led_on(now, in_place)
        if writes and accepted and not documents and press.emptied(now):
            return good, None  # a script has reset the form, which now misses its required fields
        refused = min(statuses, default=0) >= 400
        alerted = alerts[-1] if alerts and not writes and not good else None
        return good, press.complaint(now, refused=refused) or alerted
