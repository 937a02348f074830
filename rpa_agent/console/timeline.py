"""Who ran what and when, laid out as bars."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from rpa_agent.fleet.history import Try

TICKS = 4


class Timeline:
    def __init__(self, tries: Sequence[Try], long_lived: Collection[str], now: datetime) -> None:
        self._now = now
        self.start = min(one.started for one in tries)
        self.end = max(one.ended or now for one in tries)
        self.ticks = [self.start + (self.end - self.start) * n / TICKS for n in range(TICKS + 1)]
        self.lines: dict[tuple[str, str], list[Try]] = defaultdict(list)
        """By worker and bot. Each run outside the fleet has a worker of its own; those share lines."""
        # What went wrong is drawn last, so that no success covers it.
        for one in sorted(tries, key=lambda one: one.status != "succeeded"):
            self.lines[one.worker if one.worker in long_lived else "", one.bot].append(one)

    def percent(self, time: datetime | None) -> float:
        whole = max((self.end - self.start).total_seconds(), 0.001)
        return round(100 * ((time or self._now) - self.start).total_seconds() / whole, 2)
