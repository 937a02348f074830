"""Sites: their maps, screens and elements."""

from __future__ import annotations

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from rpa_agent.console.honeycomb import Honeycomb, kind_of, site_names
from rpa_agent.console.markup import render
from rpa_agent.console.visit import Posted, Visit, Visiting, text_of
from rpa_agent.model.address import checked_url
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.workspace import Workspace, checked_name
from rpa_agent.planning.forms import openers
from rpa_agent.recording.record import screenshots_of

MOST_FOUND = 60

router = APIRouter()


def recorded_sites(visit: Visit) -> tuple[dict[str, Honeycomb], list[str]]:
    """The sites that can be read, and what is wrong with each of the others."""
    sites, faults = {}, []
    for name in site_names(visit.workspace.root):
        try:
            sites[name] = Honeycomb.named(visit.workspace, name)
        except InputError as error:
            faults.append(str(error))
    return sites, faults


@router.get("/")
def home(visit: Visiting) -> Response:
    return visit.go("sites")


@router.get("/sites")
def sites(visit: Visiting, url: str = "", name: str = "", user: str = "") -> Response:
    found, faults = recorded_sites(visit)
    given = {"url": url, "name": name, "user": user}
    return visit.page("sites.html", sites=found, faults=faults, given=given)


@router.post("/sites")
def record(visit: Visiting, form: Posted) -> Response:
    url, name = checked_url(text_of(form, "url")), checked_name(text_of(form, "name"), "site")
    user, password = text_of(form, "user"), form.get("password")
    options = [f"--name={name}", *([f"--user={user}"] if user else [])]
    if known := recorded_sites(visit)[0].get(name):
        if known.site.url != url:
            raise InputError(f'Site "{name}" is the map of {known.site.url}. Choose another name.')
        if known.site.sign_in and not user:
            raise InputError(
                f'Site "{name}" has a sign-in. Give a user, or use `rpa record --by-hand`.'
            )
        options += [f"--allow-read={pattern}" for pattern in known.site.allow_read]
    job = visit.jobs.start(
        f"Recording {name}",
        ["record", url, *options],
        subject=("sites", name),
        after_success=None,
        after_failure=visit.url("sites", url=url, name=name, user=user),
        secrets={site_secret(name): password} if password and isinstance(password, str) else {},
    )
    return visit.go("jobs", job.number)


@router.get("/sites/{name}")
def site(visit: Visiting, name: str, q: str = "", screen: str = "", spot: int = -1) -> Response:
    comb = Honeycomb.named(visit.workspace, name)
    graph, screens = comb.graph, {screen.id: screen for screen in comb.site.screens}
    if spot >= len(graph.spots) or (screen and screen not in screens):
        raise HTTPException(404, "The map has no such screen or element. Was it recorded again?")
    shown = graph.spots[spot].screen if spot >= 0 else screens.get(screen)
    return visit.page(
        "site.html",
        name=name,
        comb=comb,
        screens=screens,
        q=q,
        found=comb.search(q) if q.strip() else None,
        most=MOST_FOUND,
        screen=shown,
        pictured=shown and screenshot_file(visit.workspace, name, shown.id).is_file(),
        spot=spot,
        behind=[opener.label for opener in openers(graph, spot)][::-1] if spot >= 0 else [],
        kind_of=kind_of,
    )


@router.get("/sites/{name}/map.json")
def drawing(visit: Visiting, name: str) -> Response:
    body = Honeycomb.named(visit.workspace, name).drawing_json
    return Response(body, media_type="application/json")


@router.get("/sites/{name}/map.svg")
def thumbnail(visit: Visiting, name: str) -> Response:
    picture = render("thumbnail.svg", **Honeycomb.named(visit.workspace, name).drawing)
    return Response(picture, media_type="image/svg+xml")


@router.get("/sites/{name}/screenshot")
def screenshot(visit: Visiting, name: str, screen: str) -> Response:
    if all(known.id != screen for known in Honeycomb.named(visit.workspace, name).site.screens):
        raise HTTPException(404, "The map has no such screen.")
    return visit.private_file(screenshot_file(visit.workspace, name, screen))


def screenshot_file(workspace: Workspace, site: str, screen_id: str) -> Path:
    return screenshots_of(workspace, site) / f"{screen_id}.jpg"
