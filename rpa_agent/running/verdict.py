"""What the page says about a write. These are plain functions of what was seen."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from rpa_agent.model.address import path_of
from rpa_agent.model.text import fold

_LONGEST_QUOTE = 400
_DENIES = r"((\bnot|n't|\bnever|\bnothing) (\w+ ){0,2}|\bun)"
_REFUSES = re.compile(r"\b(already|error|invalid|could not|cannot|failed|not allowed|not valid)\b")


@dataclass(frozen=True)
class Page:
    """A page as a verdict sees it."""

    url: str
    lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """From the browser's own validation."""
    fields: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    status: int = 200

    def mentions(self, text: str) -> list[str]:
        """The passages that hold the text, other than error messages."""
        errors = [fold(error) for error in self.errors]
        lines = [
            line for line in map(fold, self.lines) if not any(line in error for error in errors)
        ]
        found = [line for line in lines if text in line]
        return found or [text] * " ".join(lines).count(text)


@dataclass(frozen=True)
class Press:
    """A press, and what was on the page before it."""

    before: Page
    typed: Sequence[str] = ()

    def same_form(self, now: Page) -> bool:
        kept = set(self.before.fields) & set(now.fields)
        return bool(kept) and len(kept) >= 0.8 * len(set(self.before.fields))

    def emptied(self, now: Page) -> bool:
        held = set(self.typed) & set(self.before.values)
        return bool(held) and not held & set(now.values)

    def complaint(self, now: Page, *, refused: bool = False) -> str | None:
        """The site's own words, if it has brought the same form back with errors.

        After a write that was `refused` by its status, any step of that form will do.
        """
        forms = [{one.partition(" ")[0] for one in page.fields} for page in (self.before, now)]
        back = self.same_form(now) or (refused and any(forms[0] & forms[1]))
        new = Counter(now.errors) - Counter(self.before.errors)
        said = now.refusals or (list(new) if back else [])
        return " ".join(dict.fromkeys(said))[:_LONGEST_QUOTE] or None

    def met(
        self, now: Page, text: str | None, url: str | None, *, answered_in_place: bool = False
    ) -> bool:
        """Whether the goal has become true: visibly, newly, and not as an echo of the input.

        `answered_in_place` says that the write's own answer is the page, with no redirect.
        """
        if now.status >= 400 or (url and not shows_url(now.url, url)):
            return False
        moved = bool(url) and (not shows_url(self.before.url, url or "") or not self.same_form(now))
        moved = moved and not (answered_in_place and self.same_form(now))
        if not text:
            return moved and (now.url != self.before.url or not self.same_form(now))
        goal = fold(text)
        passages = now.mentions(goal)
        typed = [fold(value) for value in self.typed if goal in fold(value)]
        if typed and self._is_echo(now, goal, typed):
            return False
        if typed:  # the input can be quoted in a complaint that is not styled as one
            passages = [p for p in passages if not _REFUSES.search(_without(p, typed))]
        denied = re.compile(_DENIES + re.escape(goal))
        passages = [passage for passage in passages if not denied.search(passage)]
        longer = [value for value in typed if value != goal]
        passages = [p for p in passages if goal in _without(p, longer)]
        newly_there = url is not None and not shows_url(self.before.url, url)
        return bool(Counter(passages) - Counter(self.before.mentions(goal))) or bool(
            passages and moved and newly_there
        )

    def _is_echo(self, now: Page, goal: str, typed: list[str]) -> bool:
        """A form that still holds the value shows it as a preview, or in a complaint."""
        held = any(fold(value) in typed for value in now.values)
        return self.same_form(now) and held and (now.url == self.before.url or bool(now.errors))


def _without(passage: str, values: Sequence[str]) -> str:
    for value in values:
        passage = passage.replace(value, "\n")
    return passage


def shows_url(url: str, part: str) -> bool:
    """A query counts only if the goal names one, since a sign-in page's holds where you came from."""
    shown = url if "=" in part or "?" in part else path_of(url)
    return part in shown or part in unquote_plus(shown)
