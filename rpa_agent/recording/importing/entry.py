"""Where a recording starts, and the sign-in that it starts with."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from rpa_agent.model import words
from rpa_agent.model.address import checked_url, local, origin, path_of
from rpa_agent.model.errors import InputError
from rpa_agent.model.sitemap import SignIn
from rpa_agent.recording.importing.private import CODE, is_secret, tokens_in
from rpa_agent.recording.importing.script import PRESSES, Event, Script, Unusable

_MOST_CLICKS_BEFORE = 3
_MAKES_ACCOUNT = re.compile(
    r"(?<![a-z])(new|add|create|register|sign.?up|invite|change|reset|edit|save|settings)(?![a-z])",
    re.IGNORECASE,
)
_TYPED = ("text", "password")
_WHO = re.compile(r"user|e-?mail|account|identi|name", re.IGNORECASE)
_ASIDE = re.compile(r"remember|keep|stay|show|reveal|checkbox|eye", re.IGNORECASE)


@dataclass
class Entry:
    url: str
    sign_in: SignIn | None = None
    one_time_code: bool = False
    typed: list[str] = field(default_factory=list, repr=False)
    """The secrets that the sign-in took, so that they can be kept out of the bot."""


def web_address(url: str) -> str | None:
    """The address without a user and password. None if it is no web address."""
    try:
        return checked_url(re.sub(r"(?<=//)[^/]*@", "", url, count=1))
    except InputError:
        return None


def take_entry(script: Script) -> Entry:
    """Take the opening address and the sign-in out of the script's events."""
    _mark_passwords(script.events)
    opening = []
    while script.events and script.events[0].kind in ("visit", "expect"):
        opening.append(script.events.pop(0))
    visits = [e for e in opening if e.kind == "visit" and web_address(e.value)]
    if not visits:
        raise Unusable("it does not start by opening an http:// or https:// address")
    # Whatever was open before the site itself, such as a search engine, is no part of the job.
    site = origin(web_address(visits[-1].value) or "")
    first = next(e for e in visits if origin(web_address(e.value) or "") == site)
    for event in opening[: opening.index(first)]:
        script.leave_out(event, "it comes before the site is opened.")
    script.events[:0] = opening[opening.index(first) + 1 :]
    entry = Entry(web_address(first.value) or "")
    parts = urlsplit(first.value)
    if parts.username and parts.password:
        entry.sign_in, entry.typed = SignIn(user=unquote(parts.username)), [unquote(parts.password)]
    elif taken := _sign_in_steps(script.events, first):
        _take_sign_in(script, entry, taken)
    if tokens_in(entry.url):
        first.value, entry.url = entry.url, f"{site}/"
        script.events.insert(0, first)
    return entry


def _mark_passwords(events: Sequence[Event]) -> None:
    """The last thing typed before "Sign in" is a password, unless it says who you are."""
    for n, event in enumerate(events):
        press = _press_after(events, n + 1) if event.kind == "fill" else None
        signs_in = press is not None and words.SIGN_IN.search(events[press].target.words)
        if signs_in and event.control == "text" and not _WHO.search(event.target.words):
            follows = any(earlier.kind == "fill" for earlier in events[:n])
            event.control = "password" if follows or "@" not in event.value else "text"


def _press_after(events: Sequence[Event], start: int) -> int | None:
    """Where the button that sends a field is, past such things as "Remember me"."""
    for n, event in enumerate(events[start:], start):
        aside = event.kind == "fill" and event.control == "checkbox"
        aside = aside or (event.kind == "click" and bool(_ASIDE.search(event.target.words)))
        if event.kind in PRESSES and (event.leads_to is not None or not aside):
            return n
        if not aside and event.kind not in ("hover", "expect"):
            break
    return None


def _sign_in_steps(events: Sequence[Event], first: Event) -> list[Event]:
    """The events up to the sign-in's last press, if the recording starts with one."""
    fills = [n for n, e in enumerate(events) if e.kind == "fill" and e.control in _TYPED]
    if len(fills) < 2 or (end := _press_after(events, fills[1] + 1)) is None:
        return []
    user, password = events[fills[0]], events[fills[1]]
    clicks = [e for e in events[: fills[0]] if e.kind in PRESSES]
    passed = (e.leads_to or e.value * (e.kind == "visit") for e in [first, *events[: fills[0]]])
    place = path_of(local([first.value, *filter(web_address, passed)][-1]))
    around = " ".join([place, *(e.target.words for e in [*clicks[-1:], events[end]])])
    # "Login" is also what forms call a user's name, so only the way there and the button count.
    makes = _MAKES_ACCOUNT.search(f"{around} {password.target.words}")
    says_so = bool(words.SIGN_IN.search(around))
    if is_secret(password):
        saves = _MAKES_ACCOUNT.search(events[end].target.name)
        signs_in = (says_so and not saves) or not (clicks or makes)
    else:
        signs_in = says_so and not makes
    if not signs_in:
        return []
    password.control = "password"
    if len(clicks) > _MOST_CLICKS_BEFORE or not (user.known and user.value):
        return []
    if len(fills) > 2 and fills[2] <= end + 2 and CODE.search(events[fills[2]].target.words):
        end = _press_after(events, fills[2] + 1) or fills[2]
    return list(events[: end + 1])


def _take_sign_in(script: Script, entry: Entry, taken: list[Event]) -> None:
    user, *secrets = [e for e in taken if e.kind == "fill" and e.control in _TYPED]
    entry.sign_in = SignIn(user=user.value)
    entry.one_time_code, entry.typed = len(secrets) > 1, [e.value for e in secrets]
    del script.events[: len(taken)]
    span = f"steps {taken[0].number} to {taken[-1].number}"
    script.remark(taken[0], f"{span} are the sign-in, which the bot does by itself when needed.")
    while script.events and script.events[0].kind == "expect":
        script.leave_out(script.events.pop(0), "it checks the sign-in, as the bot itself does.")
    way = [url for event in taken for url in [event.leads_to] if url and web_address(url)]
    if any(origin(url) != origin(entry.url) for url in way):
        script.remark(user, "the sign-in passes another origin, where a bot types no password.")
    # The bot goes back to the first address once it is signed in, and the recording did not.
    landing = web_address(taken[-1].leads_to or "")
    moved = landing and path_of(local(landing)) != path_of(local(entry.url))
    if landing and moved and not words.SIGN_IN.search(local(entry.url)) and not tokens_in(landing):
        script.events.insert(0, Event(taken[-1].number, taken[-1].command, "visit", value=landing))
