"""`rpa record`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent import api
from rpa_agent.cli.options import HeadedOption, WorkspaceOption, say
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.recording.record import Recording

MOST_SHOWN = 6
SIGN_IN_NOW = "Sign in in the browser, then close its window."


def _patterns(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="PATTERN", help=f"{text} Repeatable; * is a wildcard."
    )
    return option


def record(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="Where to start: the app's home or sign-in page.")
    ],
    name: Annotated[str, typer.Option(metavar="SITE", help="What tasks will call the site.")],
    user: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Sign in as this user, with the secret <SITE>_PASSWORD."),
    ] = None,
    by_hand: Annotated[
        bool, typer.Option("--by-hand", help="Sign in yourself, once, in a visible browser.")
    ] = False,
    demonstrate: Annotated[
        Path | None,
        typer.Option(
            metavar="TASK.toml", help="Do a job once in a visible browser, and write its task here."
        ),
    ] = None,
    allow_read: Annotated[
        list[str] | None, _patterns("Requests that look like writes but only read.")
    ] = None,
    allow_writes: Annotated[
        bool,
        typer.Option(
            "--allow-writes", help="Also submit forms with sample values. For a staging copy."
        ),
    ] = False,
    include: Annotated[
        list[str] | None, _patterns("Follow only addresses that have this in them.")
    ] = None,
    exclude: Annotated[
        list[str] | None, _patterns("Leave out addresses that have this in them.")
    ] = None,
    max_screens: Annotated[int, typer.Option(min=1, help="Stop after this many pages.")] = 400,
    max_depth: Annotated[
        int, typer.Option(min=0, help="Follow at most this many links in a row.")
    ] = 8,
    max_seconds: Annotated[float, typer.Option(min=1, help="Stop after this long.")] = 900,
    tabs: Annotated[int, typer.Option(min=1, max=16, help="Pages to look at in parallel.")] = 3,
    extend: Annotated[
        bool, typer.Option("--extend", help="Add to the site's map, starting from URL.")
    ] = False,
    headed: HeadedOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Map a site's screens and elements. By default this changes nothing on the site."""
    from rpa_agent.cli.progress import crawl_progress

    if by_hand:
        say(SIGN_IN_NOW, aside=True)
    if demonstrate is not None:
        say(
            "Do the job once in the browser, then close its window. What you save is saved for real.",
            aside=True,
        )
        shown = api.demonstrate(
            url, name=name, task=demonstrate, user=user, by_hand=by_hand, workspace=workspace
        )
        say(f"Wrote {shown.path}, with {counted(len(shown.task.fields), 'field')}.")
        if shown.rows:
            say(f"Put your rows under the header in {shown.rows}.")
        say(
            f"Before training, edit it: {shown.problem}"
            if shown.problem
            else f"Check its [goal], then: rpa train {shown.path}"
        )
        return
    with crawl_progress() as progress:
        recording = api.record(
            url,
            name=name,
            user=user,
            by_hand=by_hand,
            allow_read=allow_read or (),
            allow_writes=allow_writes,
            include=include or (),
            exclude=exclude or (),
            max_screens=max_screens,
            max_depth=max_depth,
            max_seconds=max_seconds,
            tabs=tabs,
            extend=extend,
            headed=headed,
            workspace=workspace,
            progress=progress,
        )
    show_recording(recording)
    if recording.interrupted:
        raise typer.Exit(1)


def login(
    site: Annotated[
        str, typer.Argument(metavar="SITE", help="A site that was recorded with --by-hand.")
    ],
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Another address of the same app.")
    ] = None,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Renew a sign-in by hand, in a visible browser."""
    say(SIGN_IN_NOW, aside=True)
    api.login(site, url=url, workspace=workspace)
    say(f'The sign-in to "{site}" is kept.')


def _some(texts: list[str]) -> str:
    more = len(texts) - MOST_SHOWN
    return ", ".join(texts[:MOST_SHOWN]) + (f" and {more} more" if more > 0 else "")


def show_recording(recording: Recording) -> None:
    site = recording.site
    elements = [element for screen in site.screens for element in screen.elements]
    writes = sum(element.effect == "write" for element in elements)
    say(
        f'Recorded "{site.name}" in {recording.seconds:.0f} s: {counted(len(site.screens), "screen")}, '
        f"{counted(len(elements), 'element')}, {counted(writes, 'write')}."
    )
    for reason, addresses in recording.skipped.items():
        say(f"  Skipped what {reason}: {_some(addresses)}")
    if recording.blocked:
        say(f"  Blocked as pages loaded: {_some(recording.blocked)}")
        say("  If those only read, and pages look empty without them, name them with --allow-read.")
    if recording.signed_out:
        say(
            "  The site offers a sign-in, and this map is of what it shows without one. Add --user NAME."
        )
    say(f"Site map: {recording.path}")
