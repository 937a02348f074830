"""One sign-in's browser. Each has a process of its own, so every request has one owner."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from playwright.async_api import Dialog, Download, Error, Page

from rpa_agent.browser.guard import Guard
from rpa_agent.browser.launch import Launcher
from rpa_agent.browser.memory import Memory
from rpa_agent.browser.node import Node, Ref
from rpa_agent.browser.tab import (
    BrowserGone,
    Covered,
    PageChanged,
    Tab,
    node_from,
    page_call,
    page_script,
    translated,
)
from rpa_agent.model.address import origin
from rpa_agent.model.files import replacing
from rpa_agent.model.outcome import Stuck

_DECLINES = re.compile(
    r"reject|decline|deny|refuse|necessary|essential|no,? thanks|not now|skip|ablehnen", re.I
)
_CLOSES = re.compile(r"\W*(close.*|dismiss|got it|ok(ay)?|done|end tour|x( icon)?|[×✕])\W*", re.I)
_ACCEPTS = re.compile(r"accept|agree|allow|understand", re.I)


class Session:
    def __init__(
        self,
        launcher: Launcher,
        url: str,
        allow_read: Sequence[str] = (),
        state: Any = None,
        *,
        writes: bool = False,
    ) -> None:
        """`state` is what `state()` gave earlier: cookies and storage."""
        # Chromium sends a request again, below the guard, if a connection that it has used before, or
        # opened ahead, closes with no answer. A session that writes gives each request a new one.
        reuses = launcher.settings.keep_alive or not writes
        self._headers = None if reuses else {"Connection": "close"}
        self.url = url
        self.settings = launcher.settings
        self.answer: Callable[[str], str | None] = lambda question: None
        """What to say to a confirm() or a prompt(). None cancels it."""
        self.prompted = False
        """The last question was a prompt(), which takes text."""
        self.alerts: list[str] = []
        self.unanswered: list[str] = []
        self.downloads: list[Download] = []
        self.dismissed: list[str] = []
        self.memory = Memory()
        self.launcher, self._allow_read, self._state = launcher, allow_read, state
        self._tabs: list[Tab] = []
        self._windows_seen = self._windows_before = 0

    async def __aenter__(self) -> Self:
        self._browser = await self.launcher.launch(fresh_connections=self._headers is not None)
        try:
            with translated():
                await self._start()
        except BaseException:
            await self.close()
            raise
        return self

    async def _start(self) -> None:
        state = dict(self._state or {})
        per_tab = state.pop("session_storage", None)
        self.context = await self._browser.new_context(
            viewport=None if self.launcher.headed else {"width": 1440, "height": 1000},
            no_viewport=self.launcher.headed,
            storage_state=state or None,  # type: ignore[arg-type]
            extra_http_headers=self._headers,
            service_workers="block",
            reduced_motion="reduce",
        )
        self.guard = Guard(
            await self._browser.new_browser_cdp_session(), self.url, self._allow_read
        )
        await self.guard.start(self.context)
        await self.context.add_init_script(page_script())
        if per_tab:
            await self.on_each_page("restoreStorage", per_tab)
        self.context.on("dialog", self._dialog)
        await self._adopt(await self.context.new_page())
        for other in self._browser.contexts:  # a browser with a profile starts with a window
            for page in other.pages if other is not self.context else ():
                await page.close()
        self.guard.first_tab = self.tab.frame_id
        self.context.on("page", self._adopt)

    async def on_each_page(self, call: str, *args: Any) -> None:
        """Make one of `main.js`'s calls in each document from now on, before its own scripts."""
        with translated():
            await self.context.add_init_script(page_call(call, *args))

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        with suppress(Exception):  # a driver that died with the browser raises a bare Exception
            await self._browser.close()

    @property
    def alive(self) -> bool:
        return self._browser.is_connected() and not self._tabs[0].page.is_closed()

    async def _adopt(self, page: Page) -> None:
        tab = Tab(page, self.settings)
        page.on("download", lambda download: self.downloads.append(download))
        with suppress(Error):  # a window that only starts a download closes at once
            await tab.start()
            if self._tabs and self._windows_opened == self._windows_before:
                await page.close()  # a late one, from before the last fresh start
        self._tabs.append(tab)

    @property
    def _windows_opened(self) -> int:
        return sum(tab.windows_opened for tab in self._tabs)

    def leave_dialogs_to_person(self, asked: Callable[[str], None] = lambda question: None) -> None:
        self.context.remove_listener("dialog", self._dialog)
        # With no listener at all, Playwright would dismiss them.
        self.context.on("dialog", lambda d: None if d.type == "alert" else asked(d.message))

    async def _dialog(self, dialog: Dialog) -> None:
        self.prompted = dialog.type == "prompt"
        if dialog.type == "alert":
            self.alerts.append(dialog.message)
        reply = self.answer(dialog.message) if dialog.type in ("confirm", "prompt") else ""
        if reply is None:
            self.unanswered.append(dialog.message)
        with suppress(Error):
            await (
                dialog.dismiss() if reply is None else dialog.accept(reply or dialog.default_value)
            )

    @property
    def tab(self) -> Tab:
        """The newest window that is still open."""
        return next((t for t in reversed(self._tabs) if not t.page.is_closed()), self._tabs[0])

    async def settle(self, *, timers: bool = True) -> None:
        """Wait for the page, following it into a window that it opens, or back out of one."""
        while True:
            tab = self.tab
            try:
                await tab.settle(timers=timers)
            except BrowserGone:
                if tab is self.tab:
                    raise
            opened = self._windows_opened
            if opened > self._windows_seen:
                downloads = len(self.downloads)
                async for _ in tab.looks():
                    if self.tab is not tab or len(self.downloads) > downloads:
                        break
                self._windows_seen = opened
            if tab is self.tab:
                return

    async def open(self, url: str, *, timers: bool = False) -> None:
        """Start afresh at an address, in the first tab."""
        for tab in self._tabs[1:]:
            with suppress(Error):
                await tab.page.close()
        del self._tabs[1:]
        self._windows_seen = self._windows_before = self._windows_opened
        for notes in (self.alerts, self.unanswered, self.downloads):
            notes.clear()
        await self.tab.goto(url, timers=timers)

    async def click(self, ref: Ref, *, hover: bool = False) -> None:
        """Click, waiting out a spinner or dismissing a banner that is in the way."""
        tab, cover = self.tab, None
        async for _ in tab.looks():
            try:
                return await tab.click(ref, hover=hover)
            except Covered as error:
                cover = error
                if not await self.dismiss_nuisance():
                    await tab.call("clickAway", ref)  # a calendar or a list may have stayed open
            except BrowserGone:
                if tab is self.tab:
                    raise
                return None  # the click closed its own window
        raise cover or PageChanged("the page changed under the bot.")

    async def dismiss_nuisance(self) -> bool:
        """Close a cookie banner or a tour, declining where there is a choice."""
        for frame, chain, described in await self.tab.each_frame("nuisance"):
            buttons = [node_from(facts, frame, chain) for facts in described if not facts["href"]]
            choices = (
                [b for b in buttons if _DECLINES.search(b.name)]
                or [b for b in buttons if _CLOSES.fullmatch(b.name)]
                or [b for b in buttons if _ACCEPTS.search(b.name) and len(buttons) == 1]
            )
            if choices:
                with suppress(Covered, PageChanged):
                    await self.tab.click(choices[0].ref)
                    self.dismissed.append(choices[0].name)
                    await self.settle()
                    return True
        return False

    async def download(self, node: Node, folder: Path) -> Path:
        """Save the file that a link or a button gives, under a name that is safe anywhere."""
        tab, count = self.tab, len(self.downloads)
        if node.href and not node.scripted and origin(node.href) == origin(tab.url):
            await tab.call("saveLink", node.ref)
        else:
            await self.click(node.ref)
        async for _ in tab.looks(self.settings.timeout):
            if len(self.downloads) > count:
                name = re.sub(r"[^\w.() -]", "_", self.downloads[count].suggested_filename)
                path = folder / (name.strip(". ")[-120:] or "download")
                with translated(), replacing(path) as draft:
                    await self.downloads[count].save_as(draft)
                return path
        raise Stuck(f'"{node.name}" gave no file.')

    async def state(self) -> dict[str, Any]:
        with translated():
            state: dict[str, Any] = dict(await self.context.storage_state(indexed_db=True))
        with suppress(PageChanged, BrowserGone):
            state["session_storage"] = await self._tabs[0].call("savedStorage")
        return state

    async def screenshot(self, path: Path, hide: Sequence[str] = ()) -> bool:
        """A picture of the page with the texts in `hide` blotted out. False if none could be had."""
        with suppress(Error, TimeoutError, PageChanged, BrowserGone):
            async with asyncio.timeout(self.settings.patience):
                await self.tab.shrink(False)
                await self.tab.each_frame("blot", list(hide))
                await self.tab.page.screenshot(path=path, full_page=True)
                return True
        return False
