"""Signing in: forms of one or two steps, one-time codes, and HTTP Basic."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rpa_agent.browser.guard import allow_everything
from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged
from rpa_agent.model import words
from rpa_agent.model.address import local, origin
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import Secrets, site_secret
from rpa_agent.model.sitemap import SignIn

_USER = re.compile(r"user|e-?mail|login|account|identi|benutzer|usuario|utilisateur", re.I)
_CODE = re.compile(
    r"one.?time|otp|2fa|mfa|two.?factor|authenticat|verification|passcode|\bcode\b", re.I
)
_SENDS = re.compile(
    rf"{words.SIGN_IN.pattern}|next|continue|verify|submit|confirm|^ok$|^go$|enter", re.I
)
_ELSEWHERE = re.compile(r"\b(with|using|via|forgot|reset|show|passkey|sso)\b", re.I)
_BARE_PAGE = 25
"""A page that only asks who you are has at most this many effective elements."""


class SignInError(InputError):
    """Trying again could lock the account, so this stops the whole run."""


class Prompt(NamedTuple):
    """What a page asks of someone who is signed out."""

    kind: Literal["password", "user", "code", "link"]
    fields: list[Node]
    button: Node | None


def _about(node: Node) -> str:
    return " ".join([node.name, *node.aliases, node.html_name, node.html_id, node.type])


def read_prompt(nodes: Sequence[Node], url: str, *, expecting_code: bool = False) -> Prompt | None:
    if any(words.SIGN_OUT.search(n.name) for n in nodes if not n.control) and not expecting_code:
        return None
    typed = [
        n for n in nodes if n.control in ("text", "password", "autocomplete") and n.tag == "input"
    ]

    def button(beside: Node) -> Node | None:
        near = [n for n in nodes if n.role == "button" and n.form in (beside.form, "")]
        near = [n for n in near if not _ELSEWHERE.search(n.name)]
        named = [n for n in near if _SENDS.search(n.name)]
        return next(
            iter([n for n in named if n.submits] or named or [n for n in near if n.submits]), None
        )

    codes = [n for n in typed if _CODE.search(_about(n))]
    if expecting_code and len(nodes) <= _BARE_PAGE + len(typed) and (codes or len(typed) in (6, 8)):
        boxes = typed if len(typed) in (6, 8) else codes[:1]
        return Prompt("code", boxes, button(boxes[0]))
    says_so = bool(words.SIGN_IN.search(local(url)))
    for password in (n for n in typed if n.control == "password"):
        form = [n for n in typed if (n.form, n.frame) == (password.form, password.frame)]
        send = button(password)
        labelled = send is not None and words.SIGN_IN.search(send.name)
        bare = len(nodes) <= _BARE_PAGE and len(form) <= 2 and "new-password" not in password.type
        if sum(n.control == "password" for n in form) == 1 and (labelled or says_so or bare):
            before = form[: form.index(password)]
            user = [n for n in before if _USER.search(_about(n))] or before
            return Prompt("password", [*user[-1:], password], send)
    if len(typed) == 1 and len(nodes) <= _BARE_PAGE and _USER.search(_about(typed[0])):
        send = button(typed[0])
        if says_so or "username" in typed[0].type or (send and words.SIGN_IN.search(send.name)):
            return Prompt("user", typed, send)
    for node in nodes:
        if not node.control and words.SIGN_IN.fullmatch(node.name.partition("/")[0].strip()):
            return Prompt("link", [], node)
    return None


@dataclass
class Account:
    """Who signs in. Sessions that share an account sign in one at a time, until the password has been
    accepted with no one-time code.
    """

    site: str
    sign_in: SignIn
    secrets: Secrets
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _refusal: SignInError | None = None
    _last_code: str = ""
    _proven: bool = False

    @property
    def password(self) -> str:
        return self.secrets.get(site_secret(self.site))

    async def prompt(self, session: Session, *, expecting_code: bool = False) -> Prompt | None:
        tab = session.tab
        async for _ in tab.looks():
            with suppress(PageChanged):
                if nodes := await tab.scan():
                    return read_prompt(nodes, tab.url, expecting_code=expecting_code)
                if (await tab.call("report", False))["lines"]:
                    break
        return None

    async def enter(self, session: Session, *, fresh: bool = False) -> bool:
        """Open the site's first screen, signed in. Returns whether that took a sign-in."""
        if self.sign_in.user and not self.sign_in.by_hand:
            password = self.password
            session.guard.credentials = lambda: (self.sign_in.user, password)
        await session.open(session.url, timers=fresh)
        await self._check_basic(session)
        away = origin(session.tab.url) != origin(session.url)
        prompt = await self.prompt(session)
        if self.sign_in.by_hand and (prompt or away):
            raise SignInError(
                f"The sign-in to {self.site} has ended. Renew it with `rpa login {self.site}`."
            )
        if prompt is None:
            if fresh and not (session.guard.challenged or self.sign_in.by_hand):
                raise SignInError(
                    f"Found no sign-in form at {session.url}. Give the address of the sign-in "
                    "page, or sign in by hand with --by-hand, or leave out --user."
                )
            return False
        async with nullcontext() if self._proven else self._turn:
            if self._refusal:
                raise self._refusal
            policy, session.guard.policy = session.guard.policy, allow_everything
            try:
                await self._answer(session, prompt)
                self._proven = not self._last_code
            except SignInError as error:
                self._refusal = error
                raise
            finally:
                session.guard.policy = policy
        landing = session.tab.url
        await session.open(session.url, timers=True)
        if await self.prompt(session):  # the address that was given always shows the form
            session.url = landing
            await session.open(landing, timers=True)
        return True

    async def _check_basic(self, session: Session) -> None:
        if session.guard.challenged and await session.tab.call("pageStatus") == 401:
            raise SignInError(self._refused("HTTP Basic answered 401"))

    def _refused(self, why: str) -> str:
        return self.secrets.mask(
            f'Could not sign in as "{self.sign_in.user}": {why.rstrip(".")}. Check --user and '
            f"the secret {site_secret(self.site)}."
        )

    async def _answer(self, session: Session, first: Prompt) -> None:
        """Give each thing once. Being asked for it again means that it was wrong."""
        prompt: Prompt | None = first
        given: set[str] = set()
        while prompt is not None:
            tab = session.tab
            if prompt.kind in given or (prompt.kind == "user" and "password" in given):
                errors = (await tab.call("report", False))["errors"]
                raise SignInError(
                    self._refused(
                        f'the site says "{errors[0]}"' if errors else "the site asked again"
                    )
                )
            given.add(prompt.kind)
            for node, text in zip(prompt.fields, await self._texts(prompt), strict=False):
                here = origin(node.ref.frame.url)
                if here != origin(session.url):
                    raise SignInError(
                        f"The sign-in form is on {here}, and a password is only typed into the "
                        "origin that you give. Use that address, or sign in by hand with --by-hand."
                    )
                await tab.call("typeInto", node.ref, text)
            await self._send(session, prompt)
            await self._check_basic(session)
            asked = prompt.kind
            async for _ in tab.looks():
                prompt = await self.prompt(session, expecting_code="password" in given)
                if prompt is None or prompt.kind != asked:
                    break
                with suppress(PageChanged):
                    if (await tab.call("report", False))["errors"]:
                        break
        if "password" not in given and not session.guard.challenged:
            raise SignInError(
                f"Found no password field at {session.tab.url}. Sign in by hand with --by-hand."
            )

    async def _send(self, session: Session, prompt: Prompt) -> None:
        with suppress(PageChanged):  # a code's last box may send the form by itself
            await session.settle(timers=prompt.kind == "code")
            if prompt.button is not None:
                await session.click(prompt.button.ref)
            else:
                await session.tab.press("Enter", prompt.fields[-1].ref)
        await session.settle()

    async def _texts(self, prompt: Prompt) -> Sequence[str]:
        if prompt.kind == "code":
            code = await self._code()
            return code if len(prompt.fields) > 1 else [code]
        user = self.sign_in.user
        return [self.password if node.control == "password" else user for node in prompt.fields]

    async def _code(self) -> str:
        import pyotp

        name = site_secret(self.site, "TOTP")
        try:
            generator = pyotp.TOTP(self.secrets.get(name).replace(" ", ""))
            left = generator.interval - time.time() % generator.interval
            # A site takes each code once, and one about to expire would arrive too late.
            if generator.now() == self._last_code or left < 1:
                await asyncio.sleep(left)
            self._last_code = generator.now()
        except ValueError:
            raise SignInError(f"The secret {name} is not a base32 TOTP key.") from None
        return self._last_code
