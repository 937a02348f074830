"""A bot: a task, and the path that the learned policy chose for it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from rpa_agent.model import template
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, Stored
from rpa_agent.model.sitemap import Cues, SignIn
from rpa_agent.model.task import Task
from rpa_agent.model.text import closest, digest, quoted
from rpa_agent.model.workspace import Workspace


class Step(Data):
    action: Literal["click", "hover", "fill", "pick", "submit", "visit", "key"]
    """`pick` finds a record by `value` and clicks in its row. `submit` is a click that ends a
    form. Only imports have `visit` (open the address `value`) and `key` (press the key `value`)."""
    target: Cues
    element: str = ""
    """Its screen's and its element's ids in the site map."""
    screen: str = ""
    address: str = ""
    """The address of the screen that it is taken on."""
    field: str | None = None
    """For `fill`: the label in the task's fields."""
    value: str | None = None
    write: bool = False
    sends: bool = False
    """Recording saw it send a request that may write."""
    toggles: bool = False
    """It opens a menu or a section, and would shut one that the site remembers as open."""
    confirm: str | None = None
    answer: str | None = None
    """What to type into the browser's own prompt."""
    derived: tuple[str, ...] = ()
    """For `submit`: the fields that the page may change by itself."""
    selectors: tuple[str, ...] = ()
    """For an imported step: the recorder's selectors, best first. BLANK stands for `value`."""
    via: str | None = None
    """For a repaired step that now reads otherwise: the name in the task's `via` that it is."""

    @property
    def mark(self) -> str:
        """Equal for two steps that use the same element in the same place."""
        target = self.target
        place = (self.address, target.form, target.record, target.sections[-1:])
        return digest(self.field, target.role, target.name, target.href, target.html_name, *place)

    def describe(self, task: Task) -> str:
        """The step in plain words."""
        name = self.target.label
        if self.selectors and not self.target.name:
            name = self.field or self.selectors[0]
        if self.target.twin and self.target.sections:
            name = f"{self.target.sections[-1]} > {name}"
        if self.action == "fill" and self.field is not None:
            values = ", ".join(task.fields[self.field].templates)
            return f'Set "{name}" to {values}' if values else f'Clear "{name}"'
        if self.action == "pick":
            button = f'press its "{name}"' if self.target.name else "open it"
            return f"Find the record {self.value} and {button}"
        if self.action in ("visit", "key"):
            return f"{'Open' if self.action == 'visit' else 'Press the key'} {self.value}"
        verb = {"hover": "Point at", "submit": "Press"}.get(self.action, "Click")
        return f'{verb} "{name}"'


class Detours(Stored):
    """The site policy's choices: how to get back to the path from a screen that is not on it."""

    KIND = "table of detours"
    REMEDY = "Train the bot again with `rpa train`."

    rejoin: int = 0
    """The step on whose screen the detours end."""
    steps: dict[str, list[Step]] = {}
    """By a screen's address: the steps that leave it."""

    @staticmethod
    def file(workspace: Workspace, bot: str) -> Path:
        return workspace.policy(bot) / "detours.json"


class Curve(Stored):
    """How training went."""

    KIND = "learning curve"
    REMEDY = "Train the bot again with `rpa train`."

    algo: str
    shortest: int
    returns: list[float]
    """One for each episode, exploration included."""
    lengths: list[tuple[int, int | None]]
    """After so many episodes: the greedy policy's steps, or None if it missed the goal."""

    @staticmethod
    def file(workspace: Workspace, bot: str) -> Path:
        return workspace.policy(bot) / "curve.json"


class Bot(Stored):
    KIND = "bot"
    REMEDY = "Train it again with `rpa train`."

    id: str
    """Names the bot in the ledger. It outlives retraining and renaming."""
    url: str
    sign_in: SignIn | None = None
    allow_read: tuple[str, ...] = ()
    background: tuple[str, ...] = ()
    task: Task
    steps: list[Step]
    refused: tuple[str, ...] = ()
    """The marks of the steps that a person has rolled back. No repair brings one back."""

    @model_validator(mode="after")
    def _steps_fit_the_task(self) -> Self:
        filled = {step.field for step in self.steps if step.action == "fill"}
        if filled != set(self.task.fields):
            raise ValueError("its steps do not fill its task's fields")
        for step in self.steps:
            if step.action in ("pick", "visit", "key") and step.value is None:
                raise ValueError(f"a {step.action} step has no value")
            if not set(template.columns(step.value or "")) <= set(self.task.columns):
                raise ValueError("a step uses a column that its task does not")
        return self

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> Bot:
        if not workspace.bot_file(name).exists():
            near = closest(name, workspace.bots(), cutoff=0)
            hint = f"Closest: {quoted(near)}." if near else "Make one with `rpa train TASK.toml`."
            raise InputError(f'No bot "{name}" in {workspace.root / "policies"}. {hint}')
        return cls.load(workspace.bot_file(name))

    @classmethod
    def id_for(cls, workspace: Workspace, name: str, task: Task) -> str:
        """The id of the bot of this name, or of this task under another name, or else a new one.

        A new id comes from the names, so that a bot that is deleted and trained again has it too.
        """
        bots = {}
        for other in workspace.bots():
            with suppress(InputError):
                bots[other] = cls.load(workspace.bot_file(other))
        if name in bots and bots[name].task.site == task.site:
            return bots[name].id
        if same := [bot.id for bot in bots.values() if bot.task == task and task.fields]:
            return same[0]
        ids = (digest(task.site, name, attempt, length=16) for attempt in itertools.count())
        return next(new for new in ids if all(bot.id != new for bot in bots.values()))

    @property
    def version(self) -> str:
        """A short digest of what the bot does. Whom it signs in as, and where, is no part of it."""
        doing = self.model_dump(mode="json", include={"task", "steps"}, exclude_defaults=True)
        return digest(doing, length=10)

    def refuses(self, steps: Sequence[Step]) -> bool:
        """Whether one of these steps was rolled back."""
        return any(step.mark in self.refused for step in steps)

    @property
    def imported(self) -> bool:
        return any(step.selectors or step.action == "visit" for step in self.steps)

    @property
    def writes(self) -> bool:
        return any(step.write for step in self.steps)

    @property
    def password_columns(self) -> set[str]:
        """The columns whose cells go into a password field."""
        return {
            column
            for step in self.steps
            if step.field is not None and step.target.control == "password"
            for text in self.task.fields[step.field].templates
            for column in template.columns(text)
        }
