"""Bots: their plans, paths, learning curves and repairs."""

from __future__ import annotations

from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import Response

from rpa_agent.console.asking import Questions
from rpa_agent.console.honeycomb import Honeycomb
from rpa_agent.console.visit import Posted, Visiting, attachment
from rpa_agent.exporting import export_bot
from rpa_agent.healing.versions import history, roll_back
from rpa_agent.model.bot import Bot, Curve
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

router = APIRouter()


def stored_bots(workspace: Workspace) -> tuple[dict[str, Bot], list[str]]:
    """The bots that can be read, and what is wrong with each of the others."""
    bots, faults = {}, []
    for name in workspace.bots():
        try:
            bots[name] = Bot.named(workspace, name)
        except InputError as error:
            faults.append(str(error))
    return bots, faults


@router.get("/bots")
def bots(visit: Visiting) -> Response:
    found, faults = stored_bots(visit.workspace)
    tasks = {file.stem for file in visit.workspace.root.glob("tasks/*.toml")}
    drafts = sorted(tasks - set(visit.workspace.bots()))
    return visit.page("bots.html", bots=found, faults=faults, drafts=drafts)


@router.get("/bots/{name}")
def bot(visit: Visiting, name: str, rows: str = "") -> Response:
    found, curve = Bot.named(visit.workspace, name), Curve.file(visit.workspace, name)
    return visit.page(
        "bot.html",
        name=name,
        bot=found,
        rows=rows,
        path=_path(visit.workspace, found),
        curve=Curve.load(curve) if curve.exists() else None,
        versions=history(visit.workspace, name)[::-1],
        questions=Questions.of(found.url, found),
        runs=visit.fleet.runs(name=name, limit=5),
    )


@router.get("/bots/{name}/script")
def script(visit: Visiting, name: str) -> Response:
    return attachment(export_bot(Bot.named(visit.workspace, name)).source, f"{name}.py")


@router.post("/bots/{name}/check")
def check(visit: Visiting, name: str, form: Posted) -> Response:
    found = Bot.named(visit.workspace, name)
    job = visit.jobs.start(
        f"Checking {name}",
        ["check", name],
        subject=("bots", name),
        after_success=None,
        after_failure=visit.url("bots", name),
        secrets=Questions.of(found.url, found).answers(form),
    )
    return visit.go("jobs", job.number)


@router.post("/bots/{name}/versions/{number}")
def bring_back(visit: Visiting, name: str, number: int) -> Response:
    roll_back(visit.workspace, name, str(number))
    return visit.go("bots", name)


def _path(workspace: Workspace, bot: Bot) -> list[int]:
    """The spots of its steps. Empty if the map lacks one, as after an import or a new recording."""
    with suppress(InputError, KeyError):
        graph = Honeycomb.named(workspace, bot.task.site).graph
        places = (step.element.partition("/") for step in bot.steps)
        return [graph.index[screen, element] for screen, _, element in places]
    return []
