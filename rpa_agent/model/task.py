"""A task: what to enter, and what success looks like."""

from __future__ import annotations

import datetime
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from rpa_agent.model import template
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, read_toml
from rpa_agent.model.text import label_key

MAX_TASK_BYTES = 2**20
RECORD_PREFIX = "record:"

DateOrder = Literal["day-first", "month-first"]
Template = Annotated[str, AfterValidator(template.check)]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float | datetime.date | datetime.time) else value


def _as_list(value: Any) -> Any:
    return [_as_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


Templates = Annotated[tuple[Template, ...], BeforeValidator(_as_list)]


class Entry(Data):
    """What goes into one field."""

    value: Annotated[Template | None, BeforeValidator(_as_text)] = None
    add: Templates | None = None
    replace: Templates | None = None
    each: Templates | None = None
    more: str | None = None
    """The button that adds one more of a repeated field."""
    separator: str = ";"
    clear: bool | str = False
    """True empties the field. A text empties it in the rows whose value is that text."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        if isinstance(given, dict | Entry):
            return given
        return {"add" if isinstance(given, list) else "value": given}

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        ways = [self.value, self.add, self.replace, self.each, self.clear is True or None]
        if sum(way is not None for way in ways) != 1:
            raise ValueError("give exactly one of value, add, replace, each or clear = true")
        if self.more and self.each is None:
            raise ValueError("more goes with each")
        if not self.separator:
            raise ValueError("the separator cannot be empty")
        return self

    @property
    def templates(self) -> tuple[str, ...]:
        if self.value is not None:
            return (self.value,)
        return self.add or self.replace or self.each or ()


class Goal(Data):
    press: str | None = None
    text: Template | None = None
    url: Template | None = None


class Extract(Data):
    """One column of the results, read from the page on which the goal is met."""

    label: str | None = None
    pattern: str | None = None
    url: str | None = None
    table: str | None = None
    download: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"label": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of label, pattern, url, table or download")
        try:
            re.compile(self.pattern or self.url or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return self

    @property
    def is_file(self) -> bool:
        return self.table is not None or self.download is not None


class Task(Data):
    site: str
    key: str | None = None
    via: tuple[Template, ...] = ()
    dates: DateOrder | None = None
    fields: dict[str, Entry] = {}
    goal: Goal
    extract: dict[str, Extract] = {}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        keys = [label_key(label) for label in self.fields]
        if len(set(keys)) < len(keys) or "" in keys:
            raise ValueError("each label in [fields] must be different, and not empty")
        shown = [*self.via, self.goal.text or "", self.goal.url or ""]
        if any(template.secrets(text) for text in shown):
            raise ValueError("a secret may only be a field's value")
        if any(name.startswith("rpa_") for name in self.extract):
            raise ValueError('names that start with "rpa_" are reserved in [extract]')
        return self

    @classmethod
    def load(cls, path: Path) -> Task:
        task = read_toml(path, cls, limit=MAX_TASK_BYTES)
        if not ((task.goal.text or "").strip() or (task.goal.url or "").strip()):
            raise InputError(f"{path}: [goal] needs text or url, to tell when a row has succeeded.")
        return task

    @property
    def templates(self) -> list[str]:
        values = [text for entry in self.fields.values() for text in entry.templates]
        return [*self.via, *values, self.goal.text or "", self.goal.url or ""]

    @property
    def columns(self) -> list[str]:
        """The columns that a rows file must have."""
        used = [name for text in self.templates for name in template.columns(text)]
        return list(dict.fromkeys([*filter(None, [self.key]), *used]))

    @property
    def secrets(self) -> list[str]:
        return list(dict.fromkeys(n for text in self.templates for n in template.secrets(text)))
