"""The `rpa` command. Each command imports what it needs when it runs, so that it starts quickly."""

from __future__ import annotations

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli import (
    compare,
    console,
    demo,
    dispatch,
    exporting,
    forms,
    healing,
    importing,
    live,
    record,
    run,
    runs,
    train,
    workers,
)
from rpa_agent.cli.options import WorkspaceOption
from rpa_agent.cli.overview import INTRO, Overview
from rpa_agent.model.errors import RpaError

app = typer.Typer(
    cls=Overview,
    help=INTRO,
    epilog="`rpa COMMAND --help` lists a command's options.",
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(record.record)
app.command()(record.login)
app.command()(train.train)
app.command()(run.run)
app.command()(run.submit)
app.command("import")(importing.import_)
app.command()(forms.forms)
app.command()(forms.new_task)
app.command()(compare.compare)
app.add_typer(runs.app)
app.add_typer(workers.app)
app.add_typer(workers.schedule, name="schedule")
app.add_typer(healing.app)
app.add_typer(exporting.app)
app.add_typer(console.app)
dispatch.app.add_typer(live.app)
app.add_typer(dispatch.app, name="dispatch")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rpa-agent {version('rpa-agent')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    workspace: WorkspaceOption = Path(),
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")
    ] = False,
) -> None:
    # --workspace may stand before the command as well as after it.
    given = {"workspace": workspace}
    name = context.invoked_subcommand or ""
    inner = getattr(getattr(context.command, "commands", {}).get(name), "commands", ())
    context.default_map = {name: {**given, **dict.fromkeys(inner, given)}}


def main() -> None:
    gc.set_threshold(200_000, 1, 4)  # a command makes many objects that last, and few cycles
    atexit.register(gc.freeze)  # so that the interpreter does not sweep them all as it ends
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # results may be in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="rpa")
    except RpaError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
