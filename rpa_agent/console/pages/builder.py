"""Making a bot: choose a form, match its fields to columns, and train."""

from __future__ import annotations

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response

from rpa_agent.console.asking import Questions
from rpa_agent.console.honeycomb import Honeycomb
from rpa_agent.console.matching import Matching
from rpa_agent.console.pages.sites import recorded_sites
from rpa_agent.console.visit import Posted, Visit, Visiting, text_of
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import read_text, replacing
from rpa_agent.model.sitemap import Samples
from rpa_agent.model.task import MAX_TASK_BYTES, Task
from rpa_agent.model.workspace import Workspace, checked_name
from rpa_agent.planning.forms import form_named, mentioning
from rpa_agent.planning.meaning import plan_task
from rpa_agent.planning.starter import task_toml
from rpa_agent.running.rows import read_rows

router = APIRouter()


def task_file(workspace: Workspace, name: str) -> Path:
    """In `tasks/`, unless the bot has its task file in the workspace's own folder."""
    beside = workspace.root / f"{checked_name(name, 'bot')}.toml"
    is_own = beside.exists() and workspace.bot_file(name).exists()
    return beside if is_own else workspace.root / "tasks" / beside.name


@router.get("/tasks")
def choose_form(visit: Visiting, site: str = "", q: str = "") -> Response:
    sites, _ = recorded_sites(visit)
    site = site or next(iter(sites), "")
    comb = Honeycomb.named(visit.workspace, site) if site else None
    forms = mentioning(comb.graph, comb.forms, q) if comb else []
    return visit.page("forms.html", sites=sites, site=site, comb=comb, forms=forms, q=q)


def _matching(visit: Visit, site: str, number: int, rows: str) -> Matching:
    comb = Honeycomb.named(visit.workspace, site)
    form = form_named(comb.forms, str(number))
    table = read_rows(visit.uploads.named(rows), ()) if rows else None
    return Matching(comb.graph, form, comb.starter(visit.workspace, form), table)


@router.get("/tasks/{site}/{number:int}")
def match_fields(visit: Visiting, site: str, number: int, rows: str = "") -> Response:
    return visit.page(
        "match.html",
        site=site,
        matching=_matching(visit, site, number, rows),
        rows=rows,
        files=visit.uploads.offered(rows),
    )


@router.post("/tasks/{site}/{number:int}/rows")
def choose_rows(visit: Visiting, site: str, number: int, form: Posted) -> Response:
    with visit.uploads.posted(form) as file:
        if file is not None:
            read_rows(file, ())
    return visit.go("tasks", site, number, rows=visit.uploads.name_of(file))


@router.post("/tasks/{site}/{number:int}")
def create(visit: Visiting, site: str, number: int, form: Posted) -> Response:
    name, rows = text_of(form, "name"), text_of(form, "rows")
    file = task_file(visit.workspace, name)
    if file.exists() or visit.workspace.policy(name).exists():
        raise InputError(f'The name "{name}" is taken. Choose another.')
    return _save(visit, name, task_toml(_matching(visit, site, number, rows).task(form)), rows)


@router.get("/bots/{name}/task")
def edit(visit: Visiting, name: str, rows: str = "") -> Response:
    file, fault, rehearsal, documents = task_file(visit.workspace, name), "", None, False
    if file.exists():
        text = read_text(file, limit=MAX_TASK_BYTES)
        try:
            if _needs_rehearsal(visit.workspace, task := Task.load(file)):
                rehearsal = _questions(visit.workspace, task)
                spots = Honeycomb.named(visit.workspace, task.site).graph.spots
                documents = any(element.control == "file" for _, element in spots)
        except InputError as error:
            fault = visit.uploads.shortened(str(error))
    else:
        text = task_toml(Bot.named(visit.workspace, name).task)
    files = visit.uploads.offered(rows)
    return visit.page(
        "task.html",
        name=name,
        file=file.relative_to(visit.workspace.root),
        text=text,
        fault=fault,
        rehearsal=rehearsal,
        documents=documents,
        rows=rows,
        files=files,
    )


@router.post("/bots/{name}/task")
def save(visit: Visiting, name: str, form: Posted) -> Response:
    text = text_of(form, "text").replace("\r\n", "\n") + "\n"
    return _save(visit, name, text, text_of(form, "rows"))


@router.post("/bots/{name}/rehearse")
def rehearse(visit: Visiting, name: str, form: Posted) -> Response:
    task = Task.load(task_file(visit.workspace, name))
    with visit.uploads.posted(form) as file:
        if file is None:
            raise InputError("Choose the file whose first row is to be entered.")
        read_rows(file, task.columns)
    secrets = _questions(visit.workspace, task).answers(form)
    return _train(visit, name, visit.uploads.name_of(file), rehearse_with=secrets)


def _questions(workspace: Workspace, task: Task) -> Questions:
    site = Honeycomb.named(workspace, task.site).site
    return Questions.of(site.url, Bot.model_construct(task=task, sign_in=site.sign_in))


def _needs_rehearsal(workspace: Workspace, task: Task) -> bool:
    """Raises what training would, if not even a rehearsal could find the path."""
    graph, samples = (
        Honeycomb.named(workspace, task.site).graph,
        Samples.named(workspace, task.site),
    )
    return not plan_task(task, graph, samples, rehearsing=True).complete


def _save(visit: Visit, name: str, text: str, rows: str) -> Response:
    """Keep the task only if it can be trained, so that a slip does not replace one that works."""
    file = task_file(visit.workspace, name)
    with replacing(file) as draft:
        draft.write_text(text, "utf-8")
        try:
            rehearsal = _needs_rehearsal(visit.workspace, Task.load(draft))
        except InputError as error:
            raise InputError(str(error).replace(str(draft), file.name)) from None
    return visit.go("bots", name, "task", rows=rows) if rehearsal else _train(visit, name, rows)


def _train(
    visit: Visit, name: str, rows: str, rehearse_with: dict[str, str] | None = None
) -> Response:
    rehearsal = [] if rehearse_with is None else [f"--rehearse={rows}"]
    job = visit.jobs.start(
        f"{'Rehearsing' if rehearsal else 'Training'} {name}",
        [
            "train",
            str(task_file(visit.workspace, name).relative_to(visit.workspace.root)),
            *rehearsal,
        ],
        subject=("bots", name),
        after_success=visit.url("bots", name, rows=rows),
        after_failure=visit.url("bots", name, "task", rows=rows),
        secrets=rehearse_with or {},
    )
    return visit.go("jobs", job.number)
