"""What the crawler leaves alone, and the requests that it lets out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from rpa_agent.browser.guard import Guard, Request
from rpa_agent.browser.node import Node
from rpa_agent.model import words
from rpa_agent.model.address import local, origin, path_of, query_of
from rpa_agent.recording.addresses import TOKEN_KEY

_FILE = re.compile(
    r"\.(pdf|zip|gz|tgz|bundle|csv|tsv|xlsx?|docx?|odt|txt|json|xml|rss|atom|ics|png|jpe?g|gif|svg|patch|diff)$"
    r"|(^|/)(download|export|rss|feed)(/|$)",
    re.IGNORECASE,
)
_ASSET = re.compile(r"\.(html|m?js|css|svg|wasm|woff2?)$")
_DOWNLOADS = re.compile(r"(download|export)\b", re.IGNORECASE)

_SETS_PREFERENCE = re.compile(r"(set[-_]?)?(lang(uage)?|locale|theme|skin)", re.IGNORECASE)

SIGNS_OUT, MAY_CHANGE, IS_FILE = "signs out", "may change or destroy data", "is a file"
OTHER_ORIGIN, API_CONSOLE = "is on another origin", "is an API console"


def _worded(url: str) -> str:
    """The words of an address that could be a verb: `deleteUser` as well as `delete`."""
    address = local(url)
    values = [f"{key} {value}" for key, value in query_of(address) if "/" not in value]
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join([path_of(address), *values]))


def _sets_preference(url: str) -> bool:
    """Sites commonly save a person's language or theme on a plain GET of the page."""
    return any(value and _SETS_PREFERENCE.fullmatch(key) for key, value in query_of(local(url)))


def reason_to_skip(name: str, url: str, allow_read: Sequence[str] = ()) -> str | None:
    """Why a link is not followed."""
    address = _worded(url)
    if words.SIGN_OUT.search(f"{name} {address}"):
        return SIGNS_OUT
    if any(fnmatchcase(f"GET {url}", f"*{pattern}*") for pattern in allow_read):
        return None
    signed = any(TOKEN_KEY.fullmatch(key) and len(value) > 7 for key, value in query_of(local(url)))
    if words.DESTRUCTIVE.search(f"{name} {address}") or words.ACTS_AT_ONCE.match(name):
        return MAY_CHANGE
    if re.search(r"swagger|api-?docs|redoc|graphiql", local(url), re.IGNORECASE):
        return API_CONSOLE
    if _sets_preference(url):
        return MAY_CHANGE
    if _FILE.search(path_of(local(url))) or _DOWNLOADS.match(name):
        return IS_FILE
    return MAY_CHANGE if signed or words.ACTS_AT_ONCE.search(address) else None


def must_be_sealed(node: Node) -> bool:
    """Whether even a GET that this button sends could be a write."""
    if node.href and reason_to_skip(node.name, node.href) == MAY_CHANGE:
        return True
    if (
        node.language
        or words.DESTRUCTIVE.search(node.name)
        or words.CHANGES_STATE.search(node.name)
    ):
        return True
    return node.submits and not (searches(node) or words.GOES_ON.search(node.name))


def takes_samples(node: Node) -> bool:
    """Whether to fill its form first. A search is sent as it stands: it may save what it gets."""
    ends_a_form = node.submits or (node.within("dialog") and node.role == "button")
    named = words.GOES_ON.search(node.name) or words.CHANGES_STATE.search(node.name)
    return (
        bool(ends_a_form or named) and not node.control and not (searches(node) and not node.posts)
    )


def searches(node: Node) -> bool:
    return bool(words.SEARCHES.search(node.name)) or node.within("search")


def downloads(node: Node) -> bool:
    return bool(_DOWNLOADS.match(node.name))


@dataclass
class ReadOnly:
    """The crawler's policy for the guard."""

    guard: Guard
    site: str
    allow_read: Sequence[str]
    mode: Literal["reads", "sealed", "writes"] = "reads"
    """"sealed" lets nothing out. "writes" is for --allow-writes."""
    writes: list[Request] = field(default_factory=list)
    """The requests that may write, stopped or not, since this was last emptied."""
    left_site: bool = False

    async def __call__(self, request: Request) -> bool:
        if request.kind == "Ping":
            return False
        away = request.kind != "Socket" and origin(request.url) != origin(self.site)
        if away and request.kind == "Document" and await self.guard.is_top_level(request):
            self.left_site = True
            return False
        if request.kind == "XHR" and not request.may_write and _ASSET.search(request.url):
            return True
        reason = reason_to_skip("", request.url, self.allow_read)
        risky = reason == SIGNS_OUT or bool(
            reason == MAY_CHANGE and request.kind != "Other" and _by_verb(request)
        )
        if (
            request.may_write
            or risky
            or (self.mode == "sealed" and request.kind not in ("Other", "Socket"))
        ):
            self.writes.append(request)
            request.writes = self.mode == "writes" and not risky
            return request.writes
        return True


def _by_verb(request: Request) -> bool:
    """A page's own requests carry tokens and odd words, so only its path's last words count."""
    if request.kind == "Document":
        return bool(words.DESTRUCTIVE.search(_worded(request.url)))
    path = re.sub(
        r"(?<=[a-z])(?=[A-Z])", " ", " ".join(path_of(local(request.url)).split("/")[-2:])
    )
    commands = [
        value
        for key, value in query_of(request.url)
        if key.lower() in ("action", "do", "op", "cmd")
    ]
    return any(
        words.DESTRUCTIVE.search(t) or words.ACTS_AT_ONCE.search(t) for t in [path, *commands]
    )
