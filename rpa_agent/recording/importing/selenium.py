"""Reading a Selenium IDE project."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated
from urllib.parse import urljoin

from pydantic import Field

from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.text import quoted
from rpa_agent.recording.importing.script import (
    MOST_STEPS,
    PRESSES,
    Event,
    Foreign,
    Script,
    Unusable,
)
from rpa_agent.recording.importing.targets import Target, target_of

_VARIABLE = re.compile(r"\$\{([^{}]*)\}")
_KEY = re.compile(r"\$\{KEY_(\w+)\}")
_KEYS = {"ESC": "Escape", "BKSP": "Backspace", "DEL": "Delete", "RETURN": "Enter", "SPACE": " "} | {
    way.upper(): f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")
}
_LONGEST_VALUE = 2**17
_NOISE = re.compile(
    r"setWindowSize|setSpeed|pause|echo|debugger|mouse(Out|Down|Up|Move)(At)?|storeWindowHandle"
    r"|(webdriver)?[cC]hooseOkOnNextConfirmation|acceptAlert"
)
_CONTROL_FLOW = re.compile(r"if|else|elseIf|end|while|do|repeatIf|times|forEach")
_SCROLLS = re.compile(r"\s*window\.scroll(To|By)?\([\d\s.,-]*\);?\s*")
_GIVES_ADDRESS = re.compile(r"\s*return\s+(window\.|document\.)?(location\.href|URL);?\s*")
_ONLY_COMPUTES = re.compile(
    r"\s*return\b(?:[\s\d+*/%(),;-]|'[^'\\]*'|\"[^\"\\]*\"|\$\{\w+\}|new Date|Date\.now"
    r"|Math\.\w+|\.(?:to[A-Z]\w*|get[A-Z]\w*|slice|substring|substr))*+"
)
_LOCATOR = re.compile(r"(id|name|css|xpath|linkText|partialLinkText)=")


class _Command(Foreign):
    command: Annotated[str, Field(pattern=r"^(//)?[\w:. -]{0,60}$")] = ""
    target: str = ""
    targets: list[list[str]] = Field([])
    value: str = ""
    skip: bool = False
    opens: str = Field("", alias="windowHandleName")


class _Test(Foreign):
    name: str = ""
    commands: Annotated[list[_Command], Field(max_length=MOST_STEPS)]


class _Project(Foreign):
    url: str = ""
    tests: Annotated[list[_Test], Field(min_length=1)]


def read_selenium(body: object, wanted: str | None) -> Script:
    """The test of that name, or else the first that has commands."""
    project = _Project.model_validate(body)
    fitting = [t for t in project.tests if (t.name == wanted if wanted else t.commands)]
    if not fitting:
        missing = f'no test "{wanted}"' if wanted else "no test with commands"
        raise Unusable(f"it has {missing}. Its tests: {quoted(t.name for t in project.tests)}")
    test = fitting[0]
    others = [] if wanted else [other.name for other in project.tests if other is not test]
    reader = _Reader(project, Script(test.name, others))
    for number, command in _inlined(project, test):
        reader.read(number, command)
    return reader.script


def _inlined(project: _Project, test: _Test) -> Iterator[tuple[int, _Command]]:
    """A test's commands. Those of a test that it runs take the number of the `run`."""
    tests = {each.name: each for each in project.tests}
    outermost: tuple[str, ...] = (test.name,)
    pending = [(n, command, outermost) for n, command in enumerate(test.commands, 1)][::-1]
    for _ in range(MOST_STEPS + 1):
        if not pending:
            return
        number, command, callers = pending.pop()
        runs = command.command == "run" and not command.skip
        if runs and command.target in tests and command.target not in callers:
            inner = reversed(tests[command.target].commands)
            pending += [(number, each, (*callers, command.target)) for each in inner]
        else:
            yield number, command
    raise Unusable(f"with the tests that it runs, it has over {MOST_STEPS:,} steps")


