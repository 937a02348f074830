"""`rpa console` and `rpa report`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli.options import WorkspaceOption, open_fleet, say
from rpa_agent.model.errors import InputError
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


@app.command()
def report(
    run: Annotated[
        str, typer.Argument(metavar="RUN", help='Its id, the end of its id, or "last".')
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where the report goes.")],
    workspace: WorkspaceOption = Path(),
) -> None:
    """Write a run's report, screenshots included, as one HTML file."""
    from rpa_agent.console.report import report_of
    from rpa_agent.model.files import replacing

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out}: a report's name ends in .html.")
    with open_fleet(workspace) as fleet:
        page = report_of(fleet, run)
    try:
        with replacing(out) as draft:
            draft.write_text(page, "utf-8")
    except OSError as error:
        raise InputError(f"--out {out}: cannot be written ({error.strerror}).") from None
    say(f"Report: {out}")
