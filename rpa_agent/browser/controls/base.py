"""What every driver does: put a value in, and say whether it is still there."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypedDict

from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.model.outcome import Refused
from rpa_agent.model.text import quoted
from rpa_agent.model.values import Wanted, choose


class Option(TypedDict):
    ref: int
    texts: list[str]
    on: bool
    off: bool
    empty: bool


def option_named(text: str, options: Sequence[Option]) -> Option:
    usable = [option for option in options if not option["off"]]
    return usable[choose(text, [option["texts"] for option in usable])]


class Driver(ABC):
    def __init__(self, session: Session, node: Node, wanted: Wanted) -> None:
        self.session, self.tab, self.node, self.wanted = session, session.tab, node, wanted

    @abstractmethod
    async def put(self, *, again: bool = False) -> None:
        """Give the field its value. `again` follows an attempt that did not hold."""

    @abstractmethod
    async def difference(self) -> str | None:
        """What the field holds, if that is not what was asked."""

    def order(self, facts: dict[str, Any]) -> dict[str, Any]:
        """What `sweep` in sweep.js can do in place of `put`, to a field of which the facts hold."""
        return {}

    async def follow_up(self, reacted: bool) -> None:
        """The rest of `put`, once text has been typed."""
        raise NotImplementedError

    @property
    def text(self) -> str:
        """The value, for a field that takes one."""
        if len(self.wanted.texts) > 1:
            raise Refused(f"it takes one value, not {quoted(self.wanted.texts)}.")
        return self.wanted.texts[0] if self.wanted.texts else ""

    async def ask(self, name: str, *args: Any) -> Any:
        """A page call about this field."""
        return await self.tab.call(name, self.node.ref, *args)

    async def click(self, number: int) -> None:
        await self.session.click(self.node.ref.sibling(number))
