"""Which clicks and keys of a recording save something."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rpa_agent.model import words
from rpa_agent.recording.importing.script import PRESSES, Event, Script

_MAKES = re.compile(r"(?<![a-z])(create|add|register|order|book|finish|sign)(?![a-z])", re.I)
_MESSAGE = re.compile(r"snackbar|toast|alert|flash|notice|notification|success|message", re.I)


def _commits(event: Event) -> bool:
    """Whether it looks like the end of a job, whatever came before it."""
    said = event.target.words
    signs = (words.CHANGES_STATE, words.DESTRUCTIVE)
    return bool(event.confirm) or any(sign.search(said) for sign in signs)


def _sends_form(event: Event) -> bool:
    return event.value.endswith("Enter") or _commits(event)


def _searches(press: Event, fills: Sequence[Event]) -> bool:
    named = words.SEARCHES.search(press.target.name) or all(
        words.SEARCHES.search(fill.target.words) or fill.target.written == "q" for fill in fills
    )
    return bool(named) and not _commits(press)


def _form_press(presses: Sequence[Event]) -> Event | None:
    """Of the presses after a form's last field, the one that sends it."""
    staying = next((n for n, e in enumerate(presses) if e.leads_to is not None), len(presses))
    on_page = presses[: staying + 1]
    return next(
        iter(
            [e for e in on_page if _sends_form(e)][::-1]
            or [e for e in on_page if e.leads_to is not None]
            or [e for e in on_page if _MAKES.search(e.target.name)][::-1]
        ),
        None,
    )


def writes_of(events: Sequence[Event]) -> list[Event]:
    """The presses before which the row is marked. The guard still sees every other request."""
    forms: list[tuple[list[Event], list[Event]]] = [([], [])]
    for event in events:
        if event.kind == "fill":
            if forms[-1][1] or not forms[-1][0]:
                forms.append(([], []))
            forms[-1][0].append(event)
        elif event.kind in PRESSES:
            forms[-1][1].append(event)
    writes = []
    for fills, presses in forms:
        last = presses is forms[-1][1]
        press = _form_press(presses) if fills else None
        if press is None and last and fills and presses:
            press = presses[-1]
        later = presses[presses.index(press) + 1 :] if press else presses
        ending = [e for e in later if _commits(e)][-1:] if last else []
        if press is not None:
            sure = press.leads_to is not None or _commits(press)
            found_something = _searches(press, fills) and (not last or bool(later))
            if (last or sure) and not found_something:
                writes.append(press)
            elif last and not ending:
                ending = later[-1:]
        writes += ending
    return writes


def trim_ending(script: Script) -> None:
    """After the job, people click on the site's message, and sign out."""
    events = script.events
    clicks = [n for n, event in enumerate(events) if event.kind in (*PRESSES, "fill")]
    if clicks and words.SIGN_OUT.search(events[clicks[-1]].target.words):
        cut = clicks.pop()
        opens_menu = clicks and re.search(
            r"menu|account|avatar|profile|dropdown|user", events[clicks[-1]].target.words, re.I
        )
        if opens_menu and events[clicks[-1]] not in writes_of(events[:cut]):
            cut = clicks.pop()
        for event in events[cut:]:
            script.leave_out(event, "it is part of signing out, and a bot keeps its sign-in.")
        del events[cut:]
    if len(clicks) > 1 and (last := events[clicks[-1]]).kind == "click" and last.leads_to is None:
        boxed = any(_MESSAGE.search(s) for s in last.target.selectors if last.target.name not in s)
        if boxed and len(last.target.name.split()) > 2 and last.target.role != "button":
            last.kind, last.value = "expect", last.target.name
            script.remark(last, "it clicks the site's message, which is taken as the goal.")
