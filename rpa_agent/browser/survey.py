"""A whole page as recording sees it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Frame

from rpa_agent.browser.node import Node
from rpa_agent.browser.tab import PageChanged, Tab, node_from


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
