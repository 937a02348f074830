"""`rpa record --demonstrate`: from a job done once to a larger map and a task file."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rpa_agent.browser.keeping import KeptSignIn
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.person import Person, until_closed, watch
from rpa_agent.browser.session import Session
from rpa_agent.browser.signin import Account
from rpa_agent.model import template
from rpa_agent.model.address import checked_url, origin
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import BLANK, Samples, SignIn, SiteMap
from rpa_agent.model.task import Entry, Goal, Task
from rpa_agent.model.text import slug
from rpa_agent.model.workspace import Workspace, checked_name
from rpa_agent.planning.meaning import plan_task
from rpa_agent.planning.starter import task_toml
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.build import build
from rpa_agent.recording.demonstration import Job, Replay, Used
from rpa_agent.recording.merge import merge, merge_samples

_SHORTEST_GOAL = 5


@dataclass(frozen=True)
class Demonstration:
    task: Task
    path: Path
    rows: Path | None
    """A CSV file with the task's columns and no rows."""
    clicks: int
    problem: str
    """Why the task cannot be trained as it was written, if it cannot."""


async def learn_from_person(
    workspace: Workspace,
    url: str,
    name: str,
    task_file: Path,
    *,
    sign_in: SignIn | None,
    secrets: dict[str, str] | None = None,
    person: Person = until_closed,
    headed: bool = True,
) -> Demonstration:
    url, rows = checked_url(url), task_file.with_suffix(".csv")
    checked_name(task_file.stem, "bot")
    if task_file.suffix != ".toml" or task_file.exists():
        raise InputError(f"{task_file}: give the name of a .toml file that does not exist yet.")
    site = SiteMap.named(workspace, name) if workspace.map_file(name).exists() else None
    if site is not None and origin(site.url) != origin(url):
        raise InputError(f'Site "{name}" is on {origin(site.url)}, and a map has one origin.')
    samples = Samples.named(workspace, name) if site else Samples()
    url, sign_in = (site.url, sign_in or site.sign_in) if site else (url, sign_in)
    try:
        async with launcher(Settings.from_environment(), headed=headed) as browsers:
            with KeptSignIn(workspace, url, sign_in) as kept:
                async with Session(
                    browsers, url, site.allow_read if site else (), kept.load()
                ) as session:
                    if sign_in is not None:
                        await Account(name, sign_in, Secrets(origin(url), secrets)).enter(session)
                    acts = await watch(session, person)
    except Stuck as error:
        raise InputError(f"Cannot record {url}: {error}") from None
    if not any(act.used and origin(act.survey.url) == origin(url) for act in acts):
        raise InputError(
            "The window was closed before anything was clicked, so nothing was recorded."
        )
    atlas = Atlas(Addresses(samples.prefixes), url, sign_in.user if sign_in else "")
    job = Replay(atlas).job(acts, url)
    built = build(atlas)
    if site is None:
        site = SiteMap(
            name=name, url=url, entry=built.screen_of[atlas.visits[0]], screens=built.screens
        )
        ids, samples = {}, built.samples
    else:
        merge_samples(samples, built.samples, ids := merge(site, built.screens))
    site.sign_in = sign_in
    samples.save(Samples.file(workspace, name))
    site.save(workspace.map_file(name))
    graph = SiteGraph(site)

    def spot_of(used: Used) -> int | None:
        screen, element = built.screen_of[used[0]], built.element_of.get(used[1], "")
        return graph.index.get((ids.get(screen, screen), ids.get((screen, element), element)))

    writer = _TaskWriter(
        job,
        graph,
        atlas.addresses,
        {used[1]: spot_of(used) for used in [*job.clicks, *(f[0] for f in job.fields)]},
    )
    task, problem = writer.task(name, samples)
    with replacing(task_file) as draft:
        draft.write_text(task_toml(task), "utf-8")
    fresh = bool(task.columns) and not rows.exists()
    if fresh:
        with rows.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file).writerow(task.columns)
    return Demonstration(task, task_file, rows if fresh else None, len(job.clicks), problem)


