"""One page of the browser: asking its script, clicking in it, and waiting for it."""

from __future__ import annotations

import asyncio
import json
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import ElementHandle, Error, Frame, Page
from playwright.async_api import TimeoutError as PlaywrightTimeout

from rpa_agent.browser.node import Node, Ref
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.settings import Settings

_CALL = "async ([name, args]) => JSON.stringify((await __rpa(name, JSON.parse(args))) ?? null)"
_CHANGED = ("rpa: detached", "context was destroyed", "detached", "navigat", "__rpa is not defined")
_NAVIGATION_START_S = 1.0
_CORNER = {"width": 64, "height": 64}


class PageChanged(Stuck):
    """The page moved on while it was being looked at. Looking again may work."""


class Covered(Stuck):
    """Something is in front of the element."""


class Unreachable(Stuck):
    """The site did not answer."""


class BrowserGone(Stuck):
    """The browser or its page has closed or crashed."""


class Habit(NamedTuple):
    """How a scripted control behaved last time."""

    opener: int
    """Which of the things around it opened it."""
    openers: int
    plain: bool = False
    """Its list came up in the page, took no menu, button or key, and left the choice showing."""


@cache
def page_script() -> str:
    """All of `js/` in one scope, with `main.js` last."""
    sources = [
        file for file in files(__package__).joinpath("js").iterdir() if file.name.endswith(".js")
    ]
    sources.sort(key=lambda file: (file.name == "main.js", file.name))
    body = "\n".join(file.read_text("utf-8") for file in sources)
    return f'if (!("__rpa" in window)) (() => {{\n{body}\n}})();'


def page_call(name: str, *args: Any) -> str:
    """A script that makes one of `main.js`'s calls."""
    return f"__rpa(...{json.dumps([name, args])})"


@contextmanager
def translated() -> Iterator[None]:
    """Playwright's errors as ours. Only the first line: its call log can quote typed text."""
    try:
        yield
    except (TimeoutError, PlaywrightTimeout):
        raise Unreachable("the page did not respond in time.") from None
    except Error as error:
        cause = error.message.splitlines()[0].partition(": ")[2] or "the browser failed"
        if "net::" in cause:
            raise Unreachable(f"the site cannot be reached ({cause.split()[0]}).") from None
        if "closed" in cause or "crashed" in cause:
            raise BrowserGone("the browser closed.") from None
        if any(sign in error.message for sign in _CHANGED):
            raise PageChanged("the page changed under the bot.") from None
        raise Stuck(f"{cause}.") from None


