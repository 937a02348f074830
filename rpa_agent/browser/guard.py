"""The gate that every request passes before it leaves the browser.

It listens on the browser's own CDP session, so that frames, pop-ups and workers pass it too, and
the browser's cache stays on, which it does not under Playwright's routing.
"""

from __future__ import annotations

import asyncio
import base64
import json
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from fnmatch import fnmatchcase
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, WebSocketRoute

from rpa_agent.browser.memory import Memory
from rpa_agent.model.address import origin, query_of

_GUARDED_TYPES = ("Document", "XHR", "Fetch", "Ping", "Other")
_USUAL_WAIT_S = 5.0
_MOST_NOTED = 1000
_LONGEST_REPLY = 2**18
_READ_METHODS = {"GET", "HEAD", "OPTIONS"}
_RENEWS_SIGN_IN = re.compile(
    r"(auth|token|session|jwt)[-_/]?(refresh|renew)|refresh[-_]?token|/api/renew$", re.IGNORECASE
)
_HEARTBEAT = re.compile(r'[235]|[23]probe|40|"?p[io]ng"?|\{"(type|op|event)":\s*"p[io]ng"\}', re.I)
_GRAPHQL_NOISE = re.compile(r'"""[\s\S]*?"""|"(?:\\.|[^"\\])*"|#[^\n]*')


@dataclass
class Request:
    method: str
    url: str
    kind: str
    """Document, XHR, Ping, Socket, …"""
    may_write: bool
    frame: str = ""
    writes: bool = False
    """Set by a policy that counts it as a write, to learn its answer."""
    status: int | None = None
    """The answer's status; 0 if the connection failed."""
    answered: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(frozen=True)
class Document:
    """A page as the site sent it."""

    url: str
    body: bytes
    headers: dict[str, str]


@dataclass
class Reader:
    """Sees each HTML page that the first tab gets with status 200, before the tab does."""

    withholds: Callable[[Document], Awaitable[bool]]
    """True leaves the tab on the page that it has."""
    replies: dict[str, str] = field(default_factory=dict)
    """By address, in base64: the site's short answers to what scripts have read."""


Policy = Callable[[Request], Awaitable[bool]]
"""Says whether a request may leave."""


async def allow_everything(request: Request) -> bool:
    return True


async def allow_reads(request: Request) -> bool:
    return not request.may_write


def is_graphql_query(body: bytes) -> bool:
    """Whether the body holds GraphQL operations, all of which are queries."""
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        return False
    operations = parsed if isinstance(parsed, list) else [parsed]
    for operation in operations:
        if not isinstance(operation, dict) or not isinstance(operation.get("query"), str):
            return False
        if not set(operation) <= {"query", "variables", "operationName", "extensions", "id"}:
            return False
        depth, outside = 0, ""
        for char in _GRAPHQL_NOISE.sub(" ", operation["query"]):
            outside += char if depth == 0 else ""
            depth += (char in "{(") - (char in "})")
        starts_well = re.match(r"\s*(\{|(query|fragment)\b[^{]*\{)", outside)
        if not starts_well or re.search(r"(^|\{)[\s,]*(mutation|subscription)\b", outside):
            return False
    return bool(operations)


def _headers(answer: dict[str, Any]) -> dict[str, str]:
    return {one["name"].lower(): one["value"] for one in answer.get("responseHeaders", ())}


def is_short(headers: dict[str, str]) -> bool:
    length = headers.get("content-length", "")
    return length.isdecimal() and int(length) <= _LONGEST_REPLY


def asked_wait(answer: dict[str, Any]) -> float | None:
    """What a 429, or a 503 with Retry-After, asks for: a number of seconds or a date."""
    status, after = (
        answer.get("responseStatusCode"),
        _headers(answer).get("retry-after", "").strip(),
    )
    if status in (429, 503) and after:
        with suppress(ValueError):
            if after.isdecimal():
                return float(after)
            return max(0.0, parsedate_to_datetime(after).timestamp() - time.time())
    return _USUAL_WAIT_S if status == 429 else None


