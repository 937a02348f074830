"""`rpa forms` and `rpa new-task`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rpa_agent.cli.options import JsonOption, WorkspaceOption, say
from rpa_agent.model.workspace import Workspace

if TYPE_CHECKING:
    from rpa_agent.model.graph import SiteGraph
    from rpa_agent.planning.forms import Form
    from rpa_agent.planning.labels import Labels

SiteArgument = Annotated[str, typer.Argument(metavar="SITE", help="A recorded site's name.")]


def _graph(workspace: Path, site: str) -> SiteGraph:
    from rpa_agent.model.graph import SiteGraph
    from rpa_agent.model.sitemap import SiteMap

    return SiteGraph(SiteMap.named(Workspace(workspace), site))


def forms(
    site: SiteArgument,
    word: Annotated[
        str, typer.Argument(metavar="[WORD]", help="Only the forms that mention this.")
    ] = "",
    as_json: JsonOption = False,
    workspace: WorkspaceOption = Path(),
) -> None:
    """List a site map's forms, with their labels and buttons."""
    from rpa_agent.model.sitemap import Samples
    from rpa_agent.planning.forms import forms_of, mentioning
    from rpa_agent.planning.labels import Labels

    graph = _graph(workspace, site)
    labels = Labels(graph, Samples())
    found = [_summary(graph, labels, form) for form in mentioning(graph, forms_of(graph), word)]
    if as_json:
        say(json.dumps(found))
        return
    for form in found:
        _show(form)
    if found:
        say(f"Start a task with `rpa new-task {site} NUMBER --out TASK.toml`.", aside=True)
    else:
        say(f'No form on site "{site}"' + (f' mentions "{word}".' if word else "."), aside=True)


def _summary(graph: SiteGraph, labels: Labels, form: Form) -> dict[str, Any]:
    from rpa_agent.planning.forms import label_of

    route, fields, buttons = (
        [graph.spots[spot].element for spot in spots]
        for spots in (form.route, form.fields, form.buttons)
    )
    return {
        "number": form.number,
        "name": form.name,
        "screen": form.screen.name,
        "address": form.screen.address,
        "route": [f"(a record) {e.label}" if e.record and e.name else e.label for e in route],
        "fields": [
            {
                "label": label_of(graph, labels, spot) or e.label,
                "kind": e.control,
                "required": e.required,
            }
            for spot, e in zip(form.fields, fields, strict=True)
        ],
        "buttons": [{"name": e.label, "write": e.effect == "write"} for e in buttons],
        "also_on": form.also_on,
    }


def _show(form: dict[str, Any]) -> None:
    say(f"{form['number']}. {form['name']}   {form['address']}")
    say(f"   Reached by: {' > '.join(form['route']) or 'opening the site'}")
    if form["also_on"]:
        more = f" and {len(form['also_on']) - 3} more" if len(form["also_on"]) > 3 else ""
        say(f"   Also on: {', '.join(form['also_on'][:3])}{more}")
    width = min(max(len(field["label"]) for field in form["fields"]), 48)
    for field in form["fields"]:
        say(f"     {field['label']:<{width}}  {field['kind']}{', required' * field['required']}")
    buttons = (f"{button['name']}{' [write]' * button['write']}" for button in form["buttons"])
    say(f"   Buttons: {', '.join(dict.fromkeys(buttons))}\n")


def new_task(
    site: SiteArgument,
    form: Annotated[
        str, typer.Argument(metavar="FORM", help="Its number in `rpa forms`, or part of its name.")
    ],
    out: Annotated[Path, typer.Option(metavar="TASK.toml", help="The task file to write.")],
    workspace: WorkspaceOption = Path(),
) -> None:
    """Write a starter task for a form, and the header of its rows."""
    from rpa_agent.model.sitemap import Samples
    from rpa_agent.planning.forms import form_named, forms_of
    from rpa_agent.planning.starter import starter_for

    graph = _graph(workspace, site)
    chosen = form_named(forms_of(graph), form)
    starter = starter_for(graph, Samples.named(Workspace(workspace), site), chosen)
    rows = starter.write(out)
    say(f"Task for {chosen.name}: {out}" + (f"\nRows: {rows}" if rows else ""))
    if starter.problem:
        say(f"As it stands, it does not train: {starter.problem}", aside=True)
    say(f"Fill in its goal's text, then run `rpa train {out}`.", aside=True)
