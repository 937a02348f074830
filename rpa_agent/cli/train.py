"""`rpa train`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent import api
from rpa_agent.cli.options import (
    EncodingOption,
    HeadedOption,
    JsonOption,
    SheetOption,
    WorkspaceOption,
    say,
)
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.model.bot import Bot
    from rpa_agent.training import Training


def train(
    task: Annotated[
        Path,
        typer.Argument(metavar="TASK.toml", help="What to enter, and what success looks like."),
    ],
    rehearse: Annotated[
        Path | None,
        typer.Option(
            metavar="ROWS", help="Carry out this file's first row for real, and learn from it."
        ),
    ] = None,
    new_labels: Annotated[
        bool,
        typer.Option("--new-labels", help="With --rehearse: some labels only appear after a save."),
    ] = False,
    algo: Annotated[
        str, typer.Option(metavar="NAME", help="improved-ddqn, ddqn, dqn, ppo or sac.")
    ] = "improved-ddqn",
    seed: Annotated[int, typer.Option(min=0, help="The same seed repeats a run.")] = 0,
    device: Annotated[str, typer.Option(metavar="NAME", help="cpu, cuda or mps.")] = "cpu",
    headed: HeadedOption = False,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Learn the shortest path for a task, and store it as a bot."""
    training = api.train(
        task,
        rehearse=rehearse,
        new_labels=new_labels,
        algo=algo,
        seed=seed,
        device=device,
        headed=headed,
        encoding=encoding,
        sheet=sheet,
        workspace=workspace,
    )
    if as_json:
        say(json.dumps(_summary(training)))
    else:
        show_training(training)
    if training.bot is None or (training.rehearsal and not training.rehearsal.ok):
        raise typer.Exit(1)


def _summary(training: Training) -> dict[str, object]:
    bot, outcome = training.bot, training.rehearsal and training.rehearsal.rows[0].outcome
    return {
        "bot": training.name if bot else None,
        "steps": training.steps,
        "shortest": training.shortest,
        "episodes": training.episodes,
        "seconds": round(training.seconds, 3),
        "plan": [{"step": s.describe(bot.task), "write": s.write} for s in bot.steps]
        if bot
        else [],
        "picture": str(training.picture) if bot else None,
        "rehearsal": outcome and {"status": outcome.status, "message": outcome.message},
    }


def show_plan(bot: Bot) -> None:
    if bot.sign_in is not None:
        say(f"  Sign in {'by hand, once' if bot.sign_in.by_hand else f'as {bot.sign_in.user}'}")
    screen = ""
    for number, step in enumerate(bot.steps, 1):
        if step.screen != screen:
            say(f"  On {(screen := step.screen)}:")
        say(f"  {number:>4}. {step.describe(bot.task)}{'   [write]' if step.write else ''}")
    goal = bot.task.goal
    signs = [
        f'the {what} "{part}"'
        for what, part in (("page shows", goal.text), ("address has", goal.url))
        if part
    ]
    say(f"  Success: {' and '.join(signs) or 'the last step is accepted with no error'}")


def show_training(training: Training) -> None:
    if training.bot is not None:
        say(f'Plan for "{training.name}":')
        show_plan(training.bot)
        check = (
            "the shortest"
            if training.steps == training.shortest
            else f"the shortest has {training.shortest}"
        )
        say(
            f"Learned {counted(training.steps, 'step')} ({check}) in {counted(training.episodes, 'episode')}."
        )
    if training.rehearsal is not None:
        row = training.rehearsal.rows[0]
        how = "was run before" if row.earlier else "was rehearsed"
        say(f"Line {row.line} {how}: {row.outcome.status}. {row.outcome.message}".rstrip())
        if row.outcome.screenshot:
            say(f"Screenshot: {row.outcome.screenshot}")
    if training.bot is None:
        say("No bot was stored, since the rehearsal did not get as far as the goal.")
    else:
        say(f"Bot: {training.path}\nMap picture: {training.picture}")
