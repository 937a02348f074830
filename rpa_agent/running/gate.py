"""At most once: no request that may write leaves before the row's mark is stored."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from rpa_agent.browser.guard import Request
from rpa_agent.model.address import fits
from rpa_agent.model.errors import RpaError

TRUSTED_S = 5.0
"""How long a mark is relied on. A worker that is silent for twice as long loses its rows."""
_MOST_ASKINGS = 4


class Taken(RpaError):
    """Another run has marked the row."""


@dataclass
class Gate:
    """The guard's policy while one row is in hand."""

    store_mark: Callable[[], bool] | None
    """Stores the mark, or confirms it. None in a dry run, which lets no write out."""
    background: Sequence[str] = ()
    marked: bool = False
    browsing: bool = True
    """No form is under way, so what pages send as they load can be stopped, as when recording."""
    pressing: bool = False
    """A step that writes is under way, so even a GET needs the mark."""
    writes: list[Request] = field(default_factory=list)
    fault: RpaError | None = None
    stopped_a_write: bool = False
    _asked: float = 0.0

    def mark(self) -> bool:
        """Whether a write may leave now. After a pause, the ledger is asked again."""
        for _ in range(_MOST_ASKINGS):
            if self.fault or self.store_mark is None:
                return False
            # By the calendar's clock, since the steady one stands still while a machine sleeps.
            if self.marked and 0 <= time.time() - self._asked < TRUSTED_S:
                return True
            self._asked = time.time()
            try:
                if not self.store_mark():
                    raise Taken("Another run is sending this row.")
                self.marked = True
            except RpaError as error:
                self.fault = error
        self.fault = self.fault or Taken("The ledger is too slow to tell whose row this is.")
        return False

    def is_background(self, request: Request) -> bool:
        known = (text.split(" ", 1) for text in self.background)
        return request.kind != "Document" and any(
            method == request.method and fits(address, request.url) for method, address in known
        )

    async def __call__(self, request: Request) -> bool:
        if request.kind == "Ping" or not (request.may_write or self.pressing):
            return True
        if self.browsing and not self.pressing and self.is_background(request):
            return False
        leads_to_answer = self.writes and not request.may_write
        if not (leads_to_answer or self.mark()):
            self.stopped_a_write = True
            return False
        if request.may_write:
            request.writes = True
            self.writes.append(request)
        return True

    async def answers(self, timeout: float) -> bool:
        """Wait for the answer to every write. False if one does not come."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                for request in self.writes:
                    if request.status is None:
                        await request.answered.wait()
        return all(request.status is not None for request in self.writes)
