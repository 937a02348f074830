"""One row through one bot."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from rpa_agent.browser.locate import NotFound, find_all, locate
from rpa_agent.browser.node import Node
from rpa_agent.browser.records import RecordFinder
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged, Unreachable
from rpa_agent.model.address import Move, blanks_pattern, local, origin
from rpa_agent.model.bot import Detours, Step
from rpa_agent.model.outcome import Outcome, Refused, RowError, Stuck
from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.task import Extract
from rpa_agent.model.text import fold
from rpa_agent.model.timings import FAILURE_MS, Timings
from rpa_agent.running.cells import Cells
from rpa_agent.running.extract import Extractor
from rpa_agent.running.form import Form
from rpa_agent.running.gate import Gate
from rpa_agent.running.judge import Judge, await_goal, check_questions, goal_in_words, read_page
from rpa_agent.running.place import check_form, check_record, check_row, check_screen
from rpa_agent.running.verdict import Page, Press

_MOST_DETOURS = 8

Guide = Callable[[Session, Sequence[Step], Sequence[str]], Awaitable[tuple[list[Step], bool]]]
"""For a rehearsal. Given the page that a write led to, the steps so far and what was typed, it
returns all the steps, and whether they now reach the goal."""


class Progress(NamedTuple):
    """How far a half-saved row has got."""

    writes: int
    """How many of its writes the site accepted."""
    address: str
    """Of the page that the last of them led to."""


class Mender(Protocol):
    """Repairs a path while a row is on it."""

    async def mend(self, row: Performer, error: NotFound) -> bool:
        """Give the row new `steps` and `at`, and say so. Or raise Stuck with a better cause."""

    async def refused(self, row: Performer, error: Refused) -> None:
        """Hear of a refusal while its page is showing. May raise a better one."""

    async def before_write(self, row: Performer) -> None:
        """Raise Stuck if a repaired path must not write."""

    def succeeded(self, row: Performer) -> None: ...


@dataclass
class Performer:
    session: Session
    move: Move
    steps: list[Step]
    cells: Cells
    gate: Gate
    files: Path
    saved: Callable[[Progress], None]
    """Stores that a step's write was accepted."""
    timings: Timings
    detours: Callable[[], Detours]
    guide: Guide | None = None
    """Given while the steps stop short of the goal."""
    mender: Mender | None = None
    resume: Progress | None = None
    at: int = 0
    taken: list[tuple[int, Step, int]] = field(default_factory=list)
    """Each step so far, with its number and its milliseconds."""
    began: float = field(default_factory=time.monotonic)
    """When the step in hand did."""
    notes: list[str] = field(default_factory=list)
    """For the message of a row that succeeds."""
    typed: list[str] = field(default_factory=list)
    record: tuple[str, str] | None = None
    _list: str = ""
    """The signature of the list, if the record was opened in place."""
    _reply: str = ""

    async def perform(self) -> Outcome:
        """Take the steps from the entry screen. Raises RowError where it has to stop."""
        self.form, detours = Form(self.session, self.move), 0
        if self.resume is not None:
            await self._go_on_from(self.resume)
        while self.at < len(self.steps):
            step = self.steps[self.at]
            self.began = time.monotonic()
            try:
                if step.write and self.gate.store_mark is None:
                    await self._ready(step)
                    return Outcome("ready", f"Stopped before: {step.describe(self.cells.task)}.")
                await self._take(step)
                self.timings.note(step.element, ms := 1000 * (time.monotonic() - self.began))
                self.taken.append((self.at, step, round(ms)))
            except Unreachable:
                self.timings.note(step.element, FAILURE_MS)
                raise
            except NotFound as error:
                if (detours := detours + 1) > _MOST_DETOURS + len(
                    self.steps
                ) or not await self._recover(error):
                    raise
                continue
            except Refused as error:
                await self._refused(error)
                raise
            self.at += 1
            if self.guide is not None and self.at == len(self.steps):
                self.steps, complete = await self.guide(self.session, self.steps, self.typed)
                self.guide = None if complete else self.guide
        if not (self.steps and self.steps[-1].write):
            await self.form.read_back()
            await await_goal(self.session, self.cells)
        outcome = await self._succeed()
        if self.mender is not None:
            self.mender.succeeded(self)
        return outcome

    def note_stop(self) -> None:
        """Add the step on which the row stopped, if it did, to those taken."""
        if self.at < len(self.steps) and self.gate.store_mark is not None:
            ms = round(1000 * (time.monotonic() - self.began))
            self.taken.append((self.at, self.steps[self.at], ms))

    async def _recover(self, error: NotFound) -> bool:
        return await self._detour() or bool(self.mender and await self.mender.mend(self, error))

    async def _refused(self, error: Refused) -> None:
        if self.mender is not None:
            await self.mender.refused(self, error)

    async def restart(self, steps: list[Step]) -> None:
        """Begin again from the entry screen, with other steps. Only for a row with no mark."""
        self.gate.browsing = True
        await self.session.open(self.session.url)
        self.steps, self.at, self.detours = steps, 0, Detours
        self.form, self.record = Form(self.session, self.move), None
        self.typed, self.taken, self._list, self._reply = [], [], "", ""

    async def _go_on_from(self, progress: Progress) -> None:
        """Marked at once: the row is half saved, so no stop from here on is `failed`."""
        self.at = [n + 1 for n, step in enumerate(self.steps) if step.write][progress.writes - 1]
        await self.session.tab.goto(origin(self.session.url) + progress.address)
        if self.gate.store_mark is not None and not self.gate.mark():
            raise self.gate.fault or Stuck("the row could not be marked.")

    async def _take(self, step: Step) -> None:
        session, task = self.session, self.cells.task
        if step.action == "visit":
            await session.tab.goto(
                origin(session.url) + self.move.apply(self.cells.address(step.value or ""))
            )
            self._end_form()
        elif step.field is not None:
            self.gate.browsing = False
            values = self.cells.wanted(step.field)
            if step.target.role == "prompt":
                self._reply = " ".join(text for one in values if one for text in one.texts)
            elif values:
                await check_screen(self.session, self.move, step)
                await self.form.fill(step, task.fields[step.field], values)
        elif step.write:
            await self._write(step)
        elif not await self._already_open(step):
            before = local(session.tab.url)
            await self._act(step, await self._ready(step))
            await session.settle(timers=False)
            await self._check_answer(step)
            if local(session.tab.url) != before:
                self._list = ""
            if step.selectors:
                self.form.accept_others()

    async def _already_open(self, step: Step) -> bool:
        following = next(iter(self.steps[self.at + 1 :]), None)
        if (
            not step.toggles
            or following is None
            or following.target.twin
            or following.action == "pick"
        ):
            return False
        await locate(self.session, step.target, self.move)
        return bool(await find_all(self.session, following.target, self.move))

    async def _ready(self, step: Step) -> Node | None:
        """The step's element, once all that must hold before it is used does."""
        node = await self._read_back_and_find(step)
        if node is not None and self.record and self._list and self.form.last is None:
            await check_row(self.session, node, self._list, self.record[0])
        if step.write and node is not None and self.form.last is not None:
            check_form(self.steps[: self.at + 1], node, self.form.last)
        if step.action == "submit" or step.write or step.selectors:
            await check_screen(self.session, self.move, step)
            await self.form.check_others(step.derived)
            if step.action != "pick" and self.record is not None:
                await check_record(self.session, *self.record)
        if step.write and self.mender is not None:
            await self.mender.before_write(self)
        return node

    async def _read_back_and_find(self, step: Step) -> Node | None:
        await self.form.read_back()
        if step.action == "key" or step.target.role == "key":
            return self.form.last
        if step.selectors and step.value is not None:  # it is named by the row's own values
            name = self.cells.render(step.value)
            selectors = [selector.replace(BLANK, name) for selector in step.selectors]
            target = step.target.model_copy(update={"name": name})
            return await locate(self.session, target, self.move, selectors=selectors)
        if step.action != "pick":
            return await locate(self.session, step.target, self.move, selectors=step.selectors)
        await check_screen(self.session, self.move, step)
        value = self.cells.render(step.value or "")
        node = await RecordFinder(self.session, step.target, self.move, value).find()
        self.record, self._list = (value, node.href), "" if node.href else step.target.record
        return node

    async def _act(self, step: Step, node: Node | None) -> None:
        def answer(question: str) -> str | None:
            expected = step.confirm is not None and blanks_pattern(fold(step.confirm)).fullmatch(
                fold(question)
            )
            return (self.cells.render(step.answer or "") or self._reply) if expected else None

        self.session.answer = answer
        if step.action == "key" or step.target.role == "key":
            await self.session.tab.press(step.value or "Enter", node.ref if node else None)
            return
        assert node is not None
        sent = len(self.gate.writes)
        try:
            await self.session.click(node.ref, hover=step.action == "hover")
        except PageChanged:  # it was drawn anew between finding it and aiming at it
            await self.session.settle()
            if len(self.gate.writes) > sent:  # or the click itself is what changed the page
                return
            again = await self._ready(step)
            assert again is not None
            await self.session.click(again.ref, hover=step.action == "hover")

    async def _check_answer(self, step: Step) -> None:
        """After a step that is no write."""
        check_questions(self.session)
        status = await self.session.tab.call("pageStatus")
        if status >= 500 or status == 429:
            raise Unreachable(f"the site answered {status}.")
        if step.action == "submit" or (
            self.session.tab.documents != self.form.documents and self.form.last
        ):
            self._end_form()

    def _end_form(self) -> None:
        self.typed += self.form.typed
        self.form = Form(self.session, self.move)

    async def _write(self, step: Step) -> None:
        gate, session = self.gate, self.session
        node = await self._ready(step)
        session.alerts.clear()
        press = Press(await read_page(session, fresh=True), [*self.typed, *self.form.typed])
        expected = goal_in_words(self.cells) if self._is_last() else "the next screen"
        judge = Judge(session, gate, press, step.sends, partial(self._led_on, press), expected)
        # A write by GET could leave in a way that the guard does not see, such as an image.
        if not step.sends and not gate.mark():
            raise gate.fault or Stuck("the row could not be marked.")
        gate.pressing = True
        try:
            await self._press(step, node, judge)
        finally:
            gate.pressing = False
        self._end_form()
        gate.browsing, self._list = True, ""
        if self.at + 1 < len(self.steps) or self.guide is not None:
            writes = sum(one.write for one in self.steps[: self.at + 1])
            self.saved(Progress(writes, local(session.tab.url)))

    async def _press(self, step: Step, node: Node | None, judge: Judge) -> None:
        await self._act(step, node)
        await self.session.settle(timers=False)
        await judge.verdict()

    def _is_last(self) -> bool:
        return self.at + 1 == len(self.steps) and self.guide is None

    def _led_on(self, press: Press, now: Page, in_place: bool) -> bool:
        goal = self.cells.task.goal
        if self._is_last() and (goal.text or goal.url):
            text, url = (self.cells.fill(part) if part else None for part in (goal.text, goal.url))
            return press.met(now, text, url, answered_in_place=in_place)
        if press.complaint(now) or now.status >= 400:
            return False
        if not self._is_last() and self.at + 1 < len(self.steps):
            address = self.steps[self.at + 1].address
            if address and not self.move.fits(address, now.url):
                return False
        return (
            now.url != press.before.url
            or now.fields != press.before.fields
            or now.lines != press.before.lines
        )

    async def _extract(self, name: str, what: Extract) -> str:
        return await Extractor(self.session, self.files).read(name, what)

    async def _succeed(self) -> Outcome:
        extracted, notes = (
            {},
            [
                *self.notes,
                *(f'Dismissed a banner with "{name}".' for name in self.session.dismissed),
            ],
        )
        wanted = self.cells.task.extract.items()
        # Tables come last, since turning their pages leaves this one.
        for name, what in sorted(
            wanted, key=lambda pair: (pair[1].table is not None, pair[1].download is not None)
        ):
            try:
                extracted[name] = await self._extract(name, what)
            except RowError as error:
                if not self.gate.marked:
                    raise type(error)(f"could not read {name}: {error}") from None
                notes.append(f"Saved, but could not read {name}: {error}")
        return Outcome("succeeded", " ".join(notes), extracted)

    async def _detour(self) -> bool:
        """On a known screen off the path, take the site policy's next step."""
        if self.gate.marked or self.form.last or self.record or self.typed:
            return False
        detours, url = self.detours(), self.session.tab.url
        on_course = self.move.fits(self.steps[self.at].address, url)
        if on_course or not self.at <= detours.rejoin < len(self.steps):
            return False
        fitting = [address for address in detours.steps if self.move.fits(address, url)]
        for _ in range(_MOST_DETOURS):
            if not fitting:
                return False
            for step in detours.steps[
                min(fitting, key=lambda address: (address.count("{}"), -len(address)))
            ]:
                try:
                    await self._act(step, await locate(self.session, step.target, self.move))
                except NotFound:
                    return False
                await self.session.settle(timers=False)
            if self.move.fits(self.steps[detours.rejoin].address, url := self.session.tab.url):
                self.at = detours.rejoin
                return True
            fitting = [address for address in detours.steps if self.move.fits(address, url)]
        return False
