"""Seeing and steering runs."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rpa_agent.api import RowStatus
from rpa_agent.cli.options import (
    JsonOption,
    LanesOption,
    OutOption,
    WorkspaceOption,
    local_time,
    open_fleet,
    say,
    say_json,
    say_table,
)
from rpa_agent.cli.run import await_results, print_results
from rpa_agent.model.errors import InputError
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.fleet.history import RowSummary

app = typer.Typer()

_RUN = 'A run\'s id, the end of it, or "last".'
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help=_RUN)]
Most = Annotated[int, typer.Option("--limit", min=1, metavar="N", help="The most to list.")]


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items()) or "no rows"


def _first_cell(row: RowSummary) -> str:
    return next(iter(row.cells.values()), "")[:40]


def _say_if_cut(lines: Sized, limit: int) -> None:
    if len(lines) == limit:
        say(f"These are the first {limit:,}. --limit lists more.", aside=True)


@app.command()
def runs(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help=_RUN)] = None,
    status: Annotated[
        RowStatus | None, typer.Option(help="Only the run's rows with this status.")
    ] = None,
    limit: Most = 30,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """List the runs, or one run's rows."""
    if status and run is None:
        raise InputError(f"--status picks among one run's rows: `rpa runs last --status {status}`.")
    with open_fleet(workspace) as fleet:
        if run is None:
            found = fleet.runs(limit=limit)
            if as_json:
                return say_json(found)
            lines = [
                (r.id, r.name, r.state, local_time(r.created), _tally(r.counts)) for r in found
            ]
            say_table(("run", "of", "state", "started", "rows"), lines, "No runs yet.")
            return _say_if_cut(lines, limit)
        one = fleet.run(run)
        rows = fleet.rows(one.id, status=status, limit=limit)
    if as_json:
        return say_json({**vars(one), "rows": rows})
    say(
        f"Run {one.id} of {one.name} on {one.site} is {one.state}: {_tally(one.counts)}. {one.why}\n"
    )
    lines = [(str(r.line), _first_cell(r), r.status, r.worker or "", r.message) for r in rows]
    say_table(("line", "row", "status", "worker", "message"), lines, "No such rows.")
    return _say_if_cut(lines, limit)


@app.command()
def audit(
    run: RunArgument,
    line: Annotated[int, typer.Argument(metavar="LINE", help="The row's line in its file.")],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Show who did what to a row, with which version of the bot, and when."""
    with open_fleet(workspace) as fleet:
        trail = fleet.audit(run, line)
    if as_json:
        return say_json(trail)
    say(f"Line {line} of run {trail.row.run}: {trail.row.status}. {trail.row.message}")
    for one in trail.tries:
        what = f"{one.bot} {one.version}".strip()
        say(
            f"\n{local_time(one.started)}  {what} by {one.worker}, run {one.run}: {one.status}. {one.message}"
        )
        for step in one.steps:
            say(
                f"  {step.step or '':>3}  {step.what}{'' if step.ms is None else f' ({step.ms} ms)'}"
            )
        if one.marked:
            say(f"       Marked as sent at {local_time(one.marked)}")
    return None


@app.command()
def results(
    run: RunArgument,
    out: OutOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Export a run's results as they stand, with its downloads."""
    with open_fleet(workspace) as fleet:
        print_results(fleet.results(run, out), to_stdout=out is None, as_json=as_json)


@app.command()
def cancel(
    run: RunArgument, as_json: JsonOption = False, workspace: WorkspaceOption = Path()
) -> None:
    """Stop a run. The rows in flight finish."""
    with open_fleet(workspace) as fleet:
        now = fleet.cancel(run)
    return say_json(now) if as_json else say(f"Run {now.id} is {now.state}: {_tally(now.counts)}.")


@app.command()
def retry(
    run: RunArgument,
    out: OutOption = None,
    workers: LanesOption = 1,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Try a run's failed rows again, here or on the workers, as it was run. Waits for them."""
    from rpa_agent.cli.progress import RunProgress

    with open_fleet(workspace) as fleet:
        with RunProgress() as watcher:
            now = fleet.retry(run, workers=workers, watcher=watcher)
        if now.shared:
            await_results(fleet, now.id, out, as_json=as_json)
        print_results(fleet.results(now.id, out), to_stdout=out is None, as_json=as_json)


@app.command()
def review(
    limit: Most = 100, as_json: JsonOption = False, workspace: WorkspaceOption = Path()
) -> None:
    """List the rows that wait for a person's decision."""
    with open_fleet(workspace) as fleet:
        rows = fleet.review(limit=limit)
    if as_json:
        return say_json(rows)
    lines = [(r.run, str(r.line), r.bot, _first_cell(r), r.message) for r in rows]
    say_table(("run", "line", "bot", "row", "message"), lines, "No row needs review.")
    _say_if_cut(lines, limit)
    if rows:
        say("\nLook at the site, then: rpa settle RUN LINE --as done|again|continue", aside=True)
    return None


@app.command()
def settle(
    run: RunArgument,
    lines: Annotated[
        list[int], typer.Argument(metavar="LINE...", help="The rows' lines in their file.")
    ],
    decision: Annotated[
        Literal["done", "again", "continue"],
        typer.Option(
            "--as",
            help="done: it is saved. again: nothing is. continue: go on from its unsaved step.",
        ),
    ],
    value: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="With done: what the bot would have extracted."),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Decide rows that need review."""
    if any("=" not in pair for pair in value or ()) or (value and len(lines) > 1):
        raise InputError("--value takes NAME=TEXT, for one line at a time.")
    with open_fleet(workspace) as fleet:
        run = fleet.run(run).id
        fleet.settle(run, lines, decision, values=dict(pair.split("=", 1) for pair in value or ()))
        rows = [fleet.audit(run, line).row for line in lines]
    if as_json:
        return say_json(rows)
    say(f"Settled {counted(len(rows), 'row')}.")
    if any(row.status == "failed" for row in rows):
        say(f"Nothing is sent until `rpa retry {run}`, or the file's next run.")
    return None


@app.command()
def prune(
    days: Annotated[
        float, typer.Option("--older-than", metavar="DAYS", help="Since the run ended.")
    ],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Delete old runs, with their cells and files. Which rows were sent is kept."""
    with open_fleet(workspace) as fleet:
        gone = fleet.prune(days=days)
    return say_json({"pruned": gone}) if as_json else say(f"Pruned {counted(len(gone), 'run')}.")
