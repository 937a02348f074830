"""A repair: a bot's new steps, and what changed in plain words."""

from __future__ import annotations

import datetime
import uuid
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from rpa_agent.model.bot import Bot, Step
from rpa_agent.model.files import Data, Stored
from rpa_agent.model.sitemap import Screen
from rpa_agent.model.task import Task


class Change(Data):
    step: int
    """Its number in the new version, from 1."""
    before: str | None = None
    """None for a step that was added."""
    after: str | None = None
    """None for a step that was dropped."""

    def __str__(self) -> str:
        if self.before and self.after:
            return f"Step {self.step} was: {self.before}. It is now: {self.after}."
        if self.after:
            return f"Step {self.step} is new: {self.after}."
        return f"Dropped before step {self.step}: {self.before}."


class Repair(Stored):
    """New steps with which a row has succeeded. It holds nothing of that row."""

    KIND = "repair"
    REMEDY = "Run the bot again, and it will be made anew."

    id: str
    made: datetime.datetime
    base: str
    """The version that was repaired."""
    bot: Bot
    changes: tuple[Change, ...]
    rerouted: bool = False
    """The steps are no longer the base's one for one, so its detours do not fit them."""
    screens: tuple[Screen, ...] = ()
    """The screens of a new path, as exploring saw them."""

    @classmethod
    def of(
        cls, base: Bot, steps: list[Step], *, rerouted: bool, screens: Sequence[Screen] = ()
    ) -> Repair:
        return cls(
            id=uuid.uuid4().hex,
            made=datetime.datetime.now(datetime.UTC),
            base=base.version,
            bot=base.model_copy(update={"steps": steps}),
            changes=changes_between(base.task, base.steps, steps),
            rerouted=rerouted,
            screens=tuple(screens),
        )


def changes_between(
    task: Task, before: Sequence[Step], after: Sequence[Step]
) -> tuple[Change, ...]:
    ours, theirs = [
        [step.field or (step.action if step.write or step.value else step.mark) for step in steps]
        for steps in (before, after)
    ]
    changes = []
    for _, start, end, first, last in SequenceMatcher(
        None, ours, theirs, autojunk=False
    ).get_opcodes():
        for n, (old, new) in enumerate(zip_longest(before[start:end], after[first:last])):
            facts = [_facts(step) if step else [] for step in (old, new)]
            said = [
                _in_words(step, task, [fact for fact in own if fact not in other]) if step else None
                for step, own, other in zip((old, new), facts, facts[::-1], strict=True)
            ]
            if said[0] != said[1]:
                changes.append(Change(step=min(first + n, last) + 1, before=said[0], after=said[1]))
    return tuple(changes)


def _facts(step: Step) -> list[str]:
    target = step.target
    facts = {
        "a {}": target.control or target.role,
        'in "{}"': "".join(target.sections[-1:]),
        "on {}": step.address,
        "to {}": target.href,
        "sent as {}": target.html_name,
        "id {}": target.html_id,
        "form {}": target.form,
        "list {}": target.record,
    }
    return [wording.format(value) for wording, value in facts.items() if value]


def _in_words(step: Step, task: Task, facts: list[str]) -> str:
    return step.describe(task) + (f" ({', '.join(facts)})" if facts else "")