class Guard:
    def __init__(self, cdp: CDPSession, site: str, allow_read: Sequence[str]) -> None:
        self.policy: Policy = allow_reads
        self.credentials: Callable[[], tuple[str, str]] | None = None
        """For HTTP Basic, on the site's own origin only."""
        self.challenged = False
        self.wait: float | None = None
        """The seconds for which the site has asked to be left alone."""
        self.let_out = asyncio.Event()
        """Set whenever a request has left."""
        self.first_tab = ""
        """The id of its main frame."""
        self.requested: set[str] = set()
        """The addresses since that tab got its page, up to a limit."""
        self.reader: Reader | None = None
        self.memory: Memory | None = None
        """While it is set, it may answer the reads that scripts make."""
        self._cdp, self._site = cdp, origin(site)
        self._allow_read = [f"*{pattern}*" for pattern in allow_read]
        self._unanswered: dict[str, Request] = {}
        self._tried_credentials: set[str] = set()
        self._socket_order = asyncio.Lock()

    async def start(self, context: BrowserContext) -> None:
        self._cdp.on("Fetch.requestPaused", self._paused)
        self._cdp.on("Fetch.authRequired", self._authenticate)
        patterns = [{"resourceType": kind} for kind in _GUARDED_TYPES]
        await self._cdp.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
        await context.route_web_socket(re.compile(""), self._relay)

    async def is_top_level(self, request: Request) -> bool:
        """Whether it loads a tab or a window, as opposed to a frame in one."""
        try:
            target = await self._cdp.send("Target.getTargetInfo", {"targetId": request.frame})
        except Error:
            return False
        return request.kind == "Document" and bool(target["targetInfo"]["type"] == "page")

    def _may_write(self, method: str, url: str, body: bytes) -> bool:
        if method in _READ_METHODS:
            overrides = (value for key, value in query_of(url) if key == "_method")
            return any(value.upper() not in _READ_METHODS for value in overrides)
        named = any(fnmatchcase(f"{method} {url}", pattern) for pattern in self._allow_read)
        return not (
            named or _RENEWS_SIGN_IN.search(url.partition("?")[0]) or is_graphql_query(body)
        )

    def _is_own(self, event: dict[str, Any]) -> bool:
        return origin(event["request"]["url"]) == self._site

    async def _paused(self, event: dict[str, Any]) -> None:
        ticket = {"requestId": event["requestId"]}
        with suppress(Error):  # the page may be gone by now
            if "responseStatusCode" in event or "responseErrorReason" in event:
                await self._answered(event, ticket)
                return
            sent = event["request"]
            parts = sent.get("postDataEntries", ())
            body = b"".join(base64.b64decode(part.get("bytes", "")) for part in parts)
            may_write = self._may_write(sent["method"], sent["url"], body)
            request = Request(
                sent["method"], sent["url"], event["resourceType"], may_write, event["frameId"]
            )
            if len(self.requested) < _MOST_NOTED:
                self.requested.add(request.url)
            if (
                self.memory
                and self._is_scripts_read(event)
                and (known := self.memory.recall(request.url))
            ):
                await self._cdp.send(known[0], {**ticket, **known[1]})
            elif await self.policy(request):
                if request.writes:
                    self._unanswered[event["requestId"]] = request
                watched = request.writes or request.kind in ("Document", "XHR", "Fetch")
                await self._cdp.send(
                    "Fetch.continueRequest", {**ticket, "interceptResponse": watched}
                )
                self.let_out.set()
            elif request.kind == "Document":
                # "No content" leaves the page as it is, where an error would replace it.
                await self._cdp.send("Fetch.fulfillRequest", {**ticket, "responseCode": 204})
            else:
                await self._cdp.send("Fetch.failRequest", {**ticket, "errorReason": "Aborted"})

    def _is_scripts_read(self, event: dict[str, Any]) -> bool:
        asked = event["resourceType"] in ("XHR", "Fetch") and event["request"]["method"] == "GET"
        return asked and self._is_own(event)

    async def _answered(self, event: dict[str, Any], ticket: dict[str, str]) -> None:
        status, url, headers = (
            event.get("responseStatusCode", 0),
            event["request"]["url"],
            _headers(event),
        )
        if (wait := asked_wait(event)) is not None and self._is_own(event):
            self.wait = max(wait, self.wait or 0)
        if request := self._unanswered.pop(event["requestId"], None):
            request.status = status
            request.answered.set()
        reader, memory = self.reader, self.memory
        if is_page := event["resourceType"] == "Document" and event["frameId"] == self.first_tab:
            self.requested.clear()
        if status == 200 and is_page and reader and "text/html" in headers.get("content-type", ""):
            body = await self._body(ticket)
            if body and await reader.withholds(Document(url, base64.b64decode(body), headers)):
                await self._cdp.send("Fetch.fulfillRequest", {**ticket, "responseCode": 204})
                return
        elif status == 200 and self._is_scripts_read(event) and is_short(headers):
            if reader is not None and (body := await self._body(ticket)):
                reader.replies[url] = body
            elif memory and memory.wants(url, headers) and (body := await self._body(ticket)):
                memory.note(url, headers, body)
        await self._cdp.send("Fetch.continueRequest", ticket)

    async def _body(self, ticket: dict[str, str]) -> str:
        """A paused answer's body in base64, or nothing if it broke off."""
        with suppress(Error):
            answer = await self._cdp.send("Fetch.getResponseBody", ticket)
            return str(answer["body"]) if answer["base64Encoded"] else ""
        return ""

    async def _authenticate(self, event: dict[str, Any]) -> None:
        challenge, answer = event["authChallenge"], {"response": "CancelAuth"}
        if challenge.get("source") == "Proxy":
            answer = {"response": "Default"}
        elif origin(challenge["origin"]) == self._site:
            self.challenged = True
            # A second challenge means a wrong password, and repeating it could lock the account.
            if self.credentials and event["requestId"] not in self._tried_credentials:
                self._tried_credentials.add(event["requestId"])
                user, password = self.credentials()
                answer = {"response": "ProvideCredentials", "username": user, "password": password}
        with suppress(Error):
            await self._cdp.send(
                "Fetch.continueWithAuth",
                {"requestId": event["requestId"], "authChallengeResponse": answer},
            )

    def _relay(self, page_side: WebSocketRoute) -> None:
        server = page_side.connect_to_server()

        async def forward(message: str | bytes) -> None:
            body = message.encode() if isinstance(message, str) else message
            beat = _HEARTBEAT.fullmatch(body[:40].decode("latin-1"))
            may_write = not beat and self._may_write("SEND", page_side.url, body)
            # A socket has no answer to wait for.
            request = Request("SEND", page_side.url, "Socket", may_write, status=200)
            async with self._socket_order:
                if await self.policy(request):
                    server.send(message)

        page_side.on_message(forward)
