"""Long-lived workers, the limits that they keep to, and their schedules."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rpa_agent.cli.options import (
    EncodingOption,
    HeadedOption,
    JsonOption,
    LanesOption,
    SheetOption,
    UrlOption,
    UserOption,
    WorkspaceOption,
    local_time,
    open_fleet,
    say,
    say_json,
    say_table,
)
from rpa_agent.cli.run import BotArgument, Data
from rpa_agent.model.errors import InputError

app = typer.Typer()
schedule = typer.Typer(help="Submit a run at set times.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]


@app.command()
def worker(
    name: Annotated[
        str | None, typer.Option(help="Unique in the fleet.", show_default="the host's")
    ] = None,
    workers: LanesOption = 1,
    bot: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this bot. Repeatable.")
    ] = None,
    site: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Only this origin. Repeatable.")
    ] = None,
    headed: HeadedOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Take submitted runs until Ctrl-C or SIGTERM."""
    from rpa_agent.cli.progress import WorkerLog

    with open_fleet(workspace) as fleet:
        say(f"Taking runs from {fleet.ledger.name}.", aside=True)
        fleet.work(
            name,
            workers=workers,
            bots=bot or (),
            sites=site or (),
            headed=headed,
            watcher=WorkerLog(),
        )


@app.command()
def workers(as_json: JsonOption = False, workspace: WorkspaceOption = Path()) -> None:
    """List the workers."""
    with open_fleet(workspace) as fleet:
        found = fleet.workers()
    if as_json:
        return say_json(found)
    lines = [
        (
            *(
                w.name,
                w.state,
                w.host,
                f"{w.working}/{w.lanes}",
                str(w.queued),
                local_time(w.heartbeat),
            ),
            *(", ".join(w.bots) or "any", ", ".join(w.secrets), w.note),
        )
        for w in found
    ]
    header = ("worker", "state", "host", "lanes", "queued", "heartbeat", "bots", "secrets", "")
    return say_table(header, lines, "No workers. Start one with `rpa worker`.")


@app.command()
def limit(
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="The site. Without it, list the limits.")
    ] = None,
    per_minute: Annotated[
        float | None, typer.Option(metavar="N", help="Rows that may start in a minute.")
    ] = None,
    at_once: Annotated[int | None, typer.Option(metavar="N", help="Rows in flight.")] = None,
    lift: Annotated[bool, typer.Option("--lift", help="Remove the site's limits.")] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Limit the load on a site, across all workers."""
    given = {
        k: v for k, v in {"per_minute": per_minute, "at_once": at_once}.items() if v is not None
    }
    if bool(url) != (bool(given) or lift):
        raise InputError("Give a site's address, with --per-minute, --at-once or --lift.")
    with open_fleet(workspace) as fleet:
        if url and lift:
            fleet.lift_limits(url)
        if url and given:
            fleet.set_limit(url, per_minute=per_minute, at_once=at_once)
        found = fleet.limits()
    if as_json:
        return say_json(found)
    lines = [
        (
            s.site,
            f"{s.per_minute:g}" if s.per_minute else "",
            str(s.at_once or ""),
            local_time(s.next_start),
        )
        for s in found
    ]
    return say_table(("site", "a minute", "at once", "held until"), lines, "No limits.")


@schedule.command()
def add(
    name: Name,
    bot: BotArgument,
    cron: Annotated[str, typer.Option(metavar="WHEN", help='As in "0 9 * * mon-fri".')],
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="As in Europe/Paris, or UTC.")],
    data: Data = None,
    worker: Annotated[
        str | None, typer.Option(metavar="NAME", help="The worker that can read ROWS.")
    ] = None,
    url: UrlOption = None,
    user: UserOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Add a schedule. Each firing reads ROWS anew, and sends the rows that are not done."""
    with open_fleet(workspace) as fleet:
        new = fleet.schedules.add(
            name,
            bot,
            cron=cron,
            timezone=timezone,
            data=data,
            url=url,
            user=user,
            encoding=encoding,
            sheet=sheet,
            worker=worker,
        )
    if data is not None and not data.exists():
        say(f"{data} does not exist yet.", aside=True)
    return (
        say_json(new)
        if as_json
        else say(f'"{name}" fires next at {new.next:%Y-%m-%d %H:%M:%S %Z}, if a worker is up.')
    )


@schedule.command("list")
def list_(as_json: JsonOption = False, workspace: WorkspaceOption = Path()) -> None:
    """List the schedules."""
    with open_fleet(workspace) as fleet:
        found = fleet.schedules.all()
    if as_json:
        return say_json(found)
    lines = [
        (
            s.name,
            s.bot,
            s.cron,
            s.timezone,
            f"{s.next:%Y-%m-%d %H:%M}" if s.next else "paused",
            s.data or "",
        )
        for s in found
    ]
    return say_table(("schedule", "runs", "cron", "zone", "next", "rows"), lines, "No schedules.")


def _switch(verb: str, about: str) -> None:
    @schedule.command(verb, help=about)
    def switch(
        name: Name, as_json: JsonOption = False, workspace: WorkspaceOption = Path()
    ) -> None:
        with open_fleet(workspace) as fleet:
            getattr(fleet.schedules, verb)(name)
        return say_json({f"{verb}d": name}) if as_json else say(f'{verb.title()}d "{name}".')


_switch("pause", "Fire a schedule no more, until it is resumed.")
_switch("resume", "Let a paused schedule fire again.")
_switch("remove", "Remove a schedule.")
