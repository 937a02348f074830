"""A read-only crawl that heads for a bot's own screens, and ends once it has seen enough."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.browser.survey import Survey
from rpa_agent.healing.required import is_empty
from rpa_agent.healing.wording import nouns
from rpa_agent.model import words
from rpa_agent.model.address import Move, local, origin
from rpa_agent.model.bot import Step
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording import caution
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.crawler import Crawler, Scope, _Job
from rpa_agent.recording.memory import Memory
from rpa_agent.recording.pilot import Pilot
from rpa_agent.recording.probe import Prober
from rpa_agent.recording.visits import Route, Sighting, Visit

MOST_SCREENS = 60
MOST_SECONDS = 120

_ON_THE_PATH, _LIKELY, _ANY = 0, 100, 200


class _ChromeMemory(Memory):
    """Few pages are opened, and a page's own menu may be the very one that a step moved into."""

    def recall(self, visit: Visit, sighting: Sighting, addresses: Addresses) -> bool:
        known = sighting.in_chrome or sighting.effect == "write"
        return known and super().recall(visit, sighting, addresses)


class _ThoroughPilot(Pilot):
    """A wizard does not go on while a required field on another tab, or in a closed section, is empty."""

    async def use(self, sighting: Sighting, *, for_real: bool = False) -> None:
        form = sighting.node.form
        if form and self.visit is not None and words.GOES_ON.search(sighting.node.name):
            await self.exercise(form)
            for field in self.visit.sightings:
                opener = field.behind
                if (
                    opener is not None
                    and (field.node.required and field.node.form == form)
                    and opener.behind is sighting.behind
                    and all(node.key != field.node.key for node in self.nodes)
                    and (opener.node.role == "tab" or opener.node.tag == "summary")
                ):
                    await super().use(opener)
                    self.nodes = await self.session.tab.scan()
                    await self.exercise(form)
        await super().use(sighting, for_real=for_real)


class Explorer(Crawler):
    def __init__(
        self,
        atlas: Atlas,
        steps: Sequence[Step],
        move: Move,
        account: Account | None,
        allow_read: Sequence[str],
    ) -> None:
        scope = Scope(allow_read=allow_read, max_screens=MOST_SCREENS)
        super().__init__(atlas, scope, account, lambda screens, queued: None)
        self.memory = _ChromeMemory()
        self.filled: set[str] = set()
        """The required fields that a page came with a value in."""
        self._steps, self._move = steps, move
        self._path = {*(s.address for s in steps), *(s.target.href for s in steps)} - {""}
        self._subjects = set(
            nouns(*(f"{s.screen} {s.address}" for s in steps))
            + nouns(*(s.target.name for s in steps if s.field is None and not s.write))
        )
        self._enough: Callable[[], bool] = lambda: False
        self._done, self._level, self._judged = False, _ON_THE_PATH, 0

    async def explore(
        self, session: Session, here: Route | None, enough: Callable[[], bool]
    ) -> bool:
        """Returns whether it ended within its limits.

        `enough` is asked each time that the next page is less promising than the last.
        """
        self._enough, entry = enough, session.url
        self._subjects -= set(nouns(local(entry)))
        self.start_at(entry)
        if here is not None and caution.reason_to_skip("", here.url) is None:
            self._queue.put_nowait(_Job(_ON_THE_PATH, next(self._order), 0, here, None))
        for address in dict.fromkeys(step.address for step in self._steps[1:]):
            # Whether the old address still shows the form, or where it leads now, settles much.
            if address and BLANK not in address:
                self.start_at(origin(entry) + self._move.apply(address))
        tasks = [
            asyncio.create_task(self.work(await self.prober(session))),
            asyncio.create_task(self.finished()),
        ]
        try:
            done, _ = await asyncio.wait(
                tasks, timeout=MOST_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
        for task in done:
            task.result()
        return bool(done) and sum(not visit.same_as for visit in self.atlas.visits) < MOST_SCREENS

    async def prober(self, session: Session) -> Prober:
        prober = await super().prober(session)
        prober.pilot = _ThoroughPilot(session, prober.pilot.policy)
        return prober

    async def _look(self, prober: Prober, route: Route) -> Survey:
        survey = await super()._look(prober, route)
        for node in survey.nodes:
            if node.required and not await is_empty(prober.pilot.session.tab, node):
                self.filled.add(node.name)
        return survey

    def _claim(self, job: _Job) -> bool:
        seen = len(self.atlas.visits)
        another_record = job.route.link is not None and job.route.link.record is not None
        if (
            not self._done
            and seen > self._judged
            and (job.priority > self._level or another_record)
        ):
            self._judged, self._done = seen, self._enough()
        if self._done or not super()._claim(job):
            return False
        self._level = job.priority
        return True

    def _enqueue(self, route: Route, source: Visit) -> None:
        link, url, depth = route.link, self._target(route), self._depths[source] + 1
        record = link is not None and link.record is not None
        if depth > self._scope.max_depth or (
            record and not any(s.action == "pick" or BLANK in s.address for s in self._steps)
        ):
            return
        name = link.node.name if link and not record else ""
        pattern = self._addresses.pattern(url)
        about = set(nouns(name, pattern)) - set(nouns(local(self.atlas.visits[0].url)))
        on_the_path = any(
            self._move.fits(address, url) and ("?" in address) >= ("?" in pattern)
            for address in self._path
        )
        if on_the_path:
            priority = _ON_THE_PATH
        elif words.GOES_ON.search(name):
            priority = _LIKELY
        elif about & self._subjects or record:
            priority = _LIKELY + len(about - self._subjects) + 3 * ("?" in pattern)
        else:
            priority = _ANY + depth + ("?" in pattern)
        self._queue.put_nowait(_Job(priority + record, next(self._order), depth, route, source))
