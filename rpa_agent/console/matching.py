"""A form's starter task beside a file's columns, and the task that a person makes of the two."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count, takewhile

from pydantic import ValidationError
from starlette.datastructures import FormData

from rpa_agent.console.visit import text_of
from rpa_agent.model import template
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import explain
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.table import Table
from rpa_agent.model.task import Task
from rpa_agent.model.text import closest, slug
from rpa_agent.planning.forms import Form, plain_name
from rpa_agent.planning.starter import Starter
from rpa_agent.running.rows_header import column_key

FIXED = "fixed"
SURE = 90
"""How alike a label and a column's name must be for the one to be offered as the other's match."""


@dataclass(frozen=True)
class Slot:
    """Something that takes a value: a field, or the choice of a record on the way to the form."""

    key: str
    label: str
    note: str
    value: str
    """The starter's: a column of its own naming, a secret, or nothing."""

    @property
    def secret(self) -> str | None:
        return next(iter(template.secrets(self.value)), None)


class Matching:
    def __init__(self, graph: SiteGraph, form: Form, starter: Starter, table: Table | None) -> None:
        self.form, self.starter, self.table, self._graph = form, starter, table, graph
        self.columns = [
            name
            for name in dict.fromkeys(table.header if table else starter.task.columns)
            # Any other name would be read as a secret, or as several columns.
            if template.columns(f"{{{name}}}") == [name] and name
        ]
        self.records = [
            Slot(f"via:{n}", f"Which {names[0].replace('_', ' ')}", "as its list shows it", text)
            for n, text in enumerate(starter.task.via)
            if (names := template.columns(text))
        ]
        self.fields = [
            Slot(f"field:{n}", label, starter.comments[f"fields.{label}"], entry.templates[0])
            for n, (label, entry) in enumerate(starter.task.fields.items())
        ]
        self.chosen = self._suggestions()

    @property
    def name(self) -> str:
        return slug(self.form.screen.name)[:40].strip("-")

    @property
    def presses(self) -> list[str]:
        names = (plain_name(self._graph.spots[spot].element) for spot in self.form.buttons)
        return list(dict.fromkeys([self.starter.task.goal.press or "", *names]))

    @property
    def other_labels(self) -> list[str]:
        """The fields that a job might go on to, after this form."""
        labels = {plain_name(element) for _, element in self._graph.spots if element.control}
        return sorted(labels - {"", *self.starter.task.fields})

    def _suggestions(self) -> dict[str, str]:
        """By a slot's key, the value to offer first. No column is offered twice."""
        slots = [*self.records, *self.fields]
        chosen = {slot.key: slot.value for slot in slots if slot.secret or not self.table}
        free = {column_key(name): name for name in self.columns}
        for exact in (True, False):
            for slot in (slot for slot in slots if slot.key not in chosen):
                own = template.columns(slot.value)[0]
                near = [own, slot.label] if exact else closest(own, free.values(), cutoff=SURE)
                if keys := [key for key in map(column_key, near) if key in free]:
                    chosen[slot.key] = f"{{{free.pop(keys[0])}}}"
        return chosen

    def task(self, form: FormData) -> Task:
        def value(key: str) -> str:
            choice = text_of(form, key)
            return template.escape(text_of(form, f"{key}:text")) if choice == FIXED else choice

        starter = self.starter.task
        via, fields = list(starter.via), dict[str, object]()
        for slot in self.records:
            if not (chosen := value(slot.key)):
                raise InputError(f'Choose a column for "{slot.label}".')
            via[int(slot.key.partition(":")[2])] = chosen
        for slot in self.fields:
            if chosen := value(slot.key):
                fields[slot.label] = [chosen] if starter.fields[slot.label].add else chosen
        for key in takewhile(form.__contains__, (f"more:{n}" for n in count())):
            label, chosen = text_of(form, f"{key}:label"), value(key)
            if bool(label) != bool(chosen) or label in fields:
                raise InputError("Each further field needs a label of its own, and a value.")
            if label:
                fields[label] = chosen
        goal = {part: text_of(form, part) or None for part in ("press", "text", "url")}
        if not (goal["text"] or goal["url"]):
            raise InputError("Say what the page shows, or its address has, once a row is saved.")
        body = {"site": starter.site, "via": via, "fields": fields, "goal": goal}
        try:
            return Task.model_validate(body | {"key": text_of(form, "key") or None})
        except ValidationError as error:
            raise InputError(f"{explain(error)}.") from None
