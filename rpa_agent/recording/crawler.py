"""Walking a site, one visit for each kind of screen."""

from __future__ import annotations

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account, read_prompt
from rpa_agent.browser.survey import Survey
from rpa_agent.browser.tab import BrowserGone
from rpa_agent.model.address import local, origin
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.sitemap import Effect
from rpa_agent.recording import caution
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.lists import (
    learn_from_siblings,
    learn_named_records,
    mark_records,
    siblings,
)
from rpa_agent.recording.memory import Memory
from rpa_agent.recording.pilot import Pilot
from rpa_agent.recording.probe import Prober
from rpa_agent.recording.visits import Route, Sighting, Visit

_EFFECT_OF_SKIPPED: dict[str, Effect] = {caution.MAY_CHANGE: "write", caution.IS_FILE: "download"}
SAMPLES_PER_LIST = 6
"""How many differently styled rows of one kind are opened."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    allow_read: Sequence[str] = ()
    allow_writes: bool = False
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    max_screens: int = 400
    max_depth: int = 8
    max_seconds: float = 900
    tabs: int = 3

    def excludes(self, url: str) -> bool:
        def named(patterns: Sequence[str]) -> bool:
            return any(fnmatchcase(local(url), f"*{pattern}*") for pattern in patterns)

        return named(self.exclude) or bool(self.include and not named(self.include))


@dataclass(order=True)
class _Job:
    priority: int
    order: int
    depth: int
    route: Route = field(compare=False)
    source: Visit | None = field(compare=False)


class Crawler:
    def __init__(
        self,
        atlas: Atlas,
        scope: Scope,
        account: Account | None,
        progress: Callable[[int, int], None],
    ) -> None:
        self.atlas, self._scope, self._account, self._progress = atlas, scope, account, progress
        self.skipped: dict[str, set[str]] = defaultdict(set)
        """For each reason, the patterns of the addresses that were left alone."""
        self.memory = Memory()
        self._addresses = atlas.addresses
        self._queue: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._order = itertools.count()
        self._claimed: list[tuple[str, str]] = []
        self._looks: dict[str, set[str]] = defaultdict(set)
        self._queued: set[str] = set()
        self._prefixes_known = 0
        self._depths: dict[Visit, int] = {}
        self._sign_ins = 0
        self.started = asyncio.Event()
        """Set once the entry screen has been seen."""

    async def prober(self, session: Session) -> Prober:
        await session.on_each_page("hurry")
        session.guard.policy = policy = caution.ReadOnly(
            session.guard, session.url, self._scope.allow_read
        )
        return Prober(
            Pilot(session, policy),
            self._addresses,
            self.memory,
            self._scope.allow_writes,
            self._landed,
        )

    def start_at(self, url: str) -> None:
        self._queued.add(self._addresses.path(url))
        self._queue.put_nowait(_Job(0, next(self._order), 0, Route(url), None))

    async def finished(self) -> None:
        await self._queue.join()

    def abandon(self, reason: str) -> None:
        while not self._queue.empty():
            job = self._queue.get_nowait()
            if self._addresses.pattern(job.route.url) not in self._looks:
                self._skip(reason, job.route.url)

    async def work(self, prober: Prober) -> None:
        while True:
            job = await self._queue.get()
            try:
                if self._claim(job):
                    await self._visit(prober, job)
            except BrowserGone:
                raise
            except Stuck as error:
                if not self.atlas.visits:
                    raise
                if "Download is starting" in str(error):
                    self.atlas.files.add(self._addresses.pattern(job.route.url))
                    self._skip(caution.IS_FILE, job.route.url)
                else:
                    self._skip(
                        caution.OTHER_ORIGIN if prober.pilot.policy.left_site else "did not load",
                        job.route.url,
                    )
            finally:
                self._queue.task_done()
                self._progress(sum(not v.same_as for v in self.atlas.visits), self._queue.qsize())

    def _skip(self, reason: str, url: str) -> None:
        away = self.atlas.visits and origin(url) != origin(self.atlas.visits[0].url)
        self.skipped[reason].add(origin(url) if away else self._addresses.path(url))

    @staticmethod
    def _target(route: Route) -> str:
        return route.clicks[-1].url if route.clicks else route.url

    def _claim(self, job: _Job) -> bool:
        """Whether the job may show something new. If so, no other tab will do the same."""
        if len(self._addresses.prefixes) != self._prefixes_known:
            self._prefixes_known = len(self._addresses.prefixes)
            self._looks.clear()
            for url, look in self._claimed:
                self._looks[self._addresses.pattern(url)].add(look)
        url, link = self._target(job.route), job.route.link
        looks = self._looks.get(self._addresses.pattern(url), set())
        look = link.record[0].look if link and link.record else ""
        is_record = link is not None and link.record and self._addresses.ids(url)
        if looks and (look in looks or not is_record or len(looks) >= SAMPLES_PER_LIST):
            return False
        if job.source and self.atlas.is_another_filter(url, job.source):
            return False
        if sum(not visit.same_as for visit in self.atlas.visits) >= self._scope.max_screens:
            self._skip("is past --max-screens", url)
            return False
        if any(url == claimed for claimed, _ in self._claimed):
            return False
        self._claimed.append((url, look))
        self._looks[self._addresses.pattern(url)].add(look)
        return True

    async def _visit(self, prober: Prober, job: _Job) -> None:
        survey = await self._look(prober, job.route)
        if self._signed_out(survey) and self._account is not None and job.source is not None:
            # The sign-in page itself asks too, and that is no sign of anything.
            self._sign_ins += 1
            if self._sign_ins > 5 or not await self._account.enter(prober.pilot.session):
                return self._skip("asks to sign in", job.route.url)
            survey = await self._look(prober, job.route)
        if survey.status >= 400 and job.source and job.route.link and not job.route.clicks:
            # An app with history routes may serve only its first address.
            link, start = job.route.link, job.source.route
            if survey.status == 404:
                route = Route(start.url, (*start.clicks, *link.chain, link), job.route.texts, link)
                job, survey = replace(job, route=route), await self._look(prober, route)
        if survey.status >= 400 or origin(survey.url) != origin(prober.pilot.session.url):
            if job.source is None:
                hint = " Give --user to sign in." if survey.status in (401, 403) else ""
                raise Stuck(f"it answered {survey.status}.{hint}")
            return self._skip(f"answered {survey.status}", self._target(job.route))
        if not survey.html:
            self.atlas.files.add(self._addresses.pattern(job.route.url))
            return self._skip(caution.IS_FILE, job.route.url)
        visit = Visit.of(job.route, survey)
        if not self.atlas.visits:
            self._addresses.ambient |= self._addresses.ids(visit.url)
        self._depths[visit] = job.depth
        self.atlas.add(visit)
        self.started.set()
        if (pattern := self._addresses.pattern(visit.url)) not in self._looks:  # after a redirect
            self._claimed.append((visit.url, ""))
            self._looks[pattern].add("")
        if job.route.clicks:
            job.route.clicks[-1].lands = visit
        if job.source is not None and job.route.link is not None:
            self._compare_with_siblings(job.source, job.route.link, visit)
        if not visit.same_as:
            plain = [s for s in visit.sightings if not s.node.scripted]
            self._follow(visit, plain)
            try:
                secrets = self._account.secrets.values() if self._account else []
                visit.picture = await survey.picture(prober.pilot.session.tab, secrets)
                await prober.explore(visit)
            finally:  # even if the crawl is cut short, a destructive link must be marked as one
                learn_named_records(visit, self._addresses)
                mark_records(visit, self._addresses)
                self._follow(visit, [s for s in visit.sightings if s not in plain])
        return None

    async def _look(self, prober: Prober, route: Route) -> Survey:
        prober.pilot.policy.writes.clear()
        prober.pilot.policy.left_site = False
        await prober.pilot.reach(route)
        tab = prober.pilot.session.tab
        survey = await Survey.of(tab)
        if not survey.nodes and survey.html and survey.status < 400:
            async for _ in tab.looks(1):
                if (survey := await Survey.of(tab)).nodes:
                    break
        for request in prober.pilot.policy.writes:
            if not route.clicks:
                self.memory.note_background(request, self._addresses)
        return survey

    def _signed_out(self, survey: Survey) -> bool:
        prompt = read_prompt(survey.nodes, survey.url)
        return prompt is not None and prompt.kind != "link"

    def _compare_with_siblings(self, source: Visit, link: Sighting, visit: Visit) -> None:
        if link.places and not link.record:
            others = [
                self.atlas.redirects.get(s.url) for s in siblings(source, link) if s is not link
            ]
            for other in filter(None, others):
                learn_from_siblings(source, visit, other, self._addresses)
            mark_records(source, self._addresses)

    async def _landed(self, visit: Visit, source: Visit) -> None:
        self._depths.setdefault(source, 0)
        if visit.route.link is None:  # after a write: it may not be there to open again
            self.atlas.add(visit)
            self._depths[visit] = self._depths[source] + 1
            return
        if not self._scope.excludes(visit.url):
            self._enqueue(visit.route, source)

    def _follow(self, visit: Visit, sightings: Sequence[Sighting]) -> None:
        for sighting in sightings:
            node = sighting.node
            if node.href.startswith("http") and origin(node.href) != origin(visit.url):
                self._skip(caution.OTHER_ORIGIN, node.href)
            if sighting.effect != "goto" or not node.href:
                continue
            # A record's own title may hold any word. A command starts with its verb, or repeats.
            own_title = sighting.record and sum(s.node.name == node.name for s in sightings) == 1
            name = node.name.partition(" ")[0] if own_title else node.name
            reason = caution.reason_to_skip(name, sighting.url, self._scope.allow_read)
            reason = caution.MAY_CHANGE if node.language and not sighting.record else reason
            if reason is not None:
                sighting.effect = _EFFECT_OF_SKIPPED.get(reason, "none")
                self._skip(reason, sighting.url)
            elif self._scope.excludes(sighting.url):
                self._skip("is out of scope", sighting.url)
            else:
                here, there = self._addresses.ids(visit.url), self._addresses.ids(sighting.url)
                texts = visit.route.texts if here & there else frozenset()
                if sighting.record or not (there <= here or sighting.in_chrome):
                    texts |= sighting.row_texts
                self._enqueue(Route(sighting.url, texts=texts, link=sighting), visit)

    def _enqueue(self, route: Route, source: Visit) -> None:
        depth = self._depths[source] + 1
        if depth > self._scope.max_depth:
            if self._addresses.path(self._target(route)) not in self._queued:
                self._skip("is past --max-depth", self._target(route))
        else:
            # A second row waits, so that it can use what the first one taught.
            again = self._addresses.path(self._target(route)) in self._queued
            self._queued.add(self._addresses.path(self._target(route)))
            self._queue.put_nowait(_Job(depth + again, next(self._order), depth, route, source))
