"""Drivers for fields that hold text: plain, suggested, dated, picked and rich."""

from __future__ import annotations

import datetime
from contextlib import suppress
from typing import Any

from rpa_agent.browser.controls.base import Driver, option_named
from rpa_agent.browser.controls.scripted import Dropdown, Popup
from rpa_agent.browser.tab import PageChanged, translated
from rpa_agent.model.outcome import Refused, Stuck
from rpa_agent.model.text import fold, squeeze
from rpa_agent.model.values import NoMatch, as_date, as_number, date_format, readings, same_content

_MOST_MONTHS = 12 * 130


class Text(Driver):
    _typed: str
    _chosen: tuple[str, ...] = ()

    def _spelling(self, facts: dict[str, Any]) -> str:
        """The value as this control wants it written."""
        text = ", ".join(self.wanted.texts)
        if facts["readonly"]:
            raise Stuck("it is read-only.")
        if "\n" in text and facts["type"] != "textarea":
            raise Refused("it takes one line, and the cell has several.")
        if text and facts["type"] in ("number", "range"):
            return as_number(text)
        native = {"date": "%Y-%m-%d", "datetime-local": "%Y-%m-%dT%H:%M"}.get(facts["type"])
        spelling = native or date_format(facts["hint"])
        if text and spelling and (native or readings(text)):
            return as_date(text, self.wanted.dates).strftime(spelling)
        return text

    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        if self.node.control == "autocomplete" or facts["traits"]["readonly"]:
            return {}
        self._typed = self._spelling(facts["traits"])
        return {"text": self._typed, "suggests": self.node.tag != "textarea"}

    async def put(self, *, again: bool = False) -> None:
        self._typed = self._spelling(await self.ask("inspect"))
        if again and self.node.type.startswith(("text", "tel", "search")):
            await self.tab.call("markPresent", frame=self.node.ref.frame)
            await self.tab.type_keys(self.node.ref, self._typed)
            reacted = True
        else:
            reacted = await self.ask("edit", self._typed)
        await self.follow_up(reacted)

    async def follow_up(self, reacted: bool) -> None:
        plain = self.node.tag == "textarea" or self.node.control in ("password", "date")
        if self._typed and not plain and (reacted or self.node.control == "autocomplete"):
            await self.session.settle()
            await self._take_suggestion()
        with suppress(PageChanged):
            await self.ask("leave")
            # A calendar may rewrite the text as it shuts, and that must come before the read-back.
            if reacted and await self.tab.call("calendar", 1, frame=self.node.ref.frame):
                await self.ask("clickAway")

    async def _take_suggestion(self) -> None:
        popup = Popup(self)
        offer = await popup.read()
        picks = offer["open"] and offer["filter"] not in (None, self.node.ref.number)
        if self.node.control == "autocomplete" or picks or await self.ask("keepsHiddenValue"):
            if self.node.control != "autocomplete" and not (offer["open"] and offer["options"]):
                return
            option = await popup.find(self._typed, self.node.ref)
        else:
            # Free text with suggestions: what was typed stands unless one of them is the same.
            same = [o for o in offer["options"] if fold(o["texts"][0]) == fold(self._typed)]
            if not (offer["open"] and same):
                return
            option = option_named(self._typed, same)
        await popup.take(option)
        self._chosen = (self._typed, *option["texts"])

    async def difference(self) -> str | None:
        value = str((await self.ask("inspect"))["value"])
        if self._chosen:
            shown = {fold(text) for text in await self.ask("shownBy")}
            return None if shown & set(map(fold, self._chosen)) else value
        if self.node.control == "password":
            return None if value == self._typed else "something else"
        return None if same_content(self._typed, value) else value


class Date(Text):
    """Typed where it can be, and otherwise picked from its calendar."""

    _picked: datetime.date | None = None

    async def put(self, *, again: bool = False) -> None:
        facts = await self.ask("inspect")
        if not facts["readonly"] and not (again and facts["type"] == "text" and self.text):
            await super().put(again=False)
            return
        if not self.text:
            raise Stuck("it is read-only, and cannot be cleared.")
        date = as_date(self.text, self.wanted.dates).date()
        await Dropdown(self.session, self.node, self.wanted).open()
        await self.pick(date)

    async def pick(self, date: datetime.date) -> None:
        last = None
        for _ in range(_MOST_MONTHS):
            shown = await self.tab.call("calendar", date.day, frame=self.node.ref.frame)
            if shown is None:
                raise Stuck("it opens no calendar that the bot can read.")
            month = (shown["year"], shown["month"])
            here = month == (date.year, date.month)
            target = shown["day" if here else "back" if month > (date.year, date.month) else "on"]
            if target is None or month == last:
                raise Refused(f"its calendar does not offer {date}.")
            await self.click(target)
            await self.session.settle(timers=here)
            if here:
                self._picked = date
                await Popup(self).close()
                return
            last = month
        raise Refused(f"its calendar does not reach {date}.")

    async def difference(self) -> str | None:
        if self._picked is None:
            return await super().difference()
        value = str((await self.ask("inspect"))["value"])
        return None if self._picked in {day.date() for day in readings(value).values()} else value


class Picker(Driver):
    """A read-only box that a calendar, a dialog or a window fills."""

    _inner: Driver

    async def put(self, *, again: bool = False) -> None:
        self._inner = dropdown = Dropdown(self.session, self.node, self.wanted)
        if len(self.wanted.texts) == 1 and readings(self.text):
            popup = await dropdown.open()
            if await self.tab.call("calendar", 1, frame=self.node.ref.frame):
                self._inner = Date(self.session, self.node, self.wanted)
                await self._inner.pick(as_date(self.text, self.wanted.dates).date())
                return
            await popup.close()
        try:
            await dropdown.put(again=again)
        except NoMatch:
            if (await Popup(self).read())["anything"]:
                raise
            raise Stuck("it is read-only, and opens nothing to choose from.") from None

    async def difference(self) -> str | None:
        return await self._inner.difference()


class RichText(Driver):
    async def put(self, *, again: bool = False) -> None:
        await self.click(self.node.ref.number)
        await self.tab.press("ControlOrMeta+a")
        await self.tab.press("Backspace")
        for n, line in enumerate(self.text.splitlines()):
            if n:
                await self.tab.press("Shift+Enter")  # a bare Enter can send the form
            with translated():
                await self.tab.page.keyboard.insert_text(line)
        await self.tab.call("leaveFocused", frame=self.node.ref.frame)

    async def difference(self) -> str | None:
        value = str((await self.ask("inspect"))["value"])
        return None if squeeze(value.replace("\u200b", "")) == squeeze(self.text) else value
