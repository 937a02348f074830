"""`rpa import`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent.cli.options import WorkspaceOption, say
from rpa_agent.cli.train import show_plan
from rpa_agent.model.text import counted, quoted
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.recording.importing import Imported


def import_(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Recorder JSON, or a Selenium IDE .side project.")
    ],
    name: Annotated[str, typer.Option(metavar="BOT", help="What to call the bot.")],
    test: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The project's test to take, if not the first."),
    ] = None,
    goal_text: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the page shows once a row is saved.")
    ] = None,
    confirm: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Answer OK to the browser's question with this text in it."
        ),
    ] = None,
    derived: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL", help="A field that the page fills by itself. May be repeated."
        ),
    ] = None,
    accept_gaps: Annotated[
        bool,
        typer.Option("--accept-gaps", help="Store the bot even without its loops or scripts."),
    ] = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Make a bot from a Chrome DevTools Recorder or Selenium IDE recording."""
    from rpa_agent.recording.importing import import_recording

    imported = import_recording(
        Workspace(workspace),
        file,
        name,
        test=test,
        goal_text=goal_text,
        confirm=confirm,
        derived=derived or (),
        accept_gaps=accept_gaps,
    )
    _show(name, imported)


def _show(name: str, imported: Imported) -> None:
    task = imported.bot.task
    if imported.other_tests:
        say(
            f'Took the test "{imported.title}". Others, for --test: {quoted(imported.other_tests)}.'
        )
    say(f'Plan for "{name}", from {imported.bot.url}:')
    show_plan(imported.bot)
    if not (task.goal.text or task.goal.url):
        say("The recording checks no text or address at its end. Give one with --goal-text TEXT.")
    for title, notes in (("Not carried over", imported.left_out), ("Notes", imported.remarks)):
        if notes:
            say("\n  ".join([f"{title}:", *map(str, notes)]))
    if imported.noise:
        say(f"Folded away {counted(imported.noise, 'step')}, such as focus clicks, keys and waits.")
    if imported.secrets:
        variables = ", ".join(f"RPA_SECRET_{secret}" for secret in imported.secrets)
        say(f"Secrets are not stored. Before a run, set {variables}.")
        say("The recording itself still holds what was typed, so keep it private.")
    if task.columns:
        say(f"Columns: {', '.join(task.columns)}")
        say(f"Recorded row: {imported.row}" if imported.row else "A run needs --data.")
    say(f"Bot: {imported.path}")
