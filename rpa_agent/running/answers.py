"""A shortcut: taking the verdict from the HTML of the last write's answer, without rendering it."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from urllib.parse import unquote

from rpa_agent.browser.guard import Document, Reader
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.task import Extract
from rpa_agent.model.text import fold, label_key
from rpa_agent.running.cells import Cells
from rpa_agent.running.extract import matches
from rpa_agent.running.judge import Judge, read_page
from rpa_agent.running.source import Line, Mould, Source
from rpa_agent.running.verdict import Page

_PAGES_TO_EARN = 2
_AUDIT_EVERY = 50
_MOST_MISSES = 12
_LARGEST_PAGE = 2**21
_HERE = "\0"

Evidence = tuple[tuple[tuple[int, ...], ...], ...]
"""For the goal and for each extracted value, the shapes of the lines that give it."""


@dataclass
class Answers:
    """What a bot's answer pages have been like when they were rendered and showed success."""

    mould: Mould = field(default_factory=Mould)
    evidence: set[Evidence] = field(default_factory=set)
    page: Page = field(default_factory=lambda: Page(""))
    errands: dict[str, str] | None = None
    """What its scripts read from the site, and the answers. `_HERE` stands for its own address."""
    unrendered: int = 0
    misses: int = 0
    """How many answers have been rendered since one was last read."""

    @property
    def hopeless(self) -> bool:
        return self.misses >= _MOST_MISSES

    def give_up(self) -> None:
        self.misses = _MOST_MISSES


def _found(source: Source, what: Extract) -> list[Line]:
    if what.url is not None:
        return [Line(value, ()) for value in matches(what.url or ".+", unquote(source.url))]
    if what.label is None:
        return [
            Line(value, line.shapes)
            for line in source.lines
            for value in (matches(what.pattern, line.text) if what.pattern else ())
        ]
    key, found = label_key(what.label), []
    for line, following in pairwise([*source.lines, Line("", ())]):
        label, _, value = line.text.partition(":")
        if label_key(label) == key:
            found.append(Line(value.strip(), line.shapes) if value else following)
    return found


@dataclass
class Reading:
    """One row's last write."""

    answers: Answers
    cells: Cells
    judge: Judge
    usual: set[str]
    """What the form's page has requested, and so is requested for each row anyway."""
    extracted: dict[str, str] | None = None
    """Set once the answer has been read as a success."""
    taken: asyncio.Event = field(default_factory=asyncio.Event)
    _source: Source | None = None
    _writes: int = 0

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Until the page has been studied, or the row has ended."""
        session = self.judge.session
        self._reader = session.guard.reader = Reader(self._withholds)
        try:
            yield
        finally:
            session.guard.reader = None

    def _read(self, source: Source) -> tuple[Evidence, dict[str, str]]:
        task = self.cells.task
        goal = [line for line in source.lines if self._goal and self._goal in fold(line.text)]
        found = {name: _found(source, what) for name, what in task.extract.items()}
        values = {name: {line.text for line in lines} for name, lines in found.items()}
        evidence = tuple(tuple(line.shapes for line in lines) for lines in (goal, *found.values()))
        return evidence, {name: min(texts) for name, texts in values.items() if len(texts) == 1}

    @cached_property
    def _goal(self) -> str:
        return fold(self.cells.fill(self.cells.task.goal.text or ""))

    async def _withholds(self, document: Document) -> bool:
        answers, judge, self._source = self.answers, self.judge, None
        with suppress(ValueError, RecursionError):
            self._source = Source(document) if len(document.body) <= _LARGEST_PAGE else None
        source, self._writes = self._source, len(judge.writes)
        if (
            source is None
            or answers.errands is None
            or answers.mould.pages < _PAGES_TO_EARN
            or answers.unrendered >= _AUDIT_EVERY
            or not answers.mould.fits(source, judge.press.typed)
        ):
            return False
        evidence, extracted = self._read(source)
        lines = [line.text for line in source.lines]
        page = replace(answers.page, url=source.url, lines=lines, values=source.values)
        if evidence not in answers.evidence or len(extracted) < len(self.cells.task.extract):
            return False
        if not judge.accepts(page):
            return False
        if answers.errands and not (await self._run_errands(source) and judge.accepts(page)):
            return False
        answers.unrendered, answers.misses = answers.unrendered + 1, 0
        self.extracted = extracted
        self.taken.set()
        return True

    async def _run_errands(self, source: Source) -> bool:
        """Make the reads that the page would make. Each must be answered as it always was."""
        for address, expected in (self.answers.errands or {}).items():
            url = address.replace(_HERE, source.url.partition("?")[0])
            if await self.judge.session.tab.fetch(url) != expected:
                return False
        return True

    async def study(self, extracted: dict[str, str], remembered: str) -> None:
        """Learn from an answer that was rendered, and showed success."""
        answers, source, session = self.answers, self._source, self.judge.session
        answers.misses, answers.unrendered = answers.misses + 1, 0
        if source is None or source.url != session.tab.url.partition("#")[0]:
            return None
        try:
            await session.settle()
            requested, kept = await session.tab.call("traces", False)
            page, errands = await read_page(session), self._errands(source, requested)
            quiet = len(self.judge.writes) == self._writes and not session.alerts
            if not quiet or remembered != kept:
                return answers.give_up()  # its scripts do more than show it
            if errands != answers.errands:
                answers.mould, answers.errands = Mould(), errands
            if errands is None:
                return None
            evidence, values = self._read(source)
            if values != extracted or not (
                evidence in answers.evidence or await self._needs_no_script(source, page, values)
            ):
                return answers.give_up()
        except Stuck:
            return None
        answers.mould.learn(source, self.judge.press.typed)
        answers.evidence.add(evidence)
        answers.page = page
        return None

    def _errands(self, source: Source, requested: list[str]) -> dict[str, str] | None:
        """None if the page has requested something that cannot be done for it."""
        reader = self._reader
        own = {*self.judge.session.guard.requested, *requested} - self.usual
        if not own <= reader.replies.keys():
            return None
        here = source.url.partition("?")[0]
        return {url.replace(here, _HERE): reader.replies[url] for url in own}

    async def _needs_no_script(self, source: Source, page: Page, values: dict[str, str]) -> bool:
        """Whether what counts in the HTML is all visible, both with its scripts and without."""
        bare = Page("", await self.judge.session.tab.call("linesUnscripted", source.html))
        sent = Page("", [line.text for line in source.lines])
        return all(
            bare.mentions(fold(value)) for value in values.values() if value not in page.url
        ) and (
            not self._goal
            or sent.mentions(self._goal) == page.mentions(self._goal) == bare.mentions(self._goal)
        )
