"""Folding away what a person does on the way to a value: focus clicks, Tab, corrections."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rpa_agent.model.text import fold, label_key
from rpa_agent.recording.importing.script import Event, Script

_EDITING = re.compile(
    r"(Shift\+)?(.|Backspace|Delete|Home|End|Arrow(Left|Right)|CapsLock|Dead|Process|Unidentified"
    r"|AltGraph|Insert)|(Control|Meta|Alt)\+(Shift\+)?([acvxzy]|Backspace|Arrow(Left|Right))",
    re.DOTALL,
)
_PRESSABLE = re.compile(
    r"((Control|Meta|Alt|Shift)\+)*(Enter|Escape|Arrow(Up|Down)|Page(Up|Down)|F\d|F1[012])"
    r"|((Control|Meta|Alt)\+)+(Shift\+)?[a-z]"
)
_BACKGROUND = re.compile(r"(css=|pierce/|xpath[=/]/*)?(html|body|html/body)")
_OPTION = re.compile(r"option|suggest|autocomplete|typeahead|menu-item|result", re.IGNORECASE)
_NATIVE_OPTION = re.compile(r"(^|[=/\s>])option(:|\[|$)")
_TEXT_ROLES = ("textbox", "searchbox", "spinbutton")


def fold_noise(script: Script) -> None:
    for rule in (_keys, _pointing, _fields, _unusable):
        before = len(script.events) + len(script.left_out)
        script.events = rule(script, script.events)
        script.noise += before - len(script.events) - len(script.left_out)


def _nearest(events: Sequence[Event]) -> Event | None:
    return next((event for event in events if event.kind != "key"), None)


def _keys(script: Script, events: list[Event]) -> list[Event]:
    kept, tabbed = [], False
    for n, event in enumerate(events):
        if event.kind != "key":
            kept.append(event)
            tabbed = False
            continue
        before, after = _nearest(events[:n][::-1]), _nearest(events[n + 1 :])
        was_typing = before is not None and before.kind == "fill" and not tabbed
        will_type = after is not None and after.kind == "fill"
        key = event.value
        edits = (
            _EDITING.fullmatch(key) and (was_typing or will_type) and not (key == " " and tabbed)
        )
        if key in ("Tab", "Shift+Tab"):
            tabbed = True
        elif edits or (before and after and will_type and _shapes_value(event, before, after)):
            pass
        elif not _PRESSABLE.fullmatch(key) or (tabbed and key != "Enter"):
            why = "the file does not say which element took this key. Record a click instead."
            script.leave_out(event, why, matters=True)
        else:
            if tabbed:
                script.remark(event, "Enter is pressed in the last field, not where Tab had led.")
            kept.append(event)
    return kept


def _shapes_value(key: Event, before: Event, after: Event) -> bool:
    """A line break in a text area, or an arrow in a select."""
    if key.value.startswith("Arrow"):
        return True
    breaks = key.value.endswith("Enter") and key.leads_to is None and "\n" in after.value
    return breaks and before.target.same(after.target)


def _pointing(script: Script, events: list[Event]) -> list[Event]:
    """Recorders note a click for each focus, and a hover for each element that is crossed."""
    kept: list[Event] = []
    for n, event in enumerate(events):
        after = events[n + 1] if n + 1 < len(events) else None
        if event.kind == "hover":
            idle = after is None or after.kind != "click" or after.target.same(event.target)
            idle = idle and not (after and after.kind == "hover")
        elif event.kind in ("click", "double") and event.leads_to is None and not event.confirm:
            idle = _only_focuses(event, kept, events[n + 1 :]) or _takes_suggestion(event, kept)
        else:
            idle = False
        if not idle:
            kept.append(event)
    return kept


def _only_focuses(click: Event, before: Sequence[Event], after: Sequence[Event]) -> bool:
    target = click.target
    if target.role in _TEXT_ROLES or any(map(_BACKGROUND.fullmatch, target.selectors)):
        return True
    if any(
        _NATIVE_OPTION.search(s) for s in target.selectors if not s.startswith(("aria", "text"))
    ):
        return True
    for side in (after, before[::-1]):
        for event in side:
            if event.kind == "fill" and event.target.same(target):
                return True
            if event.kind == "visit" or event.leads_to is not None:
                break
    label = any(re.search(r"\blabel\b", selector) for selector in target.selectors)
    filled = after[0].target.name if after and after[0].kind == "fill" else ""
    return bool(label and filled) and label_key(filled) == label_key(target.name)


def _takes_suggestion(click: Event, before: Sequence[Event]) -> bool:
    """The field's driver takes the suggestion itself, given its whole text."""
    if not before or before[-1].kind != "fill" or not before[-1].value:
        return False
    offered = click.target.role == "option" or _OPTION.search(" ".join(click.target.selectors))
    if (
        offered
        and click.target.role != "link"
        and fold(before[-1].value) in fold(click.target.name)
    ):
        before[-1].value = click.target.name
        return True
    return False


def _fields(script: Script, events: list[Event]) -> list[Event]:
    """Of several edits of one field with no press between them, the last one counts."""
    kept: list[Event] = []
    for event in events:
        for n in reversed(range(len(kept)) if event.kind == "fill" else ()):
            if kept[n].kind != "fill":
                break
            if kept[n].target.same(event.target):
                if (earlier := kept.pop(n)).control == event.control == "multiselect":
                    event.value = f"{earlier.value}; {event.value}"
                break
        kept.append(event)
    return kept


def _unusable(script: Script, events: list[Event]) -> list[Event]:
    kept: list[Event] = []
    for event in events:
        if event.kind == "double":
            # Selenium IDE also notes the two clicks that make it up.
            while kept and kept[-1].kind == "click" and kept[-1].target.same(event.target):
                kept.pop()
            script.leave_out(event, "a bot does not double-click.", matters=True)
        elif event.kind in ("click", "hover", "fill") and not event.target.selectors:
            script.leave_out(event, "it has no selector that a bot can use.", matters=True)
        elif event.kind != "visit" or not kept or kept[-1].leads_to != event.value:
            kept.append(event)
    return kept
