"""The plain way through a row, with notes of what a shortcut would have to match."""

from __future__ import annotations

import asyncio
from contextlib import ExitStack
from dataclasses import dataclass, field

from rpa_agent.browser.node import Node
from rpa_agent.model import template
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.task import Extract
from rpa_agent.running.answers import Reading
from rpa_agent.running.judge import Judge
from rpa_agent.running.performer import Performer
from rpa_agent.running.shortcuts import Landing, Notes, Outline, Shortcuts, Sight


@dataclass(kw_only=True)
class Scout(Performer):
    """It also reads the last answer without rendering it, once that has been earned."""

    shortcuts: Shortcuts
    seen: Notes = field(default_factory=Notes)
    used: list[str] = field(default_factory=list)
    """The shortcuts that this row has taken."""
    _noting: bool = False
    _skippable: bool = True
    """No step so far could have done more than lead to an address."""
    _node: Node | None = None
    _sight: Sight | None = None
    _usual: set[str] = field(default_factory=set)
    _remembered: str = ""
    _reading: Reading | None = None

    async def perform(self) -> Outcome:
        steps = self.shortcuts.bot.steps
        self._form_at = next(n for n, step in enumerate(steps) if step.field or step.write)
        self._write_at = next(n for n, step in enumerate(steps) if step.write)
        self._noting = self.shortcuts.learning
        with ExitStack() as self._until_the_end:
            return await super().perform()

    @property
    def _on_path(self) -> bool:
        return self.steps is self.shortcuts.bot.steps

    @property
    def lesson(self) -> Notes | None:
        direct = [n for n, *_ in self.taken] == list(range(len(self.steps)))
        return self.seen if direct and self._on_path and self.seen.last is not None else None

    async def outline(self) -> Outline:
        tab = self.session.tab
        found: Outline = await tab.call("outline", tab.limit_ms, tab.brisk)
        return found

    async def _reach_form(self) -> None:
        if self._noting:
            self.seen.first = await self.outline()
            _, self._remembered = await self.session.tab.call("traces", True)

    async def _take(self, step: Step) -> None:
        if self.at == self._form_at and self._on_path:
            await self._reach_form()
        await self._take_noting(step)

    async def _take_noting(self, step: Step) -> None:
        tab = self.session.tab
        url, documents = tab.url, tab.documents
        self._node = self._sight = None
        self.form.found = self._look_at
        await super()._take(step)
        in_place = tab is self.session.tab and (tab.url, tab.documents) == (url, documents)
        if self._sight and (in_place or step.write):
            self.shortcuts.sights[self.at] = self._sight
        if self.at < self._form_at:
            # An address that redirects may start something, such as a draft.
            followed = tab.documents == documents or (self._node and self._node.href == tab.url)
            fixed = not template.columns(step.value or "") and not (self._list or step.confirm)
            self._skippable &= bool(followed) and fixed and tab is self.session.tab
            if self._skippable and not in_place:
                self.seen.landing = Landing(self.at + 1, tab.url, self.record)

    async def _look_at(self, node: Node) -> None:
        tab, step = self.session.tab, self.steps[self.at]
        button = step.action in ("click", "submit") and step.target.role != "key"
        plain = step.field or (
            button and (step.write or (step.action == "click" and not step.confirm))
        )
        if (
            (self._noting or tab.brisk)
            and self._on_path
            and self._form_at <= self.at <= self._write_at
            and plain
            and not step.selectors
            and node.ref.frame is tab.page.main_frame
        ):
            self._sight = Sight(node, await tab.call("sight", node.ref))

    async def _act(self, step: Step, node: Node | None) -> None:
        if node is not None:
            self._node = node
            await self._look_at(node)
        await super()._act(step, node)

    async def _ready(self, step: Step) -> Node | None:
        node = await super()._ready(step)
        if step.write:
            requested, remembered = await self.session.tab.call("traces", True)
            # Filling the form for a test must leave nothing behind, on the site or in the browser.
            if self._noting and not self.gate.marked and remembered == self._remembered:
                self.seen.last = await self.outline()
            self._usual, self._remembered = {*requested, *self.session.guard.requested}, remembered
        return node

    async def _press(self, step: Step, node: Node | None, judge: Judge) -> None:
        answers, extract = self.shortcuts.answers, self.cells.task.extract.values()
        if (
            not (self._is_last() and self._on_path)
            or answers.hopeless
            or any(e.is_file for e in extract)
        ):
            await super()._press(step, node, judge)
            return
        self._reading = reading = Reading(answers, self.cells, judge, self._usual)
        self._until_the_end.enter_context(reading.listening())
        judging = asyncio.ensure_future(super()._press(step, node, judge))
        read = asyncio.ensure_future(reading.taken.wait())
        try:
            await asyncio.wait([judging, read], return_when=asyncio.FIRST_COMPLETED)
        finally:
            judging.cancel()
            read.cancel()
            await asyncio.gather(judging, read, return_exceptions=True)
        if reading.extracted is None:
            judging.result()
        else:
            self.used.append("answer")

    async def _extract(self, name: str, what: Extract) -> str:
        if self._reading and self._reading.extracted is not None:
            return self._reading.extracted[name]
        return await super()._extract(name, what)

    async def _succeed(self) -> Outcome:
        outcome = await super()._succeed()
        if self._reading and self._reading.extracted is None:
            await self._reading.study(outcome.extracted, self._remembered)
        return outcome
