"""Finding the one row of a list that holds a value, across its search and its pages."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rpa_agent.browser.locate import NotFound
from rpa_agent.browser.node import Node, Ref
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged, node_from
from rpa_agent.model.address import Move, blanks_pattern
from rpa_agent.model.outcome import Refused, Stuck
from rpa_agent.model.sitemap import Cues
from rpa_agent.model.text import digest, label_key, squeeze

MOST_PAGES = 1000
_MOST_REDRAWS = 2


@dataclass(frozen=True)
class _Hit:
    page: int
    identity: str


class RecordFinder:
    def __init__(self, session: Session, wanted: Cues, move: Move, value: str) -> None:
        self._session, self._wanted, self._move = session, wanted, move
        self._value = squeeze(value)

    async def find(self) -> Node:
        """The element to click, with its row on screen."""
        if not self._value:
            raise Refused("the cell that names the record is blank.")
        await self._session.settle()
        home = self._session.tab.url
        for _ in range(_MOST_REDRAWS):
            with suppress(PageChanged):
                return await self._find()
            await self._restart(home, searching=False)
        return await self._find()

    async def _find(self) -> Node:
        """Raises PageChanged if the list is drawn anew while it is read."""
        listing = None
        async for _ in self._session.tab.looks():
            with suppress(PageChanged):
                if (listing := await self._read())["rows"]:
                    break
        home = self._session.tab.url
        searching = await self._search(self._value, listing or await self._read())
        hits, last = await self._hits()
        if searching and not hits:  # the search may not cover that column
            await self._restart(home, searching=False)
            searching = False
            hits, last = await self._hits()
        if not hits:
            if last < 0:
                raise NotFound("the list of records is not on the page, or is empty.")
            raise Refused(f'no record is "{self._value}".')
        if len({hit.identity for hit in hits}) > 1:
            raise Refused(f'{len({hit.identity for hit in hits})} records are "{self._value}".')
        if not (found := await self._here(await self._read())):
            await self._restart(home, searching=searching)
            async for listing in self._pages():
                if found := await self._here(listing):
                    break
        if not found:
            raise Stuck("the list changed while it was being searched.")
        return found[0][1]

    async def first(self) -> Node:
        """The element in the first row that has it, whatever the record."""
        async for _ in self._session.tab.looks():
            for row in (await self._read())["rows"]:
                if node := await self._target_in(row):
                    return node
        raise NotFound("the list of records is not on the page, or is empty.")

    async def _target_in(self, row: dict[str, Any]) -> Node | None:
        described = await self._session.tab.call("scan", {"row": row["ref"]}, frame=self._frame)
        return self._target([node_from(facts, self._frame, self._chain) for facts in described])

    async def _read(self) -> dict[str, Any]:
        answers = await self._session.tab.each_frame("listRows", self._wanted.record)
        answers = [a for a in answers if len(a[1]) == len(self._wanted.frame)] or answers
        self._frame, self._chain, listing = max(answers, key=lambda answer: len(answer[2]["rows"]))
        return dict(listing)

    async def _search(self, text: str, listing: dict[str, Any]) -> bool:
        if (box := listing["search"]) is None:
            return False
        ref = Ref(self._frame, box)
        await self._session.tab.call("typeInto", ref, text)
        await self._session.tab.press("Enter", ref)
        await self._session.settle()
        return True

    async def _restart(self, home: str, *, searching: bool) -> None:
        await self._session.tab.goto(home, timers=True)
        # An app may remember the last search, so it is set even when it is to be empty.
        if (listing := await self._read())["query"] or searching:
            await self._search(self._value if searching else "", listing)

    async def _pages(self) -> AsyncIterator[dict[str, Any]]:
        seen: set[str] = set()
        listing = await self._read()
        while True:
            seen.add(_fingerprint(listing))
            yield listing
            if len(seen) >= MOST_PAGES:
                raise Stuck(f"the list has over {MOST_PAGES} pages, and no search that narrows it.")
            turning, documents = listing["next"] is not None, self._session.tab.documents
            if turning:
                await self._session.click(Ref(self._frame, listing["next"]))
            elif not listing["rows"] or not await self._session.tab.call(
                "showRow", Ref(self._frame, listing["rows"][-1]["ref"])
            ):
                return
            await self._session.settle()
            # A script may take a while to draw the next page. A new document already is that page.
            drawing = turning and documents == self._session.tab.documents
            async for _ in self._session.tab.looks(1 if drawing else 0):
                if _fingerprint(listing := await self._read()) not in seen:
                    break
            else:
                return

    async def _hits(self) -> tuple[list[_Hit], int]:
        """Every matching row, and the number of the last page that had rows at all."""
        hits: list[_Hit] = []
        last, page = -1, 0
        async for listing in self._pages():
            last = page if listing["rows"] else last
            hits += [_Hit(page, identity) for identity, _ in await self._here(listing)]
            page += 1
        return hits, last

    async def _here(self, listing: dict[str, Any]) -> list[tuple[str, Node]]:
        found = []
        for place, row in enumerate(listing["rows"]):
            if self._value not in map(squeeze, row["cells"]):
                continue
            if (node := await self._target_in(row)) is not None:
                # Two lists may show one record. Two rows with no address are two records.
                found.append((node.href or digest(row["cells"], place), node))
            elif self._wanted.name:
                raise Refused(f'the record "{self._value}" has no "{self._wanted.label}".')
        return found

    def _target(self, nodes: list[Node]) -> Node | None:
        wanted = self._wanted
        nodes = [node for node in nodes if not node.control and not node.disabled]
        if wanted.href:
            nodes = [
                node for node in nodes if node.href and self._move.fits(wanted.href, node.href)
            ]
        if wanted.name:
            name = blanks_pattern(label_key(wanted.name))
            nodes = [node for node in nodes if name.fullmatch(label_key(node.name))]
        placed = [node for node in nodes if node.column == wanted.column]
        if len({node.href or node.ref for node in nodes}) == 1 and (wanted.href or wanted.name):
            return (placed or nodes)[0]
        return placed[0] if len(placed) == 1 else None


def _fingerprint(listing: dict[str, Any]) -> str:
    return digest([(row["cells"], row["links"]) for row in listing["rows"]])
