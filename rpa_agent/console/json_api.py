"""The JSON API: submit rows, and read what became of them."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from rpa_agent.api import RowStatus
from rpa_agent.console.pages import runs as run_pages
from rpa_agent.console.pages.bots import stored_bots
from rpa_agent.console.visit import Visiting
from rpa_agent.fleet.choices import Choices
from rpa_agent.fleet.history import Audit, RowSummary, RunSummary
from rpa_agent.fleet.plan import secrets_of
from rpa_agent.fleet.steering import Decision
from rpa_agent.ledger.database import LedgerDown
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError

MOST_ROWS = 100_000

Offset = Annotated[int, Query(ge=0, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Problem(Body):
    detail: str
    """What happened, where, and what to do next."""


class BotSummary(Body):
    name: str
    site: str
    url: str
    columns: list[str]
    """What each row must have."""
    key: str | None
    secrets: list[str]
    """The names of the secrets that a run needs."""
    extracts: list[str]
    writes: bool


class Retry(Body):
    workers: int = 1
    """Rows in flight, for a run on this machine."""
    secrets: dict[str, str] = {}
    """By name, for a run on this machine. They are used for it alone, and never stored."""


class NewRun(Retry):
    bot: str
    rows: list[dict[str, str | bool | int | float | None]] = Field(
        min_length=1, max_length=MOST_ROWS
    )
    """Values by column. A row's `line` is its place here, from 1."""
    fleet: bool = False
    """Leave the run for the long-lived workers, in place of running it on this machine."""
    dry_run: bool = False
    """Fill the form, and stop before the first write."""
    url: str | None = None
    """Another address of the same app."""
    user: str | None = None
    strict: bool = False
    """Repair nothing."""
    edits_are_new: bool = False
    """For a bot with no key: send rows that look like edits of sent ones."""


class Settlement(Body):
    decision: Decision
    """`done`: it was saved. `again`: send it anew. `continue`: go on from its unsaved step."""
    values: dict[str, str] = {}
    """With `done`: what the bot would have extracted."""


def _known_run(visit: Visiting, run: str) -> RunSummary:
    visit.fleet.notice_deaths()
    try:
        return visit.fleet.run(run)
    except LedgerDown:
        raise
    except InputError as error:
        raise HTTPException(404, str(error)) from None


KnownRun = Annotated[RunSummary, Depends(_known_run)]

router = APIRouter(
    prefix="/api",
    # The guard has checked the token already. This only says so in the description.
    dependencies=[Depends(HTTPBearer(auto_error=False, scheme_name="token"))],
    responses={"4XX": {"model": Problem, "description": "A bad call or bad input"}},
    generate_unique_id_function=lambda route: route.name,
)


@router.get("/bots")
def list_bots(visit: Visiting) -> list[BotSummary]:
    return [
        BotSummary(
            name=name,
            site=bot.task.site,
            url=bot.url,
            columns=bot.task.columns,
            key=bot.task.key,
            secrets=secrets_of(bot),
            extracts=list(bot.task.extract),
            writes=bot.writes,
        )
        for name, bot in stored_bots(visit.workspace)[0].items()
    ]


@router.post("/runs", status_code=202)
def start_run(visit: Visiting, new: NewRun) -> RunSummary:
    """Check the rows and start. A row that the ledger has as sent is not sent again."""
    Bot.named(visit.workspace, new.bot)  # so that the name is no path to a process file
    choices = Choices(
        url=new.url,
        user=new.user,
        dry_run=new.dry_run,
        strict=new.strict,
        edits_are_new=new.edits_are_new,
        secrets=new.secrets,
        files=visit.workspace.root / "documents",
    )
    if not new.fleet:
        return visit.fleet.run(visit.fleet.start(new.bot, new.rows, workers=new.workers, **choices))
    if new.secrets:
        raise InputError("The long-lived workers use their own secrets. Leave them out.")
    return visit.fleet.run(visit.fleet.submit(new.bot, new.rows, **choices))


@router.get("/runs")
def list_runs(
    visit: Visiting, bot: str | None = None, offset: Offset = 0, limit: Limit = 50
) -> list[RunSummary]:
    """Newest first."""
    visit.fleet.notice_deaths()
    return visit.fleet.runs(name=bot, offset=offset, limit=limit)


@router.get("/runs/{run}")
def get_run(found: KnownRun) -> RunSummary:
    """The run is over once `ended` is set."""
    return found


@router.get("/runs/{run}/rows")
def list_rows(
    visit: Visiting,
    found: KnownRun,
    status: RowStatus | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> list[RowSummary]:
    """In the order in which they were given."""
    return visit.fleet.rows(found.id, status=status, offset=offset, limit=limit)


@router.get("/runs/{run}/rows/{line}")
def get_row(visit: Visiting, found: KnownRun, line: int) -> Audit:
    """With each try and its steps."""
    return visit.fleet.audit(found.id, line)


@router.post("/runs/{run}/rows/{line}/settle")
def settle_row(visit: Visiting, found: KnownRun, line: int, settlement: Settlement) -> Audit:
    """For a row that needs review. `again` and `continue` make it `failed`, to be retried."""
    visit.fleet.settle(found.id, [line], settlement.decision, values=settlement.values)
    return visit.fleet.audit(found.id, line)


@router.post("/runs/{run}/cancel")
def cancel_run(visit: Visiting, found: KnownRun) -> RunSummary:
    """The rows in flight finish, and the rest are `failed`."""
    return visit.fleet.cancel(found.id)


@router.post("/runs/{run}/retry", status_code=202)
def retry_run(visit: Visiting, found: KnownRun, retry: Retry | None = None) -> RunSummary:
    """Try the `failed` rows again."""
    retry = retry or Retry()
    return visit.fleet.retry(found.id, workers=retry.workers, secrets=retry.secrets)


@router.get("/review")
def list_review(visit: Visiting, offset: Offset = 0, limit: Limit = 100) -> list[RowSummary]:
    """The rows of all runs that wait for a person."""
    return visit.fleet.review(offset=offset, limit=limit)


for _path, _name, _page in (
    ("results.{kind}", "get_results", run_pages.results),
    ("report.html", "get_report", run_pages.report),
    ("rows/{line}/screenshot", "get_screenshot", run_pages.screenshot),
    ("rows/{line}/file", "get_extracted_file", run_pages.extracted_file),
):
    router.get(
        f"/runs/{{run}}/{_path}",
        name=_name,
        response_class=Response,
        response_description="The file",
        dependencies=[Depends(_known_run)],
    )(_page)
