"""The site map: screens, their effective elements, and what using each one does."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, Stored
from rpa_agent.model.text import quoted
from rpa_agent.model.workspace import Workspace

BLANK = "{}"
"""Stands where a name or an address held a record's contents."""

Control = Literal[
    "text",
    "password",
    "date",
    "select",
    "multiselect",
    "checkbox",
    "checkboxes",
    "radio",
    "file",
    "richtext",
    "autocomplete",
    "dropdown",
    "twolist",
    "picker",
]

Effect = Literal[
    "unknown",  # not tried
    "none",  # nothing that a path can use
    "goto",  # leads to the screen `to`
    "open",  # reveals the elements that are `behind` it
    "close",  # shuts the menu or dialog that it is in
    "write",  # sends a request that may write; `to` is set once the outcome has been seen
    "download",
]


class Cues(Data):
    """What an element looks like: enough to find it again. No selectors of ours."""

    role: str
    name: str = ""
    control: Control | None = None
    """Set on a field: the kind of driver that gives it a value."""
    aliases: tuple[str, ...] = ()
    """What else a person might call it: its placeholder, or the text beside it."""
    trail: tuple[str, ...] = ()
    """Its DOM containers, outermost first, each as "kind" or "kind:name"."""
    frame: tuple[str, ...] = ()
    tag: str = ""
    html_id: str = ""
    html_name: str = ""
    href: str = ""
    form: str = ""
    record: str = ""
    """Set on an element that stands for the same element in each row of a list: the list's
    signature. Such an element has a name only if all rows share it, as "Edit" does."""
    column: str = ""
    """Where in its row a record's element stands."""
    twin: bool = False
    """Another element on its screen has the same name."""
    near: tuple[str, ...] = ()
    """The names of the elements just before and after it."""
    at: tuple[int, int] | None = None
    """Roughly where it is on the page: pixels from the left and from the top."""

    @property
    def sections(self) -> list[str]:
        """The names of its containers, outermost first."""
        return [name for part in self.trail if (name := part.partition(":")[2])]

    @property
    def label(self) -> str:
        """What to call it in a message or a picture."""
        return self.name.replace(BLANK, "…") or ("(a record)" if self.record else f"({self.role})")


class Element(Cues):
    """An effective element of one screen."""

    id: str
    """Unique on its screen. An element that many screens share has the same id on each."""
    behind: str | None = None
    """The id of the element that reveals this one: a menu, a tab, a dialog's opener."""
    effect: Effect = "unknown"
    to: str | None = None
    action: str = ""
    """For a write: the address that it sends to."""
    hides: tuple[str, ...] = ()
    """For an opener: the ids of the elements that cannot be used while it is open."""
    modal: bool = False
    """For an opener: nothing else can be used while it is open."""
    hover: bool = False
    enters_record: bool = False
    """It leads into a record other than the one that its own screen shows."""
    rank: int = 0
    """For a record's element: how likely its list is to hold every record."""
    submits: bool = False
    required: bool = False
    derived: bool = False
    """The page filled this field by itself from another one."""
    confirm: str | None = None
    """The question that the browser's own dialog asked when it was used."""
    ms: int = 0
    """How long using it took when it was recorded; 0 if not measured."""


class Screen(Data):
    id: str
    name: str
    address: str
    """Path, query and route, with BLANK for a record's parts."""
    record: bool = False
    """It shows one record."""
    elements: list[Element] = []


class SignIn(Data):
    user: str = ""
    by_hand: bool = False


class SiteMap(Stored):
    KIND = "site map"
    REMEDY = "Record the site again with `rpa record`."

    name: str
    url: str
    """The address that was given to record."""
    entry: str
    """The id of the screen on which every path starts, once signed in."""
    sign_in: SignIn | None = None
    allow_read: tuple[str, ...] = ()
    background: tuple[str, ...] = ()
    """Requests, as "METHOD address", that pages send as they load and that may write."""
    screens: list[Screen]

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        screens = {None, *(screen.id for screen in self.screens)}
        if self.entry not in screens or len(screens) <= len(self.screens):
            raise ValueError("its entry screen is missing, or two screens share an id")
        for screen in self.screens:
            seen: set[str] = set()
            for element in screen.elements:
                # An opener comes before what it reveals, which also rules out cycles.
                orphan = element.behind is not None and element.behind not in seen
                if orphan or element.id in seen or element.to not in screens:
                    raise ValueError(f'"{element.label}" on "{screen.name}" has a broken reference')
                seen.add(element.id)
        return self

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> SiteMap:
        if not workspace.map_file(name).exists():
            known = sorted(file.parent.name for file in workspace.root.glob("sites/*/map.json"))
            hint = f" Recorded: {quoted(known)}." if known else ""
            raise InputError(
                f'No site "{name}" in {workspace.root / "sites"}.{hint} '
                f"Record it with `rpa record URL --name {name}`."
            )
        return cls.load(workspace.map_file(name))

    def screen(self, screen_id: str) -> Screen:
        return next(screen for screen in self.screens if screen.id == screen_id)


class Samples(Stored):
    """The records that recording saw. They are contents, so they are kept privately."""

    KIND = "list of recorded samples"
    REMEDY = "Record the site again with `rpa record`."

    names: dict[str, list[str]] = {}
    """By the id of a list's element: what its rows were called."""
    prefixes: dict[str, str] = {}
    """The paths of records that are addressed by name, and the pattern of each."""

    @staticmethod
    def file(workspace: Workspace, site: str) -> Path:
        return workspace.private / "samples" / f"{site}.json"

    @classmethod
    def named(cls, workspace: Workspace, site: str) -> Samples:
        path = cls.file(workspace, site)
        return cls.load(path) if path.exists() else cls()
