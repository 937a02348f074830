"""Options that several commands have, and how they print."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent.model.errors import InputError

if TYPE_CHECKING:
    from rpa_agent.fleet.front import Fleet

WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", metavar="DIR", help="The folder that holds sites/ and policies/."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OutOption = Annotated[
    Path | None,
    typer.Option(metavar="RESULTS.csv", help="Where the results go. Without it, to stdout."),
]
UrlOption = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="Another address of the same app.")
]
UserOption = Annotated[str | None, typer.Option(metavar="NAME", help="Sign in as another user.")]
LanesOption = Annotated[
    int, typer.Option("--workers", metavar="N", help="Rows in flight, each with its own sign-in.")
]
HeadedOption = Annotated[bool, typer.Option("--headed", help="Show the browser.")]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The rows file's encoding, if it is not Unicode.")
]
SheetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")
]


def say(text: str = "", *, aside: bool = False) -> None:
    """Print to stdout, or as an aside to stderr. A site's text cannot steer the terminal."""
    print(
        re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text),
        file=sys.stderr if aside else sys.stdout,
    )


def say_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    say(json.dumps(to_jsonable_python(value)))


def say_table(header: Sequence[str], lines: Sequence[Sequence[str]], if_empty: str) -> None:
    if not lines:
        say(if_empty)
        return
    table = [
        [" ".join(cell.split()) for cell in line] for line in ([h.upper() for h in header], *lines)
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        say("  ".join(map(str.ljust, line, widths)).rstrip())


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}" if moment else ""


def open_fleet(workspace: Path) -> Fleet:
    """Looking for runs in a mistyped folder must not start an empty ledger there."""
    from rpa_agent.fleet.front import Fleet

    if not (workspace.is_dir() or os.environ.get("RPA_DATABASE")):
        raise InputError(f"--workspace {workspace}: there is no such folder.")
    return Fleet(workspace)
