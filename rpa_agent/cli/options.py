"""Options that several commands have, and how they print."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", metavar="DIR", help="The folder that holds sites/ and policies/."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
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
