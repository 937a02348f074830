"""The quick way to a row's first write: straight to the form, and many steps in one call."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rpa_agent.browser.controls import Driver, driver_for
from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.memory import Blank, Memory
from rpa_agent.browser.node import Node, Ref
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import Unreachable
from rpa_agent.model import template
from rpa_agent.model.address import origin
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Outcome, Refused, Stuck
from rpa_agent.running.form import about
from rpa_agent.running.gate import Gate
from rpa_agent.running.judge import check_questions
from rpa_agent.running.place import check_screen
from rpa_agent.running.scout import Scout
from rpa_agent.running.shortcuts import Landing, Route

HEAD_START_S = 1.0
"""A form is opened ahead only while rows come this closely, and is used only if it is this fresh."""


class Doubt(Stuck):
    """The page is not as the plain way found it."""


async def open_form(session: Session, url: str, memory: Memory | None) -> None:
    session.guard.memory = memory
    try:
        await session.open(url)
    finally:
        session.guard.memory = None


class HeadStart:
    """The next row's form, loading while the last row's outcome is stored."""

    def __init__(self, session: Session, route: Route, url: str, background: Sequence[str]) -> None:
        self._session, self.route, self._since = session, route, time.monotonic()
        session.guard.policy = self._gate = Gate(None, background)
        session.guard.let_out.clear()
        session.tab.brisk = route.sweeps
        memory = session.memory if route.recalls else None
        self._loading = asyncio.create_task(open_form(session, url, memory))

    async def under_way(self) -> None:
        """Storing an outcome holds up the event loop, which the request needs in order to leave."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0.02):
                await self._session.guard.let_out.wait()

    async def finish(self) -> bool:
        """Whether the form is there, and as good as one opened now."""
        fresh = time.monotonic() - self._since < HEAD_START_S
        try:
            await self._loading
        except Stuck:
            return False
        finally:
            self._session.tab.brisk = False
        return fresh and not self._gate.stopped_a_write

    async def cancel(self) -> None:
        self._loading.cancel()
        await asyncio.gather(self._loading, return_exceptions=True)


@dataclass(kw_only=True)
class Sprinter(Scout):
    """Whatever stops it before the row is marked is left to the plain way, repairs included."""

    route: Route
    landing: Landing | None
    """Where to start, if not on the entry screen."""
    landed: bool = False
    """A head start has opened the landing's address."""
    _swept_to: int = 0
    _button: Node | None = None
    """The first write's, if a sweep has just read the form back and found it."""

    async def perform(self) -> Outcome:
        tab = self.session.tab
        tab.brisk = self.route.sweeps
        try:
            if self.landing is not None:
                await self._land(self.landing)
            return await super().perform()
        finally:
            tab.brisk = False

    async def _land(self, landing: Landing) -> None:
        session = self.session
        if not self.landed:
            memory = session.memory if self.route.earned else Blank()
            await open_form(session, landing.url, memory if self.route.recalls else None)
            self.seen.starved = isinstance(memory, Blank) and memory.asked
        if session.guard.wait is not None:
            raise Unreachable("the site asked for a pause.")
        if session.tab.url != landing.url:
            raise Doubt("the form's address led elsewhere.")
        self.at, self.record = landing.at, landing.record
        self.used.append("address")

    async def _recover(self, error: NotFound) -> bool:
        return self.gate.marked and await super()._recover(error)

    async def _refused(self, error: Refused) -> None:
        if self.gate.marked:
            await super()._refused(error)

    async def _reach_form(self) -> None:
        await super()._reach_form()
        if self.route.earned:
            by_row = any(template.columns(step.value or "") for step in self.steps[: self.at])
            if not self.route.is_same_form(await self.outline(), of_a_record=by_row):
                raise Doubt("the form is not as it was.")
        elif self.seen.starved and set(self.seen.first or ()) != set(self.route.notes.first or ()):
            raise Doubt("the form needs what it reads.")

    async def _look_at(self, node: Node) -> None:
        if self.at < self._write_at:
            await super()._look_at(node)

    async def _act(self, step: Step, node: Node | None) -> None:
        await super()._act(step, node)
        if step.write:  # what follows a write is waited for in real time
            self.session.tab.brisk = False

    async def _take_noting(self, step: Step) -> None:
        if self.at >= self._swept_to and self.session.tab.brisk and not self._button:
            await self._sweep(step)
        if self.at >= self._swept_to:
            await super()._take_noting(step)

    async def _read_back_and_find(self, step: Step) -> Node | None:
        button, self._button = self._button, None
        return button or await super()._read_back_and_find(step)

    async def _orders(self) -> list[tuple[int, Driver | None, dict[str, Any]]]:
        """For the steps from here on that the page's script can take, or at least find."""
        orders: list[tuple[int, Driver | None, dict[str, Any]]] = []
        for n in range(self.at, self._write_at + 1):
            step, sight = self.steps[n], self.shortcuts.sights.get(n)
            values = self.cells.wanted(step.field) if step.field else []
            if step.field and not values and step.target.role != "prompt":
                continue
            if (
                sight is None
                or not sight.looks["facts"]
                or step.address != self.steps[self.at].address
            ):
                break
            if step.field is None:
                opens = self.shortcuts.sights.get(n + 1) if step.toggles else None
                if (step.toggles and not opens) or await self.form.states() is None:
                    break
                # After a click, the focus may be holding a menu open.
                last = {"last": True, "leaves": self.steps[n - 1].field is not None}
                how = last if step.write else {"click": True, "opens": opens and opens.looks}
                orders.append((n, None, {"sight": sight.looks, **how}))
                continue
            if len(values) > 1 or values[0] is None:
                break
            driver = driver_for(self.session, sight.node, values[0])
            with about(step):
                order = driver.order(json.loads(sight.looks["facts"]))
            orders.append((n, driver, {"sight": sight.looks, **order}))
            if not order:
                break
        return orders

    async def _sweep(self, step: Step) -> None:
        tab, form = self.session.tab, self.form
        orders = await self._orders()
        if not orders or orders[0][0] != self.at or origin(tab.url) != origin(self.session.url):
            return
        await check_screen(self.session, self.move, step)
        self.gate.browsing, self.session.answer = False, lambda question: None
        held = await form.states() or {}
        answers = await tab.call("sweep", [order for *_, order in orders], held, tab.limit_ms)
        check_questions(self.session)
        for (n, driver, _), answer in zip(orders, answers, strict=False):
            if driver is None:
                if n == self._write_at:
                    self.form.confirm()
                    self._button = replace(self.shortcuts.sights[n].node, ref=self._ref(answer))
                if not answer["done"]:
                    break
                form.confirm()
            else:
                await self._take_in(self.steps[n], driver, answer)
            self._swept_to = n + 1
        if answers and "sweep" not in self.used:
            self.used.append("sweep")

    def _ref(self, answer: dict[str, Any]) -> Ref:
        return Ref(self.session.tab.page.main_frame, answer["ref"])

    async def _take_in(self, step: Step, driver: Driver, answer: dict[str, Any]) -> None:
        ref = self._ref(answer)
        driver.node = replace(driver.node, ref=ref)
        if "baseline" in answer:
            self.form.keep_baseline(ref, answer["baseline"])
        if not answer["done"]:
            self.form.found = None
            entry = self.cells.task.fields[step.field or ""]
            await self.form.fill(step, entry, [driver.wanted], driver.node)
        elif answer.get("reacted"):
            self.form.swept(step, driver, None)
            with about(step):
                await driver.follow_up(reacted=True)
        else:
            self.form.swept(step, driver, answer["state"])
