"""Playwright's driver takes a quarter of a second to start, in which Python can do other work."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from playwright.async_api import Error, Playwright, async_playwright

_SPAWNING_S = 0.002


class Runtime:
    """An event loop that has set the driver off, and stands still until its one `run`."""

    def __enter__(self) -> Self:
        self._runner, self._used = asyncio.Runner(), False
        self._starting = self._runner.get_loop().create_task(async_playwright().start())
        self._runner.run(asyncio.sleep(_SPAWNING_S))
        return self

    def __exit__(self, *_: object) -> None:
        if not self._used:
            with suppress(Error):
                self.run(self._nothing())

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """As `asyncio.run`, for work that enters `playwright`."""
        self._used = True
        with self._runner:
            self._runner.run(work)

    @asynccontextmanager
    async def playwright(self) -> AsyncIterator[Playwright]:
        started = await self._starting
        try:
            yield started
        finally:
            await started.stop()

    async def _nothing(self) -> None:
        async with self.playwright():
            pass
