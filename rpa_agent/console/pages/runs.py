"""Runs: starting one, watching it, its rows and its results."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from rpa_agent.console.asking import Questions
from rpa_agent.console.markup import file_name
from rpa_agent.console.paging import Page, PageNumber
from rpa_agent.console.report import report_of
from rpa_agent.console.visit import Posted, Visit, Visiting, attachment, number_of, text_of
from rpa_agent.fleet.choices import Choices
from rpa_agent.fleet.history import RunSummary
from rpa_agent.fleet.submitting import signing_in_as
from rpa_agent.model.address import checked_url
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.process import file_fields

_CARRIED = ("url", "user", "sheet", "encoding")
"""What a real run has in common with the dry run that leads to it, besides its rows."""

router = APIRouter()


@router.get("/runs")
def runs(visit: Visiting, bot: str = "", page: PageNumber = 1) -> Response:
    visit.fleet.notice_deaths()
    found = Page.of(visit.fleet.runs, page, 25, name=bot or None)
    return visit.page("runs.html", page=found, bot=bot, bots=visit.workspace.bots())


@router.get("/bots/{name}/run")
def new_run(visit: Visiting, name: str, rows: str = "") -> Response:
    bot = Bot.named(visit.workspace, name)
    return visit.page(
        "start.html",
        name=name,
        bot=bot,
        rows=rows,
        given={option: visit.query.get(option, "") for option in _CARRIED},
        files=visit.uploads.offered(rows),
        documents=bool(file_fields(bot)),
        questions=Questions.of(bot.url, bot),
        section="runs",
    )


@router.post("/bots/{name}/run")
def start(visit: Visiting, name: str, form: Posted) -> Response:
    bot, given = Bot.named(visit.workspace, name), {key: text_of(form, key) for key in _CARRIED}
    choices = Choices(
        url=given["url"] or None,
        user=given["user"] or None,
        sheet=given["sheet"] or None,
        encoding=given["encoding"] or None,
        limit=number_of(form, "limit"),
        dry_run="dry_run" in form,
        strict="strict" in form,
        edits_are_new="edits_are_new" in form,
    )
    with visit.uploads.posted(form) as file:
        if file is None and bot.task.columns and not visit.workspace.recorded_row(name).exists():
            raise InputError("Upload a file of rows, or choose one.")
        if file is not None and visit.uploads.holds(file):
            choices["files"] = file.parent
        if text_of(form, "where") == "fleet":
            run = visit.fleet.submit(name, file, **choices)
        else:
            url = checked_url(given["url"] or bot.url)
            choices["secrets"] = Questions.of(url, signing_in_as(bot, given["user"])).answers(form)
            run = visit.fleet.start(name, file, workers=number_of(form, "workers") or 1, **choices)
        if choices["dry_run"]:
            return visit.go("runs", run, rows=visit.uploads.name_of(file), **given)
        if file is not None:
            visit.uploads.discard(file)
    return visit.go("runs", run)


def _questions(visit: Visit, run: RunSummary) -> Questions:
    """For a retry. The long-lived workers have their own secrets."""
    known = [] if run.shared else [name for name in run.bots if name in visit.workspace.bots()]
    return Questions.of(run.site, *(Bot.named(visit.workspace, name) for name in known))


@router.get("/runs/{run}")
def run(visit: Visiting, run: str, status: str = "", q: str = "", page: PageNumber = 1) -> Response:
    visit.fleet.notice_deaths()
    found = visit.fleet.run(run)
    retriable = found.ended and found.counts.get("failed")
    return visit.page(
        "run.html",
        run=found,
        page=Page.of(visit.fleet.rows, page, 50, run=found.id, status=status or None, search=q),
        shown=status,
        q=q,
        carried={key: visit.query[key] for key in ("rows", *_CARRIED) if key in visit.query},
        questions=_questions(visit, found) if retriable else None,
        has_bot=found.name in visit.workspace.bots(),
    )


@router.post("/runs/{run}/cancel")
def cancel(visit: Visiting, run: str) -> Response:
    return visit.go("runs", visit.fleet.cancel(run).id)


@router.post("/runs/{run}/retry")
def retry(visit: Visiting, run: str, form: Posted) -> Response:
    secrets = _questions(visit, visit.fleet.run(run)).answers(form)
    return visit.go("runs", visit.fleet.retry(run, secrets=secrets).id)


@router.get("/runs/{run}/results.{kind}")
def results(visit: Visiting, run: str, kind: Literal["csv", "xlsx", "jsonl"]) -> Response:
    found = visit.fleet.run(run)
    file = visit.workspace.private / "runs" / found.id / f"results.{kind}"
    written = visit.fleet.results(found.id, file).path
    return visit.private_file(written, download=f"{found.name}-{found.id}{written.suffix}")


@router.get("/runs/{run}/report.html")
def report(visit: Visiting, run: str) -> Response:
    found = visit.fleet.run(run)
    return attachment(report_of(visit.fleet, found.id), f"{found.name}-{found.id}.html")


@router.get("/runs/{run}/rows/{line}")
def row(visit: Visiting, run: str, line: int) -> Response:
    return visit.page("row.html", run=visit.fleet.run(run), audit=visit.fleet.audit(run, line))


@router.get("/runs/{run}/rows/{line}/screenshot")
def screenshot(visit: Visiting, run: str, line: int) -> Response:
    if (picture := visit.fleet.screenshot(run, line)) is None:
        raise HTTPException(404, "This row has no screenshot.")
    return Response(picture, media_type="image/png")


@router.get("/runs/{run}/rows/{line}/file")
def extracted_file(visit: Visiting, run: str, line: int, name: str) -> Response:
    if (body := visit.fleet.extracted_file(run, line, name)) is None:
        raise HTTPException(
            404,
            "The workspace lacks that file. With --out, files go beside the results.",
        )
    return attachment(body, file_name(visit.fleet.audit(run, line).row.extracted[name]))
