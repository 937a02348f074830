"""An element of the live page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from playwright.async_api import Frame

from rpa_agent.model.sitemap import Control


class Ref(NamedTuple):
    """Any DOM element, by the number that the page script gave it."""

    frame: Frame
    number: int

    def sibling(self, number: int) -> Ref:
        """Another element of the same frame."""
        return Ref(self.frame, number)


@dataclass(slots=True, kw_only=True)
class Node:
    """An effective element as `describe.js` gives it. Its texts are the page's, records and all."""

    ref: Ref
    frame: tuple[str, ...]
    role: str
    control: Control | None
    name: str
    aliases: list[str]
    trail: list[str]
    tag: str
    html_id: str
    html_name: str
    href: str
    form: str
    type: str
    """An input's type and autocomplete hint."""
    submits: bool
    posts: bool
    sends_to: str
    required: bool
    disabled: bool
    scripted: bool
    """Opening its address may not be the same as clicking it."""
    language: bool
    """It switches the site to a language."""
    download: bool
    hover: bool
    column: str
    rows: Sequence[tuple[int, str]] = ()
    """The rows that it is in, innermost first, with its column in each."""
    near: Sequence[str] = ()
    """The names of the elements just before and after it. Only a `placed` scan gives this."""
    at: tuple[int, int] | None = None
    """Pixels from the page's left and top. Only a `placed` scan gives this."""
    unseen: str = ""
    """The hidden text in or just after it, such as a closed menu's. Only a survey gives this."""

    @property
    def sections(self) -> list[str]:
        return [name for part in self.trail if (name := part.partition(":")[2])]

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for the same element on two loads of one page."""
        address = self.href.partition("?")[0]
        return self.frame, self.role, self.name, tuple(self.trail), self.html_name, address

    def within(self, *kinds: str) -> bool:
        return any(part.partition(":")[0] in kinds for part in self.trail)
