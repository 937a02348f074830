"""A path on the map as the steps of a bot."""

from __future__ import annotations

from collections.abc import Sequence

from rpa_agent.model.bot import Step
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Cues
from rpa_agent.model.task import RECORD_PREFIX, Task
from rpa_agent.planning.rules import TaskRules


def step_on(graph: SiteGraph, spot: int) -> Step:
    """The plain use of an element: a click, or pointing at it."""
    screen, element = graph.spots[spot]
    return Step(
        action="hover" if element.hover else "click",
        target=Cues(**{name: getattr(element, name) for name in Cues.model_fields}),
        element=f"{screen.id}/{element.id}",
        screen=screen.name,
        address=screen.address,
        write=element.effect == "write",
        sends=element.effect == "write" and bool(element.action),
        toggles=element.effect == "open" and not (element.modal or element.hides or element.record),
        confirm=element.confirm,
    )


def steps_of(task: Task, rules: TaskRules, path: Sequence[int]) -> list[Step]:
    steps, state = [], rules.start
    for spot in path:
        move = next(move for move in rules.allowed(state) if move.spot == spot)
        step = step_on(rules.graph, spot)
        if move.kind == "fill":
            step.action = "fill"
            step.field = list(task.fields)[(move.after.filled & ~state.filled).bit_length() - 1]
        elif move.kind == "pick":
            step.action, step.value = "pick", task.via[state.via].removeprefix(RECORD_PREFIX)
        elif move.kind == "submit" or (move.after.end and task.goal.press is not None):
            step.action = "submit"
        if move.after.end == "goal" and task.goal.press is not None:
            step.write = True
        if step.action == "submit":
            elements = rules.graph.spots[spot].screen.elements
            step.derived = tuple(element.name for element in elements if element.derived)
        steps.append(step)
        state = move.after
    return steps
