"""A repair: a bot's new steps, and what changed in plain words."""

from __future__ import annotations

import datetime
import uuid
from collections.abc import Callable, Sequence

from rpa_agent.model.bot import Bot, Step
from rpa_agent.model.files import Data, Stored
from rpa_agent.model.sitemap import Screen
from rpa_agent.model.task import Task

_MOST_FACTS = 2


class Change(Data):
    step: int
    """Its number, from 1: in the new version, or in the old one if it was dropped."""
    before: str | None = None
    """None for a step that was added."""
    after: str | None = None
    """None for a step that was dropped."""

    def __str__(self) -> str:
        if self.before and self.after:
            return f"Step {self.step} was: {self.before}. It is now: {self.after}."
        if self.after:
            return f"Step {self.step} is new: {self.after}."
        return f"The old step {self.step} is dropped: {self.before}."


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
    pairs, changes = _pairs(before, after), []
    for number, new in enumerate(after):
        old = before[pairs[number]] if number in pairs else None
        if old is None:
            changes.append(Change(step=number + 1, after=new.describe(task)))
            continue
        overtaken = pairs[number] != number and any(
            n < number and place > pairs[number] for n, place in pairs.items()
        )
        was, now = _facts(old), _facts(new)
        differing = [n for n, fact in enumerate(was) if fact != now[n]][:_MOST_FACTS]
        said = [
            _in_words(
                step.describe(task),
                [facts[n] for n in differing]
                + [f"as step {place + 1}"] * (overtaken and not differing),
            )
            for step, facts, place in ((old, was, pairs[number]), (new, now, number))
        ]
        if said[0] != said[1]:
            changes.append(Change(step=number + 1, before=said[0], after=said[1]))
    dropped = [place for place in range(len(before)) if place not in pairs.values()]
    return (*changes, *(Change(step=n + 1, before=before[n].describe(task)) for n in dropped))


def _pairs(before: Sequence[Step], after: Sequence[Step]) -> dict[int, int]:
    """For each new step that does an old one's job, the old one's place."""
    pairs: dict[int, int] = {}
    jobs: list[Callable[[Step], object]] = [
        lambda step: step.field or step.value or step.write,
        lambda step: step.mark,
        lambda step: step.target.name,
        lambda step: (step.action, step.target.role, bool(step.target.form)),
    ]
    for job in jobs:
        for number, new in enumerate(after):
            alike = (
                n
                for n, old in enumerate(before)
                if n not in pairs.values() and job(old) == job(new)
            )
            if job(new) and number not in pairs and (place := next(alike, None)) is not None:
                pairs[number] = place
    return pairs


def _facts(step: Step) -> list[str]:
    """Those that tell a person most come first."""
    target = step.target
    facts = {
        "a {}": target.control or target.role,
        "to {}": target.href,
        "on {}": step.address,
        'in "{}"': "".join(target.sections[-1:]),
        "sent as {}": target.html_name,
        "list {}": target.record,
        "form {}": target.form,
        "id {}": target.html_id,
    }
    return [value and wording.format(value) for wording, value in facts.items()]


def _in_words(doing: str, facts: list[str]) -> str:
    return f"{doing} ({', '.join(filter(None, facts))})" if any(facts) else doing
