"""Getting values, tables and files out of the page on which a row ends."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rpa_agent.browser.node import Ref
from rpa_agent.browser.records import MOST_PAGES
from rpa_agent.browser.session import Session
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.task import Extract
from rpa_agent.model.text import digest, label_key, quoted
from rpa_agent.running.results import write_table


def matches(pattern: str, text: str) -> list[str]:
    return [match[1 if match.re.groups else 0] or "" for match in re.finditer(pattern, text)]


@dataclass(frozen=True)
class Extractor:
    session: Session
    folder: Path
    """Where this row's files go."""

    async def read(self, name: str, what: Extract) -> str:
        folder = self.folder / re.sub(r"[^\w-]", "_", name)
        if what.table is not None:
            return await self._table(what.table, folder.with_suffix(".csv"))
        if what.download is not None:
            return await self._download(what.download, folder)
        async for _ in self.session.tab.looks():
            if found := list(dict.fromkeys(await self._values(what))):
                if len(found) > 1:
                    raise Stuck(f"the page has several values for it: {quoted(found[:4])}.")
                return found[0]
        raise Stuck(f'"{what.label or what.pattern or what.url}" is not on the page.')

    async def _values(self, what: Extract) -> list[str]:
        tab = self.session.tab
        if what.label is not None:
            return [
                value
                for *_, found in await tab.each_frame("valuesBeside", what.label)
                for value in found
            ]
        if what.url is not None:
            pattern, text = what.url or ".+", unquote(tab.url)
        else:
            reports = await tab.each_frame("report", False)
            pattern, text = (
                what.pattern or "",
                "\n".join(x for *_, r in reports for x in r["lines"]),
            )
        return matches(pattern, text)

    async def _download(self, name: str, folder: Path) -> str:
        async for _ in self.session.tab.looks():
            nodes = await self.session.tab.scan(hint=name, fields=False)
            if nodes := [
                n for n in nodes if label_key(name) in map(label_key, [n.name, *n.aliases])
            ]:
                if len({node.href or node.ref for node in nodes}) > 1:
                    raise Stuck(f'the page has several "{name}".')
                return str((await self.session.download(nodes[0], folder)).resolve())
        raise Stuck(f'"{name}" is not on the page.')

    async def _named_table(self, name: str) -> tuple[Any, dict[str, Any]]:
        answers = await self.session.tab.each_frame("tables")
        tables = [(frame, table) for frame, _, found in answers for table in found]
        key = label_key(name)
        # Its own title counts first, then its columns, then the page's title.
        for part, which in (
            ("names", slice(-1)),
            ("header", slice(None)),
            ("names", slice(-1, None)),
        ):
            found = [(f, t) for f, t in tables if not key or key in map(label_key, t[part][which])]
            if len(found) == 1:
                return found[0]
            if found:
                raise Stuck(f'{len(found)} tables fit "{name}". Name a column that only one has.')
        raise Stuck(f'no table has the title or the column "{name}".')

    async def _table(self, name: str, path: Path) -> str:
        await self.session.settle()
        frame, table = await self._named_table(name)
        header, rows, page = table["header"], list(table["rows"]), table["rows"]
        seen = {digest(page)}
        while table["next"] is not None:
            if len(seen) >= MOST_PAGES:
                raise Stuck(f"the table has over {MOST_PAGES} pages.")
            await self.session.click(Ref(frame, table["next"]))
            await self.session.settle()
            async for _ in self.session.tab.looks():
                frame, table = await self._named_table(name)
                if digest(table["rows"]) not in seen:
                    break
            else:
                break
            # "Show more" keeps the earlier rows on the page.
            kept = len(page) if table["rows"][: len(page)] == page else 0
            rows += table["rows"][kept:]
            seen.add(digest(page := table["rows"]))
        used = [n for n, title in enumerate(header) if title or any(row[n] for row in rows)]
        titles = [header[n] or f"column {n + 1}" for n in used]
        write_table(path, titles, ([row[n] for n in used] for row in rows))
        return str(path.resolve())