def _locator(text: str) -> str:
    if _LOCATOR.match(text) or not text:
        return text
    if text.startswith("link="):
        return f"linkText={text.removeprefix('link=')}"
    return f"xpath={text}" if text.startswith(("/", "(")) else f"id={text}"


class _Reader:
    def __init__(self, project: _Project, script: Script) -> None:
        self.script = script
        self._base = project.url
        self._variables: dict[str, str] = {}
        self._depth = 0
        self._newest_window = ""
        self._next_answer: str | None = None

    def _filled(self, text: str) -> str:
        filled = _VARIABLE.sub(lambda match: self._variables.get(match[1], match[0]), text)
        if len(filled) > _LONGEST_VALUE:
            raise Unusable(f"a value has over {_LONGEST_VALUE:,} characters")
        return filled

    def _target(self, command: _Command, *, field: bool = False) -> Target:
        offered = [each[0] for each in command.targets if each]
        # A locator that is not among the recorded ones was typed in later, and they may be stale.
        given = [command.target, *(offered if command.target in offered else ())]
        locators = (_locator(self._filled(text)) for text in given)
        chains = [[text] for text in locators if not _VARIABLE.search(text)]
        return target_of(chains, self._depth, field=field)

    def read(self, number: int, command: _Command) -> None:
        name = command.command.removesuffix("AndWait")
        event = Event(number, command.command, "click")
        event.leads_to = "" if name != command.command else None
        scrolls = "Script" in name and _SCROLLS.fullmatch(command.target)
        if not name or name.startswith("//") or command.skip or _NOISE.fullmatch(name) or scrolls:
            self.script.noise += 1
        elif _CONTROL_FLOW.fullmatch(name):
            why = "a bot has no conditions or loops, so it would take each step inside once."
            self.script.leave_out(event, why, matters=True)
        elif re.search("Confirmation|Prompt", name):
            self._dialog(name, command, event)
        elif name.startswith(("assert", "verify", "waitFor")):
            self._check(name, command, event)
        elif name.startswith("store") or "Script" in name:
            self._store(name, command, event)
        elif name in ("selectFrame", "selectWindow", "close"):
            self._switch(name, command, event)
        else:
            self._act(name, command, event)

    def _act(self, name: str, command: _Command, event: Event) -> None:
        add, value = self.script.events.append, self._filled(command.value)
        field = self._target(command, field=True)
        fill = replace(event, kind="fill", target=field, value=value)
        fill.known = not _VARIABLE.search(_KEY.sub("", value))
        match name:
            case "open" if not _VARIABLE.search(address := self._filled(command.target)):
                self._depth = 0
                add(replace(event, kind="visit", value=urljoin(self._base, address)))
            case "click" | "clickAt":
                self._newest_window = command.opens or self._newest_window
                add(replace(event, target=self._target(command), answer=self._next_answer))
                self._next_answer = None
            case "doubleClick" | "doubleClickAt":
                add(replace(event, kind="double", target=self._target(command)))
            case "mouseOver":
                add(replace(event, kind="hover", target=self._target(command)))
            case "type" if not _KEY.search(value):
                add(fill)
            case "type" | "sendKeys":
                self._send_keys(fill)
            case "submit":
                add(replace(event, kind="key", value="Enter"))
            case "check" | "uncheck":
                add(replace(fill, value="yes" if name == "check" else "no", control="checkbox"))
            case "select" | "addSelection" if not value.startswith(("index=", "id=")):
                text = re.sub(r"^(label|value)=", "", value)
                several = name == "addSelection"
                add(replace(fill, value=text, control="multiselect" if several else "select"))
            case "editContent":
                self._edit_content(fill)
            case _:
                why = {
                    "open": "its address is only known as the test runs.",
                    "select": "it does not name the option. Record it with label=.",
                    "run": "the test that it runs is missing, or runs itself.",
                }.get(name, "a bot has no such step.")
                self.script.leave_out(event, why, matters=True)

    def _send_keys(self, fill: Event) -> None:
        events = self.script.events
        for n, part in enumerate(_KEY.split(fill.value)):
            if n % 2:
                key = _KEYS.get(part) or part.title().replace("_", "")
                events.append(replace(fill, kind="key", value=key))
            elif part:
                last = events[-1] if events else fill
                adds = last is not fill and last.kind == "fill" and last.target.same(fill.target)
                events.append(replace(fill, value=last.value + part if adds else part))

    def _edit_content(self, fill: Event) -> None:
        lines = re.sub(r"<br\b[^<>]*>|</(p|div|li)>", "\n", fill.value)
        fill.value = html.unescape(re.sub(r"<[^<>]*>", "", lines)).strip()
        fill.control = "richtext"
        whole_page = re.search(r"\b(body|html)\b", fill.target.words)
        if self._depth and whole_page:  # the frame itself is the field
            events = self.script.events
            while events and events[-1].kind == "click" and events[-1].target.depth == self._depth:
                events.pop()
                self.script.noise += 1
            fill.target = target_of([["css=iframe"]], self._depth - 1)
        self.script.events.append(fill)

    def _dialog(self, name: str, command: _Command, event: Event) -> None:
        events, text = self.script.events, self._filled(command.target)
        if name == "answerOnNextPrompt":
            self._next_answer = text
        elif "OnNext" in name:
            self.script.noise += 1
        elif not events or events[-1].kind not in PRESSES:
            self.script.leave_out(event, "it does not follow a click or a key.", matters=True)
        elif re.search("Cancel|dismiss", name):
            self.script.leave_out(events.pop(), "its question was answered with Cancel.")
        elif name.startswith(("assert", "verify")):
            events[-1].confirm = text.replace("\\n", " ")
        else:
            events[-1].confirm = events[-1].confirm or BLANK
            if "Prompt" in name:
                events[-1].answer = text

    def _check(self, name: str, command: _Command, event: Event) -> None:
        what = re.sub(r"^(assert|verify|waitFor)", "", name)
        text = {
            "Text": command.value,
            "TextPresent": command.target,
            "Alert": command.target,
            "ElementPresent": self._target(command).name,
            "ElementVisible": self._target(command).name,
        }.get(what, "")
        text = re.sub(r"^(exact|glob):", "", self._filled(text)).replace("\\n", "\n")
        usable = not text.startswith("regex") and not _VARIABLE.search(text)
        self.script.events.append(replace(event, kind="expect", value=text if usable else ""))

    def _store(self, name: str, command: _Command, event: Event) -> None:
        stored = self._filled(command.target)
        self._variables.pop(command.value, None)
        if name == "store":
            self._variables[command.value] = stored
            self.script.noise += 1
        elif "Script" in name and _GIVES_ADDRESS.fullmatch(command.target):
            self.script.events.append(replace(event, kind="store", value=command.value))
        elif "Script" in name:
            acts = not _ONLY_COMPUTES.fullmatch(command.target)
            self.script.leave_out(event, "a bot runs no scripts.", matters=acts)
        elif name == "storeText" and (target := self._target(command)).name:
            self.script.events.append(
                replace(event, kind="store", target=target, value=command.value)
            )
        else:
            self.script.leave_out(
                event, "the file has no label or text by which to find the value."
            )

    def _switch(self, name: str, command: _Command, event: Event) -> None:
        if name == "selectFrame":
            moves = {"relative=top": 0, "relative=parent": max(self._depth - 1, 0)}
            self._depth = moves.get(command.target, self._depth + 1)
            return
        self._depth = 0
        if name == "close":
            self.script.leave_out(
                event, "a bot closes its extra windows after each row, not before."
            )
        elif self._newest_window and f"${{{self._newest_window}}}" not in command.target:
            self.script.remark(event, "the bot is in this window only if the newer one has closed.")
