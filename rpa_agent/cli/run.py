"""`rpa run` and `rpa submit`."""

from __future__ import annotations

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rpa_agent import api
from rpa_agent.cli.options import (
    EncodingOption,
    HeadedOption,
    JsonOption,
    LanesOption,
    OutOption,
    SheetOption,
    UrlOption,
    UserOption,
    WorkspaceOption,
    open_fleet,
    say,
    say_json,
)
from rpa_agent.model.text import counted

if TYPE_CHECKING:
    from rpa_agent.fleet.front import Fleet
    from rpa_agent.fleet.results import Run

BotArgument = Annotated[
    str, typer.Argument(metavar="BOT", help="The bot's name (its task file's), or a process file.")
]
Data = Annotated[Path | None, typer.Option(metavar="ROWS", help="CSV, TSV, xlsx or JSON Lines.")]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Only the file's first N rows.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Fill the form, and stop before the first write.")
]
Again = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROW", help="Send a row again: by its key, or with no key its line. Repeatable."
    ),
]
EditsAreNew = Annotated[
    bool,
    typer.Option(
        "--edits-are-new", help="With no key: send rows that look like edits of sent ones."
    ),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Stop where the site has changed: no healing.")
]
Plain = Annotated[
    bool, typer.Option("--plain", help="Take every step for every row: no shortcuts.")
]


def _choices(context: typer.Context) -> Any:
    from rpa_agent.fleet.choices import Choices

    return {
        k: v for k, v in context.params.items() if k in Choices.__annotations__ and v is not None
    }


def run(
    context: typer.Context,
    bot: BotArgument,
    data: Data = None,
    out: OutOption = None,
    url: UrlOption = None,
    user: UserOption = None,
    workers: LanesOption = 1,
    limit: Limit = None,
    dry_run: DryRun = False,
    again: Again = None,
    edits_are_new: EditsAreNew = False,
    strict: Strict = False,
    plain: Plain = False,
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
            bot,
            data,
            out=out,
            workers=workers,
            headed=headed,
            workspace=workspace,
            watcher=watcher,
            **_choices(context),
        )
    print_results(result, to_stdout=out is None, as_json=as_json)


def submit(
    context: typer.Context,
    bot: BotArgument,
    data: Data = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and give the results.")] = False,
    out: OutOption = None,
    url: UrlOption = None,
    user: UserOption = None,
    limit: Limit = None,
    dry_run: DryRun = False,
    again: Again = None,
    edits_are_new: EditsAreNew = False,
    strict: Strict = False,
    plain: Plain = False,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """Leave a run for the long-lived workers, and print its id."""
    from rpa_agent.fleet.results import check_destination

    check_destination(out, data)
    with open_fleet(workspace) as fleet:
        submitted = fleet.run(fleet.submit(bot, data, **_choices(context)))
        if wait or out:
            say(f"Submitted run {submitted.id}.", aside=True)
            await_results(fleet, submitted.id, out, as_json=as_json)
        elif as_json:
            say_json(submitted)
        else:
            say(submitted.id)
            say(submitted.why or f"Follow it with `rpa runs {submitted.id}`.", aside=True)


def await_results(fleet: Fleet, run: str, out: Path | None, *, as_json: bool) -> None:
    from rpa_agent.cli.progress import RunProgress

    with RunProgress() as progress:
        progress.stands(fleet.wait(run, progress.stands))
    print_results(fleet.results(run, out), to_stdout=out is None, as_json=as_json)


def print_results(result: Run, *, to_stdout: bool, as_json: bool) -> None:
    """Ends the command, with status 1 if some row did not succeed."""
    if as_json:
        rows = [
            {
                **dict(zip(result.header, cells, strict=True)),
                "rpa_screenshot": row.outcome.screenshot,
            }
            for row, cells in zip(result.rows, result.lines(), strict=True)
        ]
        facts = {"run": result.id, "counts": result.counts, "stopped": result.stopped}
        say_json({**facts, "results": result.path, "rows": rows})
    elif to_stdout:
        from rpa_agent.running.results import escape_formula

        lines = [result.header, *result.lines()]
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            map(escape_formula, line) for line in lines
        )
    show_run(result, aside=as_json or to_stdout)
    raise typer.Exit(0 if result.ok else 1)


def show_run(result: Run, *, aside: bool = False) -> None:
    tally = ", ".join(f"{count:,} {status}" for status, count in result.counts.items())
    earlier = sum(row.earlier for row in result.rows)
    before = f" ({earlier:,} from earlier runs)" if earlier else ""
    say(f"{counted(len(result.rows), 'row')}: {tally or 'nothing to do'}{before}.", aside=aside)
    if result.stopped:
        say(f"Stopped early. {result.stopped}", aside=aside)
    say(f"Results: {result.path}", aside=aside)
    for folder in sorted(
        {Path(row.outcome.screenshot).parent for row in result.rows if row.outcome.screenshot}
    )[:5]:
        say(f"Screenshots: {folder}", aside=aside)
    if "needs_review" in result.counts:
        say("Look at the site, then decide those that need review: `rpa review`.", aside=aside)
