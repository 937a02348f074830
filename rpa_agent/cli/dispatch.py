"""`rpa dispatch`: learn who should do each task from an event log, and judge the result."""

from __future__ import annotations

import json
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rpa_agent.cli.options import WorkspaceOption
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.dispatch.scenario import Scenario

app = typer.Typer(
    help="Learn who should do each task from an event log, and judge the result.",
    no_args_is_help=True,
)


class Algo(Enum):
    MAPPO = "mappo"
    QMIX = "qmix"


class Actions(Enum):
    BID = "bid"
    VOLUNTEER = "volunteer"


class Durations(Enum):
    RESAMPLED = "resampled"
    FITTED = "fitted"


def _reading(*names: str, about: str, metavar: str | None = "NAME") -> Any:
    return typer.Option(
        *names, help=about, metavar=metavar, rich_help_panel="Reading the log", show_default=False
    )


Log = Annotated[Path, typer.Argument(metavar="LOG", help="CSV or XES, gzipped or not.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CaseColumn = Annotated[str | None, _reading(about="The column of the case's id.")]
ActivityColumn = Annotated[str | None, _reading(about="The column of what was done.")]
ResourceColumn = Annotated[str | None, _reading(about="The column of who did it.")]
StartColumn = Annotated[str | None, _reading(about="The column of the start time.")]
EndColumn = Annotated[str | None, _reading(about="The column of the end time, or the only time.")]
LifecycleColumn = Annotated[str | None, _reading(about="The column that says start or complete.")]
DayFirst = Annotated[
    bool | None,
    _reading("--day-first/--month-first", about="How to read 01/02/2024.", metavar=None),
]
Timezone = Annotated[str | None, _reading(about="The zone of times without one: Europe/Paris.")]
Encoding = Annotated[str | None, _reading(about="A CSV file's encoding, if not Unicode: cp1252.")]
MIN_SAMPLES = "Tasks of an activity that a resource must have done to count as capable of it."
DURATIONS = "Draw durations from the logged ones, or from distributions fitted to them."


@app.command()
def train(
    context: typer.Context,
    log: Log,
    name: Annotated[str, typer.Option(help="Store the dispatcher in policies/NAME.")],
    algo: Annotated[Algo, typer.Option(help="The learning algorithm.")] = Algo.MAPPO,
    actions: Annotated[Actions, typer.Option(help="What agents do for a task.")] = Actions.BID,
    min_samples: Annotated[int, typer.Option(min=1, help=MIN_SAMPLES)] = 1,
    durations: Annotated[Durations, typer.Option(help=DURATIONS)] = Durations.RESAMPLED,
    blocks: Annotated[
        int | None, typer.Option(min=1, help="Rounds of simulate and update.", show_default="40")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed trains the same weights.")] = 0,
    as_json: AsJson = False,
    workspace: WorkspaceOption = Path(),
    case_column: CaseColumn = None,
    activity_column: ActivityColumn = None,
    resource_column: ResourceColumn = None,
    start_column: StartColumn = None,
    end_column: EndColumn = None,
    lifecycle_column: LifecycleColumn = None,
    day_first: DayFirst = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
) -> None:
    """Train a dispatcher on the first 80% of the log's cases."""
    scenario = _scenario(context, log, min_samples, fitted=durations is Durations.FITTED)

    from rpa_agent.dispatch.dispatcher import Dispatcher, free_folder
    from rpa_agent.dispatch.learners import training
    from rpa_agent.dispatch.learners.episodes import Settings
    from rpa_agent.dispatch.tables import minutes

    space = Workspace(workspace)
    free_folder(space, name)
    settings = Settings(blocks=blocks or Settings.blocks)
    result = training.train(
        scenario,
        algorithm=algo.value,
        actions=actions.value,
        seed=seed,
        settings=settings,
        report=lambda block, mean: _say(
            f"Block {block}/{settings.blocks}: {minutes(mean)} minutes a validation case"
        ),
    )
    folder = Dispatcher.of(result, scenario).save(space, name)
    before, after = result.curve[0], result.curve[result.block]
    if as_json:
        validation = {"untrained": before, "learned": after}
        print(json.dumps({"folder": str(folder), "block": result.block, "validation": validation}))
    elif result.block:
        print(
            f"Saved {folder}, from block {result.block}: {minutes(after)} minutes a validation "
            f"case, against {minutes(before)} untrained."
        )
    else:
        rule = "earliest finish" if actions is Actions.BID else "random"
        print(
            f"Saved {folder} untrained, which is {rule}: no block clearly beat its "
            f"{minutes(before)} minutes a validation case."
        )


@app.command()
def evaluate(
    context: typer.Context,
    log: Log,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="A dispatcher to set beside the baselines.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Simulated runs of each policy.")] = 30,
    min_samples: Annotated[
        int | None, typer.Option(min=1, help=MIN_SAMPLES, show_default="the dispatcher's, or 1")
    ] = None,
    durations: Annotated[
        Durations | None,
        typer.Option(help=DURATIONS, show_default="the dispatcher's, or resampled"),
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save plots in this folder.")
    ] = None,
    as_json: AsJson = False,
    workspace: WorkspaceOption = Path(),
    case_column: CaseColumn = None,
    activity_column: ActivityColumn = None,
    resource_column: ResourceColumn = None,
    start_column: StartColumn = None,
    end_column: EndColumn = None,
    lifecycle_column: LifecycleColumn = None,
    day_first: DayFirst = None,
    timezone: Timezone = None,
    encoding: Encoding = None,
) -> None:
    """Compare policies in a simulation of the last 20% of the log's cases."""
    agent, curve, fitted = None, None, durations is Durations.FITTED
    if policy is not None:
        from rpa_agent.dispatch.dispatcher import Dispatcher

        dispatcher = Dispatcher.load(Workspace(workspace), policy)
        agent, curve = dispatcher.agent, dispatcher.record.validation
        min_samples = min_samples or dispatcher.record.min_samples
        fitted = fitted if durations else dispatcher.record.fitted
    scenario = _scenario(context, log, min_samples or 1, fitted=fitted)
    if scenario.test.dropped:
        _say(f"Test tasks left out, as training lacks their activity: {scenario.test.dropped:,}")

    from rpa_agent.dispatch import evaluation
    from rpa_agent.dispatch.tables import tables

    result = evaluation.evaluate(
        scenario, agent, seeds=seeds, report=lambda name: _say(f"Simulating {name}, {seeds} seeds")
    )
    print(json.dumps(result.figures(), indent=1, allow_nan=False) if as_json else tables(result))
    if plots:
        from rpa_agent.dispatch.plots import save_plots

        for path in save_plots(result, plots, title=log.name, curve=curve):
            _say(f"Saved {path}")


def _scenario(context: typer.Context, path: Path, min_samples: int, *, fitted: bool) -> Scenario:
    """Reads the log with the options that both commands share, which `context` holds."""
    from dataclasses import fields

    from rpa_agent.dispatch.logs import Layout, read_log
    from rpa_agent.dispatch.scenario import Scenario

    options = {name.removesuffix("_column"): value for name, value in context.params.items()}
    log = read_log(path, Layout(**{field.name: options[field.name] for field in fields(Layout)}))
    for note in log.notes:
        _say(note)
    scenario = Scenario(log, min_samples=min_samples, fitted=fitted)
    profile = scenario.profile
    _say(
        f"{path.name}: {len(log.tasks):,} tasks; {len(profile.activities)} activities and "
        f"{len(profile.resources)} capable resources in the training cases"
    )
    return scenario


def _say(message: str) -> None:
    typer.echo(message, err=True)
