"""Choosing among options that a script brings up: in a list, a dialog or a window."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rpa_agent.browser.controls.base import Driver, Option, option_named
from rpa_agent.browser.node import Ref
from rpa_agent.browser.tab import Covered, Habit, PageChanged
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.text import fold
from rpa_agent.model.values import NoMatch, Several, choose

_SHORTEST_QUERY = 3
_CHOOSES_AGAIN = re.compile(r"(choose|select|pick) (another|a different)\b", re.IGNORECASE)


def _is_narrowed(text: str, before: list[Option], offer: dict[str, Any]) -> bool:
    """Whether a filter has plainly done its work, and left the option."""
    names = [fold(option["texts"][0]) for option in offer["options"]]
    filtered = len(names) < len(before) and all(fold(text) in name for name in names)
    return filtered and fold(text) in names


class Popup:
    """What has come up since `markPresent`: in the field's frame, or in a window of its own."""

    def __init__(self, driver: Driver, *, patient: bool = True) -> None:
        """Unless it is `patient`, it sits through the page's timers only while it lacks something."""
        self._driver, self._session, self._patient = driver, driver.session, patient
        self.plain = True
        """As a `Habit` has it."""

    async def read(self) -> dict[str, Any]:
        tab = self._session.tab
        self.frame = self._driver.node.ref.frame if tab is self._driver.tab else tab.page.main_frame
        offer: dict[str, Any] = await tab.call("offered", frame=self.frame)
        self.plain &= tab is self._driver.tab and offer["done"] is None
        return offer

    async def read_when(self, enough: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        """What is offered once the page has reacted."""
        if not self._patient:
            await self._session.settle(timers=False)
            if enough(offer := await self.read()):
                return offer
        await self._session.settle()
        return await self.read()

    async def find(self, text: str, box: Ref | None = None) -> Option:
        """The option for `text`, typing into the popup's filter, or into `box`, to bring it up."""
        offer = await self.read()
        if offer["filter"] is not None:
            box = Ref(self.frame, offer["filter"])
        with suppress(NoMatch, *((Several,) if box else ())):
            option = option_named(text, offer["options"])
            # With a filter, the list may be only the first few, and hide a namesake.
            if box is None or box == self._driver.node.ref:
                return option
        first = [option for option in offer["options"] if option["texts"][0]]
        # A filter may match on less than an option shows, such as a name without its address.
        queries = [text, text.split()[0], text[:_SHORTEST_QUERY]] if box else []
        for attempt, query in enumerate([*dict.fromkeys(queries), *queries[:1]]):
            assert box is not None
            if attempt == 1:
                self.plain, self._patient = False, True
                await self._session.tab.type_keys(box, query)
            elif self._patient:
                await self._session.tab.call("typeInto", box, query)
            else:
                await self._session.tab.call("filterBy", box, query, self._session.tab.limit_ms)
            offer = await self.read_when(partial(_is_narrowed, text, first))
            with suppress(NoMatch):
                return option_named(text, offer["options"])
        if box is not None and first and self._session.tab is not self._driver.tab:
            await self._session.tab.press("Enter", box)  # a window's search is a form
            await self._session.settle()
        options = (await self.read())["options"]
        async for _ in self._session.tab.looks(0 if options or first else None):
            if options := (await self.read())["options"]:
                break
        return option_named(text, options)

    async def take(self, option: Option) -> None:
        await self._session.click(Ref(self.frame, option["ref"]))
        await self._session.settle(timers=self._patient)

    async def close(self) -> None:
        """Confirm the choice where that is needed, and leave nothing open."""
        offer = await self.read_when(lambda offer: offer["done"] is None)
        if offer["done"] is not None:
            await self._session.click(Ref(self.frame, offer["done"]))
            await self._session.settle()
        elif offer["open"] and offer["options"]:
            await self._driver.tab.call("leaveFocused", frame=self.frame)
            await self._driver.tab.call("clickAway", self._driver.node.ref)
            if (await self.read_when(lambda offer: not offer["open"]))["open"]:
                self.plain = False
                await self._driver.tab.press("Escape")
                await self._session.settle()


class Dropdown(Driver):
    """A select made of ordinary elements."""

    _chosen: list[list[str]]

    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        habit, texts = self.tab.habits.get(self.node.key), self.wanted.texts
        if habit is None or not habit.plain or self.wanted.replace or not texts:
            return {}
        self._chosen = [[text] for text in texts]
        return {"picks": {"texts": texts, "opener": habit.opener, "openers": habit.openers}}

    async def _shown(self) -> set[str]:
        return {fold(text) for text in await self.ask("shownBy")}

    async def open(self, *, patient: bool = True) -> Popup:
        popup = Popup(self, patient=patient)
        await self.tab.call("markPresent", frame=self.node.ref.frame)
        openers = list(enumerate(await self.ask("openersOf")))
        habit = self.tab.habits.get(self.node.key)
        if self.tab.brisk and habit and habit.openers == len(openers):
            openers.sort(key=lambda opener: opener[0] != habit.opener)
        for place, opener in openers:
            with suppress(Covered):
                await self.tab.click(self.node.ref.sibling(opener))
                offer = await popup.read_when(lambda offer: offer["options"] and offer["filter"])
                # A picker that has a value may first show a menu of what to do with it.
                again = [o for o in offer["options"] if _CHOOSES_AGAIN.match(o["texts"][0])]
                if len(again) == 1 and offer["filter"] is None:
                    await self.tab.call("markPresent", frame=self.node.ref.frame)
                    await popup.take(again[0])
                    popup.plain = False
                if offer["anything"]:
                    self.tab.habits[self.node.key] = Habit(place, len(openers))
                    break
        return popup

    async def put(self, *, again: bool = False) -> None:
        await self.session.dismiss_nuisance()
        if self.wanted.replace:
            await self._empty()
        self._chosen = []
        for text in self.wanted.texts:
            if fold(text) in await self._shown() and not again:
                self._chosen.append([text])
                continue
            popup = await self.open(patient=again or self.tab.brisk)
            option = await popup.find(text, await self._own_box())
            self._chosen.append([text, option["texts"][0]])
            if not option["on"]:
                await popup.take(option)
            await popup.close()
            if habit := self.tab.habits.get(self.node.key):
                plain = popup.plain and fold(text) in await self._shown()
                self.tab.habits[self.node.key] = habit._replace(plain=plain)

    async def _own_box(self) -> Ref | None:
        number = await self.ask("filterIn")
        return None if number is None else self.node.ref.sibling(number)

    async def _empty(self) -> None:
        removers = await self.ask("removersOf")
        for _ in range(len(removers)):
            with suppress(PageChanged, Covered):
                if left := await self.ask("removersOf"):
                    await self.tab.click(self.node.ref.sibling(left[0]))
                    await self.session.settle()
        if removers:
            return
        popup = await self.open()
        options = (await popup.read())["options"]
        blank = [option for option in options if option["empty"]]
        for option in blank[:1] or [option for option in options if option["on"]]:
            await popup.take(option)
        await popup.close()

    async def difference(self) -> str | None:
        showing, held = await self.ask("shownBy"), await self.ask("heldBy")
        shown, listed = set(map(fold, showing)), "; ".join(showing)[:120]
        for texts in self._chosen:
            if not shown & set(map(fold, texts)):
                try:
                    choose(texts[0], [[text] for text in shown])
                except NoMatch:
                    return listed
                except Several:
                    pass  # a chip and the box around it both show it
        if self.wanted.replace and held is not None and held != len(self._chosen):
            return listed
        if (
            self.wanted.replace
            and held is None
            and not self._chosen
            and await self.ask("removersOf")
        ):
            raise Stuck("it could not be cleared.")
        return listed if self._chosen and held == 0 else None