class Tab:
    def __init__(self, page: Page, settings: Settings) -> None:
        self.page, self.settings = page, settings
        self.documents = 0
        """How many documents it has loaded."""
        self.windows_opened = 0
        self.brisk = False
        """Waits run the page's short timers and frames at once."""
        self.habits: dict[object, Habit] = {}
        """By a scripted control's key."""
        self._arrived = asyncio.Event()
        self._arrived.set()
        self._departures = 0
        self._small = False

    async def start(self) -> None:
        self.page.set_default_timeout(self.settings.timeout * 1000)
        self._cdp = cdp = await self.page.context.new_cdp_session(self.page)
        self.frame_id = main = (await cdp.send("Target.getTargetInfo"))["targetInfo"]["targetId"]

        def depart(event: dict[str, Any]) -> None:
            if event["frameId"] != main or event.get("disposition", "currentTab") != "currentTab":
                return
            self._departures += 1
            self._arrived.clear()
            if "reason" in event:  # only requested so far, and the page may still call it off
                loop = asyncio.get_running_loop()
                loop.call_later(_NAVIGATION_START_S, called_off, self._departures)

        def called_off(departure: int) -> None:
            if departure == self._departures:
                self._arrived.set()

        def arrive(event: dict[str, Any]) -> None:
            if event["frameId"] == main:
                self._arrived.set()

        def committed(frame: Frame) -> None:
            if frame is self.page.main_frame:
                self._arrived.set()

        def count_document(event: dict[str, Any]) -> None:
            self.documents += event["frame"]["id"] == main

        def window_opened(event: dict[str, Any]) -> None:
            self.windows_opened += 1

        cdp.on("Page.frameRequestedNavigation", depart)
        cdp.on("Page.frameStartedLoading", depart)
        cdp.on("Page.frameStoppedLoading", arrive)
        cdp.on("Page.frameNavigated", count_document)
        cdp.on("Page.windowOpen", window_opened)
        self.page.on("domcontentloaded", lambda page: committed(page.main_frame))
        self.page.on("close", lambda _: self._arrived.set())
        self.page.on("crash", lambda _: self._arrived.set())
        await cdp.send("Page.enable")

    @property
    def url(self) -> str:
        return self.page.url

    async def call(self, name: str, *args: Any, frame: Frame | None = None) -> Any:
        """Run one of `main.js`'s calls, in the frame of its first element unless one is given."""
        refs = [arg for arg in args if isinstance(arg, Ref)]
        frame = frame or (refs[0].frame if refs else self.page.main_frame)
        plain = [{"ref": arg.number} if isinstance(arg, Ref) else arg for arg in args]
        with translated():
            async with asyncio.timeout(self.settings.timeout + 2):
                if self.brisk and frame is self.page.main_frame:
                    text = json.dumps([name, json.dumps(plain)])
                    return json.loads((await self._evaluate(f"({_CALL})({text})"))["value"])
                return json.loads(await frame.evaluate(_CALL, [name, json.dumps(plain)]))

    async def _evaluate(self, script: str) -> Any:
        """In the main frame, without the helpers that Playwright first compiles in each document."""
        options = {"expression": script, "awaitPromise": True, "userGesture": True}
        try:
            answer = await self._cdp.send("Runtime.evaluate", options)
        except Error as error:
            if self.page.is_closed() or "crashed" in error.message:
                raise
            raise PageChanged("the page changed under the bot.") from None
        if "exceptionDetails" in answer:
            raise Error(f"Script: {answer['result'].get('description', '')}")
        return answer["result"]

    async def set_files(self, ref: Ref, paths: Sequence[Path]) -> None:
        with translated():
            if not (self.brisk and ref.frame is self.page.main_frame):
                return await (await self.handle(ref)).set_input_files(paths)
            element = await self._evaluate(page_call("element", {"ref": ref.number}))
            chosen = {"objectId": element["objectId"], "files": [str(p.resolve()) for p in paths]}
            await self._cdp.send("DOM.setFileInputFiles", chosen)
            return None

    async def shrink(self, small: bool) -> None:
        """Have a headless browser draw only a corner of the page, whose layout stays as it is."""
        size = self.page.viewport_size
        if size is not None and small != self._small:
            self._small = small
            with suppress(Error):
                await self._cdp.send("Emulation.setVisibleSize", _CORNER if small else {**size})

    async def fetch(self, url: str) -> str | None:
        """GET it with the page's cookies, even in mid-navigation. A 200's body, in base64."""
        options = {"disableCache": False, "includeCredentials": True}
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self.settings.patience):
                asked = {"frameId": self.frame_id, "url": url, "options": options}
                got = (await self._cdp.send("Network.loadNetworkResource", asked))["resource"]
                if "stream" in got:
                    part = await self._cdp.send("IO.read", stream := {"handle": got["stream"]})
                    await self._cdp.send("IO.close", stream)
                    data = part["data"]
                    body = data if part.get("base64Encoded") else b64encode(data.encode()).decode()
                    return str(body) if got["httpStatusCode"] == 200 else None
        return None

    @property
    def limit_ms(self) -> float:
        """How long the page's own script waits for it to come to rest."""
        return 1000 * min(self.settings.timeout, 2 * self.settings.patience)

    async def handle(self, ref: Ref) -> ElementHandle:
        with translated():
            found = await ref.frame.evaluate_handle('ref => __rpa("element", [{ref}])', ref.number)
        element = found.as_element()
        assert element is not None
        return element

    async def frames(self) -> list[tuple[Frame, tuple[str, ...]]]:
        """The page and its visible frames, each with its chain of names."""
        found: list[tuple[Frame, tuple[str, ...]]] = [(self.page.main_frame, ())]
        for parent, chain in found:
            for child in parent.child_frames:
                if child.url and not child.is_detached():
                    with suppress(Error):
                        owner = await child.frame_element()
                        name = await owner.evaluate('el => __rpa("frameName", [el])')
                        await owner.dispose()
                        if name is not None:
                            found.append((child, (*chain, name)))
        return found

    async def each_frame(self, name: str, *args: Any) -> list[tuple[Frame, tuple[str, ...], Any]]:
        """A call's answer from the page and from each frame that is ready to give one."""
        answers = []
        for frame, chain in await self.frames():
            with suppress(*((PageChanged,) if chain else ())):
                answers.append((frame, chain, await self.call(name, *args, frame=frame)))
        return answers

    async def scan(self, **options: Any) -> list[Node]:
        """The effective elements that can be used now. The options are `scan`'s in describe.js."""
        return [
            node_from(facts, frame, chain)
            for frame, chain, described in await self.each_frame("scan", options)
            for facts in described
        ]

    async def goto(self, url: str, *, timers: bool = False) -> None:
        with translated():
            # A change of route alone would keep the page, and whatever state it is in.
            if "#" in url and url.partition("#")[0] == self.url.partition("#")[0]:
                await self.page.goto("about:blank")
            await self.page.goto(url, wait_until="commit")
        await self.settle(timers=timers)

    async def settle(self, *, timers: bool = True, limit: float | None = None) -> None:
        """Wait until the page has finished reacting. With `timers`, that includes debounces."""
        deadline = time.monotonic() + self.settings.timeout
        limit_ms = 1000 * limit if limit else self.limit_ms
        while True:
            with translated():
                async with asyncio.timeout(deadline - time.monotonic()):
                    await self._arrived.wait()
            departures = self._departures
            try:
                for *_, held in await self.each_frame("settle", limit_ms, timers, self.brisk):
                    if held:
                        await self.page.add_init_script(page_call("noteLongPolls", held))
            except PageChanged:
                if time.monotonic() < deadline:
                    continue
                raise
            if departures == self._departures or time.monotonic() > deadline:
                return

    async def looks(self, patience: float | None = None) -> AsyncIterator[None]:
        """Yield now and after each change of the page, until it has been idle for too long."""
        start = time.monotonic()
        patience = self.settings.patience if patience is None else patience
        give_up = start + patience
        while True:
            yield
            if time.monotonic() > min(give_up, start + self.settings.timeout):
                return
            try:
                busy = await self.call("nextChange", 100) or not self._arrived.is_set()
            except PageChanged:
                busy = True
            if busy:
                await self.settle(timers=False)
                give_up = time.monotonic() + patience

    async def click(self, ref: Ref, *, hover: bool = False) -> None:
        """A real click, or a real move of the pointer. Nothing is sent if this raises Covered."""
        point = await self.call("aim", ref)
        if "cover" in point:
            raise Covered(f'it is covered by "{point["cover"]}".')
        x, y = point["x"], point["y"]
        if ref.frame is not self.page.main_frame:
            await self.shrink(False)  # the browser finds a frame by where it is drawn
            element = await self.handle(ref)
            with translated():
                timeout = self.settings.patience * 1000
                await (element.hover if hover else element.click)(
                    timeout=timeout, no_wait_after=True
                )
            return
        with translated():
            await (self.page.mouse.move if hover else self.page.mouse.click)(x, y)

    async def move_away(self) -> None:
        with translated():
            await self.page.mouse.move(0, 0)

    async def press(self, key: str, ref: Ref | None = None) -> None:
        if ref is not None:
            await self.call("focus", ref)
        with translated():
            await self.page.keyboard.press(key)

    async def type_keys(self, ref: Ref, text: str) -> None:
        """Replace a field's text key by key, for pages that listen to keys alone."""
        await self.press("ControlOrMeta+a", ref)
        await self.press("Backspace")
        with translated():
            # A line break typed as a key would submit the form.
            typing = self.page.keyboard.insert_text if "\n" in text else self.page.keyboard.type
            await typing(text)


def node_from(facts: dict[str, Any], frame: Frame, chain: tuple[str, ...]) -> Node:
    return Node(**{**facts, "ref": Ref(frame, facts["ref"])}, frame=chain)
