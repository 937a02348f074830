"""Which shortcuts a bot has earned, and how it loses them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rpa_agent.browser.node import Node
from rpa_agent.model.bot import Bot
from rpa_agent.running.answers import Answers

ROWS_TO_EARN = 2
_FORGIVEN_AFTER = 50

Outline = dict[str, str]
"""A page's headings and controls, as `outline` in sweep.js gives them."""


class Landing(NamedTuple):
    """Where a bot's opening clicks lead."""

    at: int
    url: str
    record: tuple[str, str] | None


class Sight(NamedTuple):
    """A step's element, as the plain way found it."""

    node: Node
    looks: dict[str, Any]


@dataclass
class Notes:
    """What one row saw, up to its first write."""

    landing: Landing | None = None
    first: Outline | None = None
    """The form, before anything was entered."""
    last: Outline | None = None
    """The form as it was about to be sent."""
    starved: bool = False
    """The reads that the form's scripts made as it loaded were stopped."""


def _differences(one: Outline | None, other: Outline | None) -> set[str]:
    return {key for key, _ in (one or {}).items() ^ (other or {}).items()}


@dataclass(eq=False)
class Route:
    """The quick way to a bot's first write. One plain row proposes it, and the next one tests it."""

    notes: Notes
    landing: Landing | None
    sweeps: bool = True
    recalls: bool = True
    """The form is sent the same without what its scripts read as it loads, so that may be old."""
    earned: bool = False
    varying: set[str] = field(default_factory=set)
    """The parts of the empty form that differ from row to row, such as tokens."""

    def is_same_form(self, outline: Outline, *, of_a_record: bool) -> bool:
        first = self.notes.first or {}
        return outline.keys() == first.keys() and (
            of_a_record or _differences(outline, first) <= self.varying
        )

    def allow_tokens(self, plain: Notes) -> None:
        """Another sign-in has tokens of its own, which the lane that earned the route never saw."""
        if plain.first is not None and plain.landing == self.notes.landing:
            differing = _differences(self.notes.first, plain.first)
            self.varying = self.varying | {key for key in differing if key.startswith("hidden ")}

    def test(self, quick: Notes, plain: Notes) -> None:
        """Compare one row, filled both ways. What made a difference is left out of the next test."""
        varying = _differences(self.notes.first, plain.first)
        tokens = {key for key in varying if key.startswith("hidden ")}
        changed = _differences(quick.first, quick.last) | _differences(plain.first, plain.last)
        elsewhere = self.landing is not None and bool(
            plain.landing != self.landing or _differences(quick.first, plain.first) - tokens
        )
        unlike = quick.last is None or _differences(quick.last, plain.last) - (tokens - changed)
        if quick.starved and (elsewhere or unlike):
            self.recalls = False
        elif elsewhere or (unlike and not self.sweeps):
            self.landing = None
        elif unlike:
            self.sweeps = False
        else:
            self.notes, self.varying, self.earned = plain, varying, True


@dataclass(eq=False)
class Shortcuts:
    """All lanes share it. It lasts as long as its job, and its version of the bot."""

    bot: Bot
    route: Route | None = None
    sights: dict[int, Sight] = field(default_factory=dict)
    """By step."""
    answers: Answers = field(default_factory=Answers)
    _doubts: int = 0
    _rest: int = 0
    """How many plain rows must pass before a route is proposed again."""
    _streak: int = 0

    @property
    def learning(self) -> bool:
        return not self._rest and not (self.route and self.route.earned)

    def after_plain(self, notes: Notes | None, trial: tuple[Route, Notes] | None) -> None:
        """A row has succeeded the plain way. It has no notes if it strayed, or wrote early."""
        if not self.learning:
            self._rest = max(0, self._rest - 1)
            if self.route is not None and notes is not None:
                self.route.allow_tokens(notes)
        elif notes is None:
            self.doubt()
        elif self.route is None:
            self.route = Route(notes, notes.landing)
        elif trial is not None and trial[0] is self.route:
            self.route.test(trial[1], notes)
            if not (self.route.landing or self.route.sweeps):
                self.doubt(3)

    def after_quick(self, *, succeeded: bool) -> None:
        """A row has been sent the quick way. One bad row among good ones is put down to its data."""
        if not (succeeded or self._streak):
            self.doubt(2)
        self._streak = self._streak + 1 if succeeded else 0
        if self._streak >= _FORGIVEN_AFTER:
            self._doubts = 0

    def doubt(self, weight: int = 1) -> None:
        """The route must be earned again, and later each time."""
        self._doubts += weight
        self.route, self._streak, self._rest = None, 0, 4 ** (self._doubts - 1) - 1
        self.sights.clear()
