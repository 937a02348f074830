"""Review: the rows whose outcome a person must decide."""

from __future__ import annotations

from fastapi import APIRouter
from fastapi.responses import Response

from rpa_agent.console.paging import Page, PageNumber
from rpa_agent.console.visit import Posted, Visiting, text_of
from rpa_agent.fleet.steering import Decision

router = APIRouter()


@router.get("/review")
def review(visit: Visiting, page: PageNumber = 1) -> Response:
    fleet = visit.fleet
    found = Page.of(fleet.review, page, 10)
    return visit.page(
        "review.html",
        page=found,
        audits=[fleet.audit(row.run, row.line) for row in found.items],
        runs={run: fleet.run(run) for run in {row.run for row in found.items}},
    )


@router.post("/review/{run}/{line}/{decision}")
def settle(visit: Visiting, run: str, line: int, decision: Decision, form: Posted) -> Response:
    found = visit.fleet.run(run)
    typed = {name: text_of(form, f"value:{name}") for name in found.extracted}
    values = {name: text for name, text in typed.items() if text and decision == "done"}
    visit.fleet.settle(found.id, [line], decision, values=values)
    # The other decisions leave the row to be retried, which its run's page offers.
    return visit.go("review") if decision == "done" else visit.go("runs", found.id, status="failed")
