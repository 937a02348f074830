"""A first draft of the task for one form, and any task as a file that a person can edit."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import tomli_w

from rpa_agent.model import template
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.sitemap import Samples
from rpa_agent.model.task import Entry, Goal, Task
from rpa_agent.model.text import label_key, quoted, slug, squeeze
from rpa_agent.planning.forms import Form, label_of, openers, plain_name
from rpa_agent.planning.labels import Labels
from rpa_agent.planning.meaning import plan_task

_HINTS = {
    "checkbox": "yes or no",
    "date": "a date, as 2027-03-31",
    "file": "a path, from the rows file's folder",
    **dict.fromkeys(("select", "radio", "dropdown", "picker"), "one option's text"),
    **dict.fromkeys(("multiselect", "checkboxes", "twolist"), "options to add, separated by ;"),
}
_SEVERAL = ("multiselect", "checkboxes", "twolist")
_CURRENT = re.compile(r"\b(old|current|existing)\b", re.IGNORECASE)
_REPEATED = re.compile(r"confirm|repeat|again|re-?type|re-?enter|verif", re.IGNORECASE)


def task_toml(task: Task, comments: Mapping[str, str] | None = None) -> str:
    """The task as TOML that `Task.load` reads back.

    A comment's key is "" for the top of the file, a table's name for the end of that table, or a
    key's path for its line: "via", "goal.text", "fields.Email".
    """
    notes = comments or {}
    body = task.model_dump(mode="json", exclude_defaults=True)
    tables = {
        "fields": {label: _short(entry) for label, entry in body.pop("fields", {}).items()},
        "goal": body.pop("goal"),
        "extract": {
            name: what.get("label", what) for name, what in body.pop("extract", {}).items()
        },
    }

    def block(key: str) -> list[str]:
        return [f"# {_printable(line)}" for line in notes.get(key, "").splitlines()]

    def lines(table: Mapping[str, object], prefix: str) -> list[str]:
        quoting = prefix == "fields."
        return [
            f"{_toml(key) if quoting else _key(key)} = {_toml(value)}"
            + (f"  # {_printable(note)}" if (note := notes.get(prefix + key)) else "")
            for key, value in table.items()
        ]

    parts = [block(""), lines(body, "")]
    for name, table in tables.items():
        if table or name == "goal" or name in notes:
            parts.append([f"[{name}]", *lines(table, f"{name}."), *block(name)])
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _short(entry: dict[str, object]) -> object:
    return next(iter(entry.values())) if set(entry) in ({"value"}, {"add"}) else entry


def _printable(text: str) -> str:
    return squeeze("".join(char if char.isprintable() else " " for char in text))


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)


def _toml(value: object) -> str:
    """On one line, which tomli-w does not do for lists and tables."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(k)} = {_toml(v)}' for k, v in value.items())} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


