"""`rpa export`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli.options import WorkspaceOption, say
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

app = typer.Typer()


@app.command()
def export(
    bot: Annotated[str, typer.Argument(metavar="BOT")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.py", help="Where to write it, instead of stdout.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE.py if it exists.")] = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Write a bot as a Playwright script that runs without rpa-agent."""
    from rpa_agent.exporting import export_bot
    from rpa_agent.model.bot import Bot
    from rpa_agent.model.files import replacing

    script = export_bot(Bot.named(Workspace(workspace), bot))
    if out is None:
        print(script.source, end="")
    elif out.exists() and not force:
        raise InputError(f"{out} exists, and may hold your edits. Add --force to replace it.")
    else:
        try:
            with replacing(out) as draft:
                draft.write_text(script.source, "utf-8")
        except OSError as error:
            raise InputError(f"{out}: cannot be written ({error.strerror}).") from None
        say(f"Script: {out}")
    if script.secrets:
        variables = ", ".join(f"RPA_SECRET_{name}" for name in script.secrets)
        say(f"It holds no secret. Before a run, set {variables}.", aside=True)
    if script.gaps:
        say(
            "\n  ".join(["It will not start until you write these steps:", *script.gaps]),
            aside=True,
        )
        raise typer.Exit(1)
