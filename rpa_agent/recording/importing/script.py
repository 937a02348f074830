"""A recording in terms that are the same for every recorder."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, model_validator

from rpa_agent.model.sitemap import Control
from rpa_agent.recording.importing.targets import Target

MOST_STEPS = 2000
PRESSES = ("click", "key")


class Foreign(BaseModel, coerce_numbers_to_str=True):
    """A part of another tool's file, which may have more keys than we read, or null for one."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class Unusable(Exception):
    """Why no bot can be made of the file. It never quotes what was typed."""


@dataclass
class Event:
    number: int
    """Its place in the file, from 1."""
    command: str
    """What the file calls it."""
    kind: Literal["visit", "click", "double", "hover", "fill", "key", "expect", "store"]
    target: Target = field(default_factory=Target)
    value: str = field(default="", repr=False)
    """The address, the typed text, the key, the expected text or the variable's name."""
    control: Control = "text"
    known: bool = True
    """False for a typed value that the recording only works out as it runs."""
    leads_to: str | None = None
    """The address that it navigated to. Empty if it navigated, but the file does not say where."""
    confirm: str | None = None
    answer: str | None = field(default=None, repr=False)


class Note(NamedTuple):
    number: int
    command: str
    text: str
    matters: bool = False
    """The bot may do something else than the recording did, from here on."""

    def __str__(self) -> str:
        return f"Step {self.number} ({self.command}): {self.text}"


@dataclass
class Script:
    title: str = ""
    other_tests: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)
    remarks: list[Note] = field(default_factory=list)
    """About steps that were carried over in another form."""
    noise: int = 0

    def leave_out(self, event: Event, why: str, *, matters: bool = False) -> None:
        self.left_out.append(Note(event.number, event.command, why, matters))

    def remark(self, event: Event, text: str) -> None:
        self.remarks.append(Note(event.number, event.command, text))
