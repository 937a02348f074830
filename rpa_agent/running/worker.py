"""A row's tries on a lane, kept in the ledger."""

from __future__ import annotations

import asyncio
import itertools
from pathlib import Path

from rpa_agent.model.outcome import Outcome
from rpa_agent.running.cells import Cells
from rpa_agent.running.gate import Taken
from rpa_agent.running.identity import Item
from rpa_agent.running.lane import Lane
from rpa_agent.running.ledger import Ledger
from rpa_agent.running.turn import Job, Turn


async def send_row(
    lane: Lane, job: Job, ledger: Ledger, item: Item, cells: Cells, *folders: Path, dry_run: bool
) -> Outcome:
    def mark(step: int) -> bool:
        won = ledger.mark(item.print, item.marks, step)
        item.marks += won
        return won

    turn = Turn(
        job,
        cells,
        folders[0] / item.print.identity[:12],
        folders[1] / f"line-{item.row.line}.png",
        None if dry_run else mark,
        lambda progress: ledger.note(item.print, [(None, "saved")]),
    )
    for tries in itertools.count(1):
        attempt = await lane.attempt(turn)
        if attempt.outcome.status != "failed" or tries >= attempt.tries_worth:
            break
        await asyncio.sleep(0.5 * tries)
    events = [(event.step, event.what) for event in attempt.trail]
    if not dry_run and not ledger.finish(item.print, item.marks, attempt.outcome, events):
        raise Taken("Another run is sending this row.")
    return attempt.outcome
