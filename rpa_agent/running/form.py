"""Filling a form, and making sure that what was asked is what will be sent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rpa_agent.browser.controls import Driver, driver_for
from rpa_agent.browser.locate import NotFound, find_all, locate
from rpa_agent.browser.node import Node, Ref
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged
from rpa_agent.model import template
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Refused, RowError, Stuck
from rpa_agent.model.task import Entry
from rpa_agent.model.text import label_key, quoted
from rpa_agent.model.values import Wanted

_MENDING_ROUNDS = 3


@dataclass
class _Filled:
    step: Step
    repeat: int
    driver: Driver
    confirmed: bool = False
    """It was read back before a later step could have put it out of sight."""
    state: str | None = None
    """A state of its element in which it is known to hold its value."""


@contextmanager
def about(step: Step) -> Iterator[None]:
    try:
        yield
    except NotFound:
        raise
    except RowError as error:
        raise type(error)(f'"{step.field}": {error}') from None


class Form:
    def __init__(self, session: Session, move: Move) -> None:
        self._session, self._move = session, move
        self._filled: list[_Filled] = []
        self._baselines: list[tuple[Ref, dict[str, str]]] = []
        self.documents = 0
        """How many documents the tab had loaded when a field was last filled."""
        self.last: Node | None = None
        """The field that was filled last."""
        self.found: Callable[[Node], Awaitable[None]] | None = None
        """Hears of each field just before it is filled."""

    @property
    def typed(self) -> list[str]:
        return [text for filled in self._filled for text in filled.driver.wanted.texts]

    async def fill(
        self, step: Step, entry: Entry, values: Sequence[Wanted | None], first: Node | None = None
    ) -> None:
        """`first` is the field, if it has been found already."""
        for repeat, wanted in enumerate(values):
            if wanted is None:
                continue
            with about(step):
                node = first if first and not repeat else await self._find(step, repeat, entry.more)
                if self.found is not None and not repeat:
                    await self.found(node)
                secret = node.control == "password" or any(map(template.secrets, entry.templates))
                if secret and origin(node.ref.frame.url) != origin(self._session.url):
                    raise Stuck("it is on another origin, where no secret is typed.")
                await self._take_baseline(node.ref)
                self._filled.append(
                    filled := _Filled(step, repeat, driver_for(self._session, node, wanted))
                )
                try:
                    await filled.driver.put()
                except PageChanged:  # drawn anew, as by hydration
                    await self._session.settle()
                    await self._relocate(filled)
                    await filled.driver.put()
                self.last, self.documents = filled.driver.node, self._session.tab.documents

    def swept(self, step: Step, driver: Driver, state: str | None) -> None:
        """Take in a field that the page's script has filled."""
        self._filled.append(_Filled(step, 0, driver, state=state))
        self.last, self.documents = driver.node, self._session.tab.documents

    def keep_baseline(self, ref: Ref, state: dict[str, str]) -> None:
        if not any(state.keys() <= earlier.keys() for _, earlier in self._baselines):
            self._baselines.append((ref, state))

    async def states(self) -> dict[int, str] | None:
        """By each filled field's number, the state that it must keep. None if a state cannot tell."""
        for filled in self._filled:
            node = filled.driver.node
            upload = (node.control, node.tag) == ("file", "input")
            if upload and filled.state is None and await self._difference(filled) is None:
                [filled.state] = await self._session.tab.call("statesOf", [node.ref.number])
            if filled.state is None:
                return None
        return {f.driver.node.ref.number: f.state or "" for f in self._filled}

    def confirm(self) -> None:
        """Every field has just been read back."""
        for filled in self._filled:
            filled.confirmed = True

    async def _doubtful(self) -> list[_Filled]:
        """The fields, but for those that one call shows to hold their values."""
        if all(filled.state is None for filled in self._filled):
            return self._filled
        numbers = [filled.driver.node.ref.number for filled in self._filled]
        states = zip(self._filled, await self._session.tab.call("statesOf", numbers), strict=True)
        return [filled for filled, state in states if state is None or state != filled.state]

    async def _take_baseline(self, ref: Ref) -> None:
        if not any(str(ref.number) in state for _, state in self._baselines):
            self.keep_baseline(ref, await self._session.tab.call("formState", ref))

    async def _find(self, step: Step, repeat: int, more: str | None = None) -> Node:
        first = await locate(self._session, step.target, self._move, selectors=step.selectors)
        if repeat == 0:
            return first
        count = 0
        while (
            len(found := await find_all(self._session, step.target, self._move, repeats=True))
            <= repeat
        ):
            buttons = await self._session.tab.scan(hint=more or "", fields=False)
            buttons = [b for b in buttons if more and label_key(b.name) == label_key(more)]
            if len(found) == count or len(buttons) != 1:
                why = f'no single "{more}" adds one' if more else "the task has no `more` button"
                raise Refused(f"the page has {len(found)} of it, the row has more, and {why}.")
            count = len(found)
            await self._session.click(buttons[0].ref)
            await self._session.settle()
        return found[repeat]

    async def _relocate(self, filled: _Filled) -> None:
        filled.driver.node = await self._find(filled.step, filled.repeat)
        filled.driver.tab = self._session.tab

    async def _difference(self, filled: _Filled) -> str | None:
        try:
            return await filled.driver.difference()
        except PageChanged:
            if filled.confirmed and not await find_all(
                self._session, filled.step.target, self._move
            ):
                return None  # on a page of a wizard that is no longer drawn
            await self._relocate(filled)
            return await filled.driver.difference()

    async def read_back(self) -> None:
        """Mend each field that does not hold its value, or stop."""
        for rounds_left in reversed(range(_MENDING_ROUNDS + 1) if self._filled else ()):
            # With nothing newly typed, the focus may be holding a menu open.
            if rounds_left < _MENDING_ROUNDS or not self._filled[-1].confirmed:
                await self._session.tab.call(
                    "leaveFocused", frame=self._filled[-1].driver.node.ref.frame
                )
            await self._session.settle()
            mended = False
            for filled in await self._doubtful():
                with about(filled.step):
                    if (held := await self._difference(filled)) is None:
                        continue
                    if not rounds_left:
                        raise Refused(f'the page keeps changing it to "{held}".')
                    await filled.driver.put(again=rounds_left < _MENDING_ROUNDS)
                    mended = True
            if not mended:
                break
        self.confirm()

    def accept_others(self) -> None:
        """What has changed so far was meant, as by an imported click on a checkbox."""
        self._baselines.clear()

    async def check_others(self, derived: Sequence[str]) -> None:
        allowed = set(map(label_key, derived))
        for anchor, state in self._baselines:
            own = [
                f.driver.node.ref.number
                for f in self._filled
                if f.driver.node.ref.frame is anchor.frame
            ]
            changed = await self._session.tab.call("strayChanges", state, own, frame=anchor.frame)
            if stray := [name for name in changed if label_key(name) not in allowed]:
                raise Stuck(
                    f"the page changed {quoted(stray)}, which the task does not set. Add it to [fields]."
                )