class _TaskWriter:
    def __init__(
        self, job: Job, graph: SiteGraph, addresses: Addresses, spots: dict[object, int | None]
    ) -> None:
        self._job, self._graph, self._addresses, self._spots = job, graph, addresses, spots
        self._columns: dict[str, str] = {}
        """What was typed into each column."""

    def _column(self, label: str, value: str) -> str:
        base = slug(label, "_") or "value"
        name = next(
            n for n in (base, *(f"{base}_{k}" for k in range(2, 1000))) if n not in self._columns
        )
        self._columns[name] = value
        return f"{{{name}}}"

    def _fields(self) -> dict[str, Entry]:
        fields, secrets = {}, dict[str, str]()
        grouped = {
            s.node.html_name for (_, s), _ in self._job.fields if s.node.control == "checkboxes"
        }
        for (_, sighting), values in self._job.fields:
            spot = self._spots[sighting]
            if spot is None or (
                sighting.node.control == "checkbox" and sighting.node.html_name in grouped
            ):
                continue
            element = self._graph.spots[spot].element
            label = " > ".join([*element.sections[-1:] * element.twin, element.name])
            if element.control == "password":
                name = secrets.setdefault(
                    values[0],
                    slug(label, "_").upper().encode("ascii", "ignore").decode() or "PASSWORD",
                )
                fields[label] = Entry(value=f"{{secret:{name}}}")
            elif len(values) > 1:
                adds = [
                    s.node.name
                    for _, s in self._job.clicks
                    if s.node.name.lower().startswith(("add", "+"))
                ]
                fields[label] = Entry(
                    each=(self._column(label, ""),), more=next(reversed(adds), None)
                )
            elif element.control in ("multiselect", "twolist", "checkboxes"):
                fields[label] = Entry(add=(self._column(label, values[0]),))
            else:
                fields[label] = Entry(value=self._column(label, values[0]))
        return fields

    def _goal(self) -> Goal:
        """The longest stretch of the site's own message that does not depend on the row."""
        last = self._job.clicks[-1][1]
        press = None if last.node.control or last.effect != "write" else last.node.name or None
        records = (text for visit, _ in self._job.clicks for text in visit.route.texts)
        varying = sorted({*filter(None, self._columns.values()), *records}, key=len, reverse=True)
        cut = re.compile(
            "|".join([*(rf"(?<!\w){re.escape(text)}(?!\w)" for text in varying), r"\S*\d\S*"])
        )
        stretches = [
            part.strip(" .,:!“”\"'") for notice in self._job.notices for part in cut.split(notice)
        ]
        if len(text := max(stretches, key=len, default="")) >= _SHORTEST_GOAL:
            return Goal(press=press, text=template.escape(text))
        landing = last.lands.survey if last.lands else None
        for column, value in self._columns.items():
            if landing and len(value) > 2 and value in landing.heading:
                return Goal(press=press, text=f"{{{column}}}")
        address = max(self._addresses.path(landing.url).split(BLANK), key=len) if landing else ""
        return Goal(press=press, url=template.escape(address) if address.strip("/") else None)

    def _vias(self) -> Iterator[tuple[str, ...]]:
        """The records that the job was done on, then those with more and more of its last links."""
        clicks = self._job.clicks
        last_visit, last = clicks[-1]
        inside = frozenset().union(
            *(self._addresses.ids(v.url) for v, s in clicks if s.effect == "write" or s is last)
        )
        names: list[tuple[str, bool]] = []
        entered: set[frozenset[str]] = set()
        for visit, sighting in reversed(clicks):
            if (spot := self._spots[sighting]) is None:
                continue
            element, ids = self._graph.spots[spot].element, self._addresses.ids(sighting.url)
            stayed = (
                (ids and ids <= inside and ids not in entered)
                or sighting is last
                or (visit is last_visit and not ids)
            )
            if element.record and stayed:
                entered.add(ids)
                names += [(template.escape(element.name), True)] * bool(element.name)
                names.append((self._column("record", ""), True))
            elif (
                element.name
                and BLANK not in element.name
                and not element.record
                and element.effect != "write"
            ):
                needed = (element.enters_record and bool(stayed)) or sighting is last
                names.append((template.escape(element.name), needed))
        for extra in range(len(names) + 1):
            yield tuple(
                reversed([name for n, (name, needed) in enumerate(names) if needed or n < extra])
            )

    def task(self, site: str, samples: Samples) -> tuple[Task, str]:
        fields = self._fields()
        goal, end = self._goal(), self._spots[self._job.clicks[-1][1]]
        tasks = [Task(site=site, via=via, fields=fields, goal=goal) for via in self._vias()]
        problem = "it fits another form better than the one that was shown. Add to via."
        for task in tasks:
            try:
                found = self._graph.spots[plan_task(task, self._graph, samples).goal]
            except InputError as error:
                problem = str(error) if task is tasks[0] else problem
                continue
            shown = found if end is None or goal.press is None else self._graph.spots[end]
            if (found.screen.id, found.element.name) == (shown.screen.id, shown.element.name):
                return task, "" if goal.text or goal.url else "its [goal] needs text or url."
        return tasks[0], problem
