"""`rpa console`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli.options import WorkspaceOption, say
from rpa_agent.model.workspace import Workspace

app = typer.Typer()


@app.command()
def console(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="Without it, a free one.")
    ] = 0,
    workspace: WorkspaceOption = Path(),
) -> None:
    """See and steer sites, bots and runs in a browser. Also serves the JSON API."""
    from rpa_agent.console.server import serve

    def ready(address: str) -> None:
        say("The console is at this address, until Ctrl-C. Whoever has it acts as you.", aside=True)
        say(address)
        sys.stdout.flush()

    # A secret that is not set is asked for on the page, never at this terminal.
    with Path(os.devnull).open() as sys.stdin:
        serve(Workspace(workspace.resolve()), port, ready)
