"""A whole page as recording sees it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error, Frame

from rpa_agent.browser.node import Node
from rpa_agent.browser.tab import PageChanged, Tab, node_from
from rpa_agent.model.address import origin

_PICTURE_MS = 2000


@dataclass(frozen=True, eq=False)
class ListRow:
    box: int
    """The element that holds the list's rows."""
    signature: str
    table: bool
    cells: list[str]
    look: str
    """Its classes. Rows that look different tend to lead to records in different states."""


@dataclass
class Survey:
    url: str
    nodes: list[Node]
    rows: dict[int, ListRow]
    title: str
    heading: str
    values: list[str]
    """What its text fields hold."""
    columns: list[str]
    """The titles in its tables."""
    browsable: bool
    """It has a search box or a pager."""
    status: int
    html: bool

    @classmethod
    async def of(cls, tab: Tab) -> Survey:
        async for _ in tab.looks():
            with suppress(PageChanged):
                return cls.from_frames(tab.url, await tab.each_frame("survey"))
        raise PageChanged("the page does not stop changing.")

    @classmethod
    def from_frames(cls, url: str, answers: Sequence[tuple[Frame, tuple[str, ...], Any]]) -> Survey:
        """From what `survey` in describe.js gave in each frame, the page's own first."""
        nodes = [node_from(n, frame, chain) for frame, chain, a in answers for n in a["nodes"]]
        rows = {int(ref): ListRow(**row) for *_, a in answers for ref, row in a["rows"].items()}
        return cls(**{**answers[0][2], "url": url, "nodes": nodes, "rows": rows})

    async def picture(self, tab: Tab, secrets: Collection[str]) -> bytes:
        """A JPEG of the window with secrets covered. Empty if a field shows one, or on failure."""
        if not any(secret in value for secret in secrets for value in self.values):
            own = [frame for frame in tab.page.frames if origin(frame.url) == origin(self.url)]
            mask = [frame.get_by_text(secret) for frame in own for secret in secrets]
            with suppress(Error):
                return await tab.page.screenshot(
                    type="jpeg", quality=60, caret="initial", mask=mask, timeout=_PICTURE_MS
                )
        return b""
