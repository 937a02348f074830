"""`rpa compare`: train all five algorithms on one task, and set their results side by side."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rpa_agent.cli.options import JsonOption, WorkspaceOption

COLUMNS = {
    "algo": "algorithm",
    "solved": "shortest on",
    "path_length": "path",
    "episodes": "episodes",
    "env_steps": "steps",
    "steps_to_shortest": "steps to shortest",
    "seconds": "seconds",
    "return": "return",
}


def compare(
    task_file: Annotated[Path, typer.Argument(metavar="TASK.toml", help="The task to learn.")],
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each algorithm.")] = 3,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where the figures and the table go.", show_default="compare/TASK"
        ),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Each run's budget of moves.")] = 20_000,
    device: Annotated[str, typer.Option(help="cpu, cuda or mps.")] = "cpu",
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Train the improved DDQN and its four rivals on a task. No bot is saved."""
    from dataclasses import replace

    from rpa_agent.hexmap.picture import draw_map
    from rpa_agent.learning import ALGORITHMS
    from rpa_agent.learning.comparison import Trials, attempts
    from rpa_agent.learning.curves import draw_losses, draw_returns
    from rpa_agent.learning.referee import shortest_path
    from rpa_agent.model.errors import InputError
    from rpa_agent.model.files import replacing
    from rpa_agent.model.graph import SiteGraph
    from rpa_agent.model.sitemap import Samples, SiteMap
    from rpa_agent.model.task import Task
    from rpa_agent.model.workspace import Workspace
    from rpa_agent.planning.meaning import plan_task

    task, space = Task.load(task_file), Workspace(workspace)
    graph = SiteGraph(SiteMap.named(space, task.site))
    try:
        rules = plan_task(task, graph, Samples.named(space, task.site))
    except InputError as error:
        raise InputError(f"{task_file}: {error}") from None
    shortest = shortest_path(rules)
    assert shortest is not None, "plan_task refuses a goal that is out of reach"
    folder = out or workspace / "compare" / task_file.stem
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name another folder with --out.") from None

    comparison = []
    for algo, settings in ALGORITHMS.items():
        runs = attempts(rules, algo, replace(settings, max_steps=steps), range(seeds), device)
        comparison.append(Trials(algo, len(shortest), runs))
        print(f"Trained {algo}.", file=sys.stderr)

    def pictures(name: str) -> list[Path]:
        return [folder / f"{name}.svg", folder / f"{name}.png"]

    draw_returns(comparison, pictures("returns"))
    draw_losses(comparison, pictures("losses"))
    draw_map(graph, pictures("path"), path=comparison[0].runs[0].path, title=task_file.stem)
    rows = [trials.summary() for trials in comparison]
    result = json.dumps({"shortest": len(shortest), "algorithms": rows}, indent=1)
    with replacing(folder / "table.json") as draft:
        draft.write_text(result + "\n", "utf-8")
    if as_json:
        print(result)
    else:
        _print_table(rows)
        print(f"Medians over the seeds. Exact search: {len(shortest)} steps. Figures: {folder}")


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    first, *others = COLUMNS.values()
    table = Table(first, *(Column(header, justify="right") for header in others), box=None)
    for row in rows:
        shown = {**row, "solved": f"{row['solved']} of {row['seeds']}"}
        if 2 * row["solved"] <= row["seeds"]:
            shown["steps_to_shortest"] = None
        table.add_row(*(_cell(shown[key]) for key in COLUMNS))
    Console(width=100).print(table)


def _cell(value: str | float | None) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else f"{round(value, 2):,.12g}"