@dataclass(frozen=True)
class Starter:
    task: Task
    comments: dict[str, str]
    problem: str | None
    """Why training would not end on this form, even with a goal."""

    def write(self, path: Path) -> Path | None:
        """Write the task, and the header of its rows beside it. Returns the rows' file."""
        rows = path.with_suffix(".csv") if self.task.columns else None
        if path.suffix.lower() != ".toml":
            raise InputError(f"{path}: a task file's name ends in .toml.")
        for file in filter(None, [path, rows]):
            if file.exists() or file.is_symlink():
                raise InputError(f"{file} exists already. Give another name with --out.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as out:
                out.write(task_toml(self.task, self.comments))
            if rows:
                # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
                encoding = "utf-8" if "".join(self.task.columns).isascii() else "utf-8-sig"
                with rows.open("x", encoding=encoding, newline="") as out:
                    csv.writer(out).writerow(self.task.columns)
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be written ({error.strerror}).") from None
        return rows


def starter_for(graph: SiteGraph, samples: Samples, form: Form) -> Starter:
    """With the shortest `via` under which training ends on this very form."""
    draft = _Draft(graph, samples, form)
    presses, vias = draft.presses(), draft.vias()

    @cache
    def problem(press: str, via: tuple[str, ...]) -> str | None:
        return draft.problem(draft.task(press, via))

    def helps(press: str) -> bool:
        return problem(press, vias[0]) is None or problem(press, vias[-1]) is None

    press = next(filter(helps, presses), presses[0])
    via = next((via for via in vias if problem(press, via) is None), vias[-1])
    task = draft.task(press, via)
    return Starter(task, draft.comments(task, problem(press, via)), problem(press, via))


class _Draft:
    def __init__(self, graph: SiteGraph, samples: Samples, form: Form) -> None:
        self.graph, self.samples, self.form = graph, samples, form
        self.labels = Labels(graph, samples)
        self.columns: list[str] = []
        self.names = list(self._names_on_the_way())
        self.fields: dict[str, Entry] = {}
        self.notes: dict[str, str] = {}
        self.left_out: list[str] = []
        self._password = ""
        for spot in form.fields:
            self._add_field(spot)

    def _column(self, label: str) -> str:
        """Columns match loosely, so their names must differ in their letters and digits."""
        stem = "_".join(slug(label, " ").split()[:5]).removeprefix("rpa_") or "value"
        taken = {slug(name, "") for name in self.columns}
        numbered = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        self.columns.append(next(name for name in numbered if slug(name, "") not in taken))
        return f"{{{self.columns[-1]}}}"

    def _names_on_the_way(self) -> Iterator[tuple[str, bool]]:
        """Each name that `via` could have, and whether it must."""
        name = ""
        for spot in self.form.route:
            screen, element = self.graph.spots[spot]
            if element.record:
                yield self._column(_one_of(name) or _one_of(screen.name) or "record"), True
            if name := plain_name(element):
                yield template.escape(name), element.enters_record or bool(element.record)

    def _add_field(self, spot: int) -> None:
        screen, element = self.graph.spots[spot]
        label = label_of(self.graph, self.labels, spot)
        if label is None or label_key(label) in map(label_key, self.fields):
            why = "has no label of its own" if plain_name(element) else "has no label"
            self.left_out.append(f'Left out: "{element.label}" ({element.control}) {why}.')
            return
        shown_by = next((o for o in openers(self.graph, spot) if o.control), None)
        hints = [
            "required" * element.required,
            _HINTS.get(element.control or "", ""),
            "the page fills it if the cell is blank" * element.derived,
            f'shown by a choice of "{shown_by.label}"' if shown_by else "",
        ]
        if element.control == "password":
            value = f"{{secret:{self._secret(label)}}}"
            if screen.record and not element.required:
                why = "would change every row's record to one password"
                self.left_out.append(f"{_toml(label)} = {_toml(value)}  # {why}")
                return
            hints.append(f"from the variable RPA_SECRET_{template.secrets(value)[0]}")
        else:
            value = self._column(label)
        several = element.control in _SEVERAL
        self.fields[label] = Entry(add=(value,)) if several else Entry(value=value)
        self.notes[f"fields.{label}"] = "; ".join(filter(None, hints))

    def _secret(self, label: str) -> str:
        site = self.graph.site.name
        if _CURRENT.search(label):
            return site_secret(site)
        if not (self._password and _REPEATED.search(label)):
            kind = re.sub(r"[^A-Z0-9]+", "_", label.upper()).strip("_") or "PASSWORD"
            self._password = site_secret(site, "NEW_PASSWORD" if kind == "PASSWORD" else kind)
        return self._password

    def task(self, press: str, via: tuple[str, ...]) -> Task:
        goal = Goal(press=press, text="")
        return Task(site=self.graph.site.name, via=via, fields=self.fields, goal=goal)

    def presses(self) -> list[str]:
        button = self.form.buttons[0]
        name = plain_name(self.graph.spots[button].element)
        return [
            name,
            *(f"{section} > {name}" for section in self.labels.surroundings(button)[::-1]),
        ]

    def vias(self) -> list[tuple[str, ...]]:
        """The names that `via` must have, then more and more of the others, from the end."""
        picks = [n for n, (text, _) in enumerate(self.names) if template.columns(text)]
        # A record's name alone would fit any list, so the link to its list is always given.
        needed = {n for n, (_, must) in enumerate(self.names) if must or n + 1 in picks}
        vias = (
            tuple(text for n, (text, _) in enumerate(self.names) if n in needed or n >= start)
            for start in reversed(range(len(self.names) + 1))
        )
        return list(dict.fromkeys(vias))

    def problem(self, task: Task) -> str | None:
        try:
            goal = plan_task(task, self.graph, self.samples).goal
        except InputError as error:
            return str(error)
        return None if goal in self.form.buttons else f"it would end at {self.labels.place(goal)}."

    def comments(self, task: Task, problem: str | None) -> dict[str, str]:
        others = {self.graph.spots[spot].element.label for spot in self.form.buttons}
        others -= {self.graph.spots[self.form.buttons[0]].element.label}
        top = [
            f"The form {self.form.name}",
            "Fill in the goal's text, and delete the fields that you do not need.",
            "A blank cell leaves its field as the page has it.",
            *([f"As it stands, this task does not train: {problem}"] if problem else []),
        ]
        picks = any(map(template.columns, task.via))
        return self.notes | {
            "": "\n".join(top),
            "via": "a {column} holds a record's name, as its list shows it" * picks,
            "fields": "\n".join(self.left_out),
            "goal.press": f"or {quoted(sorted(others))}" if others else "",
            "goal.text": "FILL IN: part of what the page shows once a row is saved. "
            "Or give url: part of its address",
        }


def _one_of(title: str) -> str | None:
    """What a list of this title holds, if the title ends in an English plural."""
    plural = re.search(r"(\w{3,}?)(ies|(?<=[cs]h)es|(?<!s)s)$", title)
    return plural[1] + "y" * (plural[2] == "ies") if plural else None
