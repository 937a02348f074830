"""Reading Chrome DevTools Recorder's JSON."""

from __future__ import annotations

import re
from typing import Annotated, Any

from pydantic import Field

from rpa_agent.recording.importing.script import MOST_STEPS, Event, Foreign, Script
from rpa_agent.recording.importing.targets import target_of

_MODIFIERS = ("Control", "Meta", "Alt", "Shift")
_SETTINGS = ("setViewport", "emulateNetworkConditions", "scroll")
_SHOWS_TEXT = re.compile(
    r"""\s*document\.body\.(?:innerText|textContent)\.includes\((['"`])([^'"`\\]+)\1\);?\s*"""
)


class _Asserted(Foreign):
    type: str = ""
    url: str = ""


class _Step(Foreign):
    type: Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]
    selectors: list[str | list[str]] = Field([])
    frame: list[int] = Field([], max_length=20)
    target: str = "main"
    url: str = ""
    value: str | None = None
    key: str = ""
    button: str = "primary"
    expression: str = ""
    visible: bool = True
    count: int = 1
    operator: str = ">="
    properties: dict[str, Any] = Field({})
    asserted: list[_Asserted] = Field([], alias="assertedEvents")


class _Recording(Foreign):
    title: str = ""
    steps: Annotated[list[_Step], Field(max_length=MOST_STEPS)]


def read_recorder(body: object) -> Script:
    recording = _Recording.model_validate(body)
    script = Script(recording.title)
    held: list[str] = []
    windows = ["main"]
    for number, step in enumerate(recording.steps, 1):
        chains = [[chain] if isinstance(chain, str) else chain for chain in step.selectors]
        target = target_of(chains, len(step.frame), field=step.type == "change")
        event = Event(number, step.type, "click", target)
        event.leads_to = next((a.url for a in step.asserted if a.type == "navigation"), None)
        if step.type in _SETTINGS or step.type == "keyUp":
            held = [key for key in held if key != step.key]
            script.noise += 1
        elif step.type == "keyDown" and step.key in _MODIFIERS:
            held.append(step.key)
            script.noise += 1
        elif _carry(script, step, event, held):
            script.events.append(event)
            if step.target != windows[-1] and step.target == "main":
                script.remark(event, "the bot is back in this window only if the other has closed.")
            windows.append(step.target)
        if step.type not in ("keyDown", "keyUp"):
            held = []  # a key's release is lost when it happens in another window
    return script


def _carry(script: Script, step: _Step, event: Event, held: list[str]) -> bool:
    """Fill in the event, or say why there is none."""
    match step.type:
        case "navigate":
            event.kind, event.value = "visit", step.url
        case "click" | "doubleClick" if step.button != "primary":
            script.leave_out(event, "a bot only uses the left mouse button.", matters=True)
            return False
        case "click":
            pass
        case "doubleClick":
            event.kind = "double"
        case "hover":
            event.kind = "hover"
        case "change" if step.value is not None:
            event.kind, event.value = "fill", step.value
        case "keyDown" if step.key:
            event.kind, event.value = "key", "+".join([*dict.fromkeys(held), step.key])
        case "waitForElement":
            present = step.visible and step.count > 0 and step.operator != "<="
            texts = [step.properties.get(name) for name in ("innerText", "textContent")]
            text = next((t for t in texts if isinstance(t, str)), event.target.name)
            event.kind, event.value = "expect", text if present else ""
        case "waitForExpression":
            shown = _SHOWS_TEXT.fullmatch(step.expression)
            event.kind, event.value = "expect", shown[2] if shown else ""
        case "close":
            script.leave_out(event, "a bot closes its extra windows after each row, not before.")
            return False
        case "change" | "keyDown":
            script.leave_out(event, "the file does not say what was typed.", matters=True)
            return False
        case _:
            script.leave_out(event, "a bot has no such step.", matters=True)
            return False
    return True
