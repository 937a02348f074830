"""`rpa run`."""

from __future__ import annotations

import csv
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rpa_agent import api
from rpa_agent.cli.options import (
    EncodingOption,
    HeadedOption,
    JsonOption,
    SheetOption,
    WorkspaceOption,
    say,
)
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.running.report import Run


def run(
    bot: Annotated[
        str, typer.Argument(metavar="BOT", help="The bot's name: its task file's, without .toml.")
    ],
    data: Annotated[
        Path | None, typer.Option(metavar="ROWS", help="CSV, TSV, xlsx or JSON Lines.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="RESULTS.csv", help="Where the results go. Without it, to stdout."),
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Another address of the same app.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Sign in as another user.")
    ] = None,
    workers: Annotated[
        int, typer.Option(metavar="N", help="Rows in flight, each with its own sign-in.")
    ] = 1,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Only the file's first N rows.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Fill the form, and stop before the first write.")
    ] = False,
    again: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROW", help="Send a row again: by its key, or with no key its line. Repeatable."
        ),
    ] = None,
    edits_are_new: Annotated[
        bool,
        typer.Option(
            "--edits-are-new", help="With no key: send rows that look like edits of sent ones."
        ),
    ] = False,
    headed: HeadedOption = False,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Run a bot once for each row. Running the same file again resumes it."""
    from rpa_agent.cli.progress import RunProgress

    with RunProgress() as watcher:
        result = api.run(
            bot.removesuffix(".toml"),
            data,
            out=out,
            url=url,
            user=user,
            workers=workers,
            limit=limit,
            headed=headed,
            dry_run=dry_run,
            again=again or (),
            edits_are_new=edits_are_new,
            encoding=encoding,
            sheet=sheet,
            workspace=workspace,
            watcher=watcher,
        )
    if as_json:
        rows = [
            {
                **dict(zip(result.header, cells, strict=True)),
                "rpa_screenshot": row.outcome.screenshot,
            }
            for row, cells in zip(result.rows, result.lines(), strict=True)
        ]
        say(
            json.dumps(
                {
                    "counts": result.counts,
                    "stopped": result.stopped,
                    "results": str(result.path),
                    "rows": rows,
                }
            )
        )
    elif out is None:
        from rpa_agent.running.results import escape_formula

        lines = [result.header, *result.lines()]
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            map(escape_formula, line) for line in lines
        )
    show_run(result, aside=as_json or out is None)
    if not result.ok:
        raise typer.Exit(1)


def show_run(result: Run, *, aside: bool = False) -> None:
    tally = ", ".join(f"{count:,} {status}" for status, count in result.counts.items())
    earlier = sum(row.earlier for row in result.rows)
    before = f" ({earlier:,} from earlier runs)" if earlier else ""
    say(
        f"{counted(len(result.rows), 'row')}: {tally or 'nothing to do'}{before}.",
        aside=aside,
    )
    if result.stopped:
        say(f"Stopped early. {result.stopped}", aside=aside)
    say(f"Results: {result.path}", aside=aside)
    for folder in sorted(
        {Path(row.outcome.screenshot).parent for row in result.rows if row.outcome.screenshot}
    ):
        say(f"Screenshots: {folder}", aside=aside)
