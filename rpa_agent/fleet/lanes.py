"""A worker's lanes. Each starts its browser when it is first needed."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from rpa_agent.browser.launch import Launcher
from rpa_agent.model.outcome import Stuck
from rpa_agent.running.lane import Lane
from rpa_agent.running.turn import Job

IDLE_S = 300
"""A lane that has had no row for this long gives its memory back."""


class _Idle(NamedTuple):
    door: object
    job: Job
    lane: Lane
    since: float


def _door(job: Job) -> object:
    """Jobs that go in the same way can use the same lane."""
    return job.move.url, job.bot.sign_in and job.bot.sign_in.user, job.bot.allow_read


class Lanes:
    def __init__(self, browsers: Launcher, count: int) -> None:
        self.count = count
        self.free = asyncio.Semaphore(count)
        """Held from a row's first try to its last, in the order in which rows asked."""
        self._browsers = browsers
        self._idle: list[_Idle] = []

    @asynccontextmanager
    async def lane(self, job: Job) -> AsyncIterator[Lane]:
        """The one that did the same job last, or else any that fits, or else a new one."""
        fitting = [one for one in self._idle if one.door == _door(job)]
        if fitting:
            self._idle.remove(best := max(fitting, key=lambda one: (one.job is job, one.since)))
        lane = best.lane if fitting else await Lane(job, self._browsers).__aenter__()
        try:
            yield lane
        finally:
            self._idle.append(_Idle(_door(job), job, lane, time.monotonic()))

    async def side_by_side(self, job: Job, first: Lane) -> bool | None:
        """Whether a second sign-in leaves the first signed in. None if the site did not say."""
        if job.bot.sign_in is not None and job.bot.sign_in.by_hand:
            return False
        with suppress(Stuck):
            await first.enter()
            async with self.lane(job) as second:
                await second.enter()
                return not await first.enter()
        return None

    async def close(self, idle_for: float = 0) -> None:
        before = time.monotonic() - idle_for
        old = [one for one in self._idle if one.since <= before]
        self._idle = [one for one in self._idle if one.since > before]
        await asyncio.gather(*(one.lane.__aexit__() for one in old))
