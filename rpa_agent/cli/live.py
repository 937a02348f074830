"""`rpa dispatch` for the live fleet."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli.options import JsonOption, WorkspaceOption, open_fleet, say, say_json
from rpa_agent.model.text import counted

app = typer.Typer()


@app.command()
def retrain(
    name: Annotated[str, typer.Option(help="Store the dispatcher in policies/NAME.")] = "fleet",
    process: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this process's runs.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed trains the same weights.")] = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Train on the ledger's history. The result goes live only if it beats the live policy."""

    def report(block: int, minutes: float) -> None:
        say(f"Block {block}: {60 * minutes:.1f} s a validation case", aside=True)

    with open_fleet(workspace) as fleet:
        result = fleet.retrain(name, process=process, seed=seed, report=report)
    if as_json:
        return say_json(result)
    times = (
        f"{60 * result.minutes:.1f} s a validation case, against {60 * result.rival_minutes:.1f} s"
    )
    verdict = (
        f'"{name}" is live' if result.went_live else "It is not clearly faster, and is dropped"
    )
    return say(
        f"Trained on {counted(result.cases, 'case')}: {times} for {result.rival}. {verdict}."
    )


@app.command()
def use(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="A dispatcher, earliest-finish or round-robin."),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Choose, or show, what assigns the tasks of processes to workers."""
    with open_fleet(workspace) as fleet:
        if name is not None:
            fleet.use_dispatcher(name)
        live = fleet.dispatcher()
    return say_json({"live": live}) if as_json else say(f'"{live}" is live.')


@app.command()
def export(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="A .csv or .xes file, with or without .gz.")
    ],
    name: Annotated[str | None, typer.Option(help="Only the runs of this bot or process.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Write the ledger's history as an event log."""
    with open_fleet(workspace) as fleet:
        tasks = fleet.export_log(log, name=name)
    return (
        say_json({"log": log, "tasks": tasks})
        if as_json
        else say(f"Wrote {counted(tasks, 'task')} to {log}.")
    )
