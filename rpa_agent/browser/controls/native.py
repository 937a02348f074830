"""Drivers for checkboxes, radio buttons, selects, two-list pickers and uploads."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from rpa_agent.browser.controls.base import Driver, Option, option_named
from rpa_agent.browser.tab import translated
from rpa_agent.model.outcome import Refused
from rpa_agent.model.text import fold
from rpa_agent.model.values import NoMatch, as_flag, existing_file


class Checkbox(Driver):
    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        return {"checked": as_flag(self.text or "no")} if self.node.tag == "input" else {}

    async def put(self, *, again: bool = False) -> None:
        if await self.difference() is not None:
            await self.click(await self.ask("toggleOf"))

    async def difference(self) -> str | None:
        checked = (await self.ask("inspect"))["checked"]
        return None if checked == as_flag(self.text or "no") else "yes" if checked else "no"


class Choices(Driver):
    """A select, a group of radio buttons, or a group of checkboxes."""

    _expected: list[str]

    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        if self.node.control == "select" and self.text:
            with suppress(NoMatch):
                option = option_named(self.text, facts["options"])
                self._expected = option["texts"][:1]
                return {"option": facts["options"].index(option)}
        return {}

    async def _target(self) -> tuple[list[Option], list[Option]]:
        """All options, and those that should be on."""
        several = self.node.control in ("multiselect", "checkboxes")
        texts = self.wanted.texts if several else tuple(filter(None, [self.text]))
        # Options may be on their way, when they depend on the field before.
        with suppress(NoMatch):
            options = await self.ask("choices")
            return options, self._chosen(texts, options, several)
        await self.session.settle()
        options = await self.ask("choices")
        return options, self._chosen(texts, options, several)

    def _chosen(self, texts: tuple[str, ...], options: list[Option], several: bool) -> list[Option]:
        named = [option_named(text, options) for text in texts]
        if several:
            return [o for o in options if o in named or (o["on"] and not self.wanted.replace)]
        if not (chosen := named or [option for option in options if option["empty"]][:1]):
            raise Refused("it has no empty choice, so it cannot be cleared.")
        return chosen

    async def put(self, *, again: bool = False) -> None:
        options, chosen = await self._target()
        self._expected = [option["texts"][0] for option in chosen]
        wrong = [option for option in options if option["on"] != (option in chosen)]
        if wrong and self.node.tag == "select":
            await self.ask("selectOptions", [option["ref"] for option in chosen])
            await self.session.settle(timers=False)
        elif wrong:
            for option in chosen if self.node.control == "radio" else wrong:
                ref = self.node.ref.sibling(option["ref"])
                await self.click(await self.tab.call("toggleOf", ref))

    async def difference(self) -> str | None:
        held = [option["texts"][0] for option in await self.ask("choices") if option["on"]]
        return None if held == self._expected else "; ".join(held)


class TwoLists(Driver):
    """Options move from a list of those available to a list of those chosen."""

    _expected: list[str]

    def _changes(
        self, available: list[Option], chosen: list[Option]
    ) -> tuple[list[str], list[str]]:
        """The texts to add, and those to drop."""
        named = [option_named(text, available + chosen) for text in self.wanted.texts]
        keep = [o for o in chosen if o in named or not self.wanted.replace]
        add = [o["texts"][0] for o in available if o in named]
        self._expected = sorted([*add, *(o["texts"][0] for o in keep)])
        return add, [o["texts"][0] for o in chosen if o not in keep]

    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        with suppress(NoMatch):
            add, drop = self._changes(available := facts["options"], facts["chosen"])
            if add and not drop:
                return {"moves": [n for n, o in enumerate(available) if o["texts"][0] in add]}
        return {}

    async def put(self, *, again: bool = False) -> None:
        lists = await self.ask("listsOf")
        add, drop = self._changes(*lists["options"])
        if drop:
            await self._move(lists, 1, drop)
            lists = await self.ask("listsOf")
        if add:
            await self._move(lists, 0, add)

    async def _move(self, lists: dict[str, Any], side: int, texts: list[str]) -> None:
        refs = [o["ref"] for o in lists["options"][side] if o["texts"][0] in texts]
        await self.tab.call("selectOptions", self.node.ref.sibling(lists["sides"][side]), refs)
        await self.click(lists["movers"][side])

    async def difference(self) -> str | None:
        held = sorted(option["texts"][0] for option in (await self.ask("listsOf"))["options"][1])
        return None if held == self._expected else "; ".join(held)


class Files(Driver):
    @property
    def _paths(self) -> list[Path]:
        return [existing_file(text, self.wanted.folder) for text in self.wanted.texts]

    async def put(self, *, again: bool = False) -> None:
        if again and self.node.tag != "input":
            return  # it would be uploaded twice
        paths = self._paths
        if self.node.tag == "input":
            if len(paths) > 1 and not (await self.ask("inspect"))["multiple"]:
                raise Refused("it takes one file.")
            await self.tab.set_files(self.node.ref, paths)
        else:
            with translated():
                async with self.tab.page.expect_file_chooser() as opening:
                    await self.click(self.node.ref.number)
                await (await opening.value).set_files(paths)
        await self.session.settle()

    async def difference(self) -> str | None:
        names = [path.name for path in self._paths]
        held = (await self.ask("inspect"))["files"]
        if held == names:
            return None
        # A scripted uploader empties its input, and shows the file's name instead.
        page = fold(
            " ".join((await self.tab.call("report", False, frame=self.node.ref.frame))["lines"])
        )
        return None if not held and all(fold(name) in page for name in names) else "; ".join(held)
