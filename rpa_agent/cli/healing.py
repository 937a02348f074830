"""Checking a bot for drift, and its versions."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent.cli.options import HeadedOption, JsonOption, WorkspaceOption, say

if TYPE_CHECKING:
    from rpa_agent.healing.versions import Version

app = typer.Typer()

BotArgument = Annotated[str, typer.Argument(metavar="BOT", help="The bot's name.")]
_FINDINGS = {
    "unchanged": "no drift",
    "repairable": "the site has changed, and a run can repair the bot",
    "broken": "the site has changed, and the bot cannot do its job",
}


@app.command()
def check(
    bot: BotArgument,
    url: Annotated[str | None, typer.Option(help="Another address of the same app.")] = None,
    user: Annotated[str | None, typer.Option(help="Sign in as someone else.")] = None,
    headed: HeadedOption = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Walk a bot read-only, and report drift. Exits with 1 if there is any."""
    from rpa_agent.healing import checking
    from rpa_agent.model.workspace import Workspace

    drift = checking.check(Workspace(workspace), bot, url=url, user=user, headed=headed)
    if as_json:
        print(drift.model_dump_json(indent=1))
    else:
        say(f"{bot} {drift.version}: {_FINDINGS[drift.status]}.")
        for line in (*drift.problems, *drift.changes):
            say(f"  {line}")
        if drift.checked < drift.steps:
            say(f"Steps {drift.checked + 1} to {drift.steps} follow a write, and were not checked.")
    raise typer.Exit(drift.status != "unchanged")


@app.command()
def versions(
    bot: BotArgument, as_json: JsonOption = False, workspace: WorkspaceOption = Path()
) -> None:
    """List a bot's versions, with what each one changed. The last is in use."""
    from rpa_agent.healing.versions import history
    from rpa_agent.model.workspace import Workspace

    found = history(Workspace(workspace), bot)
    if as_json:
        print(json.dumps([_as_json(version) for version in found], indent=1))
    else:
        for version in found:
            _show(version)


@app.command()
def rollback(
    bot: BotArgument,
    to: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Its number or digest in `rpa versions`.")
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Undo a bot's last repair, which is then not made again."""
    from rpa_agent.healing.versions import roll_back
    from rpa_agent.model.workspace import Workspace

    version = roll_back(Workspace(workspace), bot, to)
    if as_json:
        print(json.dumps(_as_json(version), indent=1))
    else:
        _show(version)


def _as_json(version: Version) -> dict[str, object]:
    return version.model_dump(mode="json", exclude={"bot", "detours"})


def _show(version: Version) -> None:
    made = f"{version.made.astimezone():%Y-%m-%d %H:%M}"
    say(f"{version.number}  {version.version}  {made}  {version.cause}")
    for change in version.changes:
        say(f"     {change}")
