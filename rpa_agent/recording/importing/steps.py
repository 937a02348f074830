"""A script's events as the task and the steps of a bot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from rpa_agent.model import template
from rpa_agent.model.address import local, origin
from rpa_agent.model.bot import Step
from rpa_agent.model.sitemap import BLANK, Cues
from rpa_agent.model.task import Entry as FieldEntry
from rpa_agent.model.task import Extract, Goal, Task
from rpa_agent.model.text import slug
from rpa_agent.recording.contents import Scrubber
from rpa_agent.recording.importing.entry import Entry, web_address
from rpa_agent.recording.importing.goal import extract_of, goal_text, goal_url
from rpa_agent.recording.importing.presses import writes_of
from rpa_agent.recording.importing.private import is_secret, looks_random, names_secret, tokens_in
from rpa_agent.recording.importing.script import Event, Script
from rpa_agent.recording.importing.values import Values, column_name, unused

_QUOTES_TEXT = re.compile(r"""^\["|^(aria|text)/|inkText=|contains\(|(href|value|title)\W?=""")


class Builder:
    def __init__(self, script: Script, entry: Entry, name: str) -> None:
        self.steps: list[Step] = []
        self.values = Values(name, entry.typed)
        self._script, self._entry, self._name = script, entry, name
        self._fields: dict[str, FieldEntry] = {}
        self._checks: list[Event] = []
        self._addresses = [entry.url]
        self._reached = ""

    def build(self) -> Task:
        events = self._script.events
        for event in events:
            if event.kind == "fill" and event.known and is_secret(event):
                self.values.hide(event.value)
        writes = writes_of(events)
        for event in events:
            if event.kind in ("expect", "store"):
                self._checks.append(event)
            elif step := self._step(event):
                if event in writes:
                    step.write = True
                    step.action = "submit" if step.action == "click" else step.action
                self._add(event, step)
        goal, extract = self._goal(), self._extracts()
        return Task(site=self._name, fields=self._fields, goal=goal, extract=extract)

    def _add(self, event: Event, step: Step) -> None:
        for check in self._checks:
            if check.kind == "store":
                self._script.leave_out(check, "a bot reads values only after its last step.")
            elif check.command.startswith("waitFor"):
                self._script.noise += 1  # a bot waits for each element by itself
            else:
                self._script.leave_out(check, "a bot checks the page only after its last step.")
        self._checks.clear()
        self.steps.append(step)
        self._reached = web_address(event.leads_to or "") or ""
        if address := self._reached or (event.kind == "visit" and web_address(event.value)):
            self._addresses.append(address)

    def _step(self, event: Event) -> Step | None:
        if event.kind == "visit":
            return self._visit(event)
        if event.kind == "fill":
            return self._fill(event)
        if event.kind == "key":
            step: Step | None = Step(action="key", target=Cues(role="key"), value=event.value)
        else:
            step = self._click(event)
        if step and event.confirm is not None:
            typed = [text for text in self.values.row.values() if text]
            private = self.values.tells_secret(event.confirm)
            step.confirm = BLANK if private else Scrubber(typed).question(event.confirm)
        if step and event.answer is not None:
            step.confirm = step.confirm or BLANK
            secret = names_secret(event.confirm or "") or looks_random(event.answer)
            label = unused("answer", self._fields, " ")
            self._fields[label] = FieldEntry(value=self._typed(label, event.answer, secret=secret))
            prompt = Cues(role="prompt", name=label, control="text")
            self.steps.append(Step(action="fill", target=prompt, field=label))
        return step

    def _visit(self, event: Event) -> Step | None:
        address = web_address(event.value)
        if address is None or origin(address) != origin(self._entry.url):
            self._script.leave_out(
                event, "a bot opens addresses on its own site only.", matters=True
            )
            return None
        return Step(
            action="visit", target=Cues(role="page"), value=self.values.address(local(address))
        )

    def _typed(self, label: str, text: str, *, secret: bool) -> str:
        if (
            secret
            or self.values.is_hidden(text)
            or (len(text) > 5 and self.values.tells_secret(text))
        ):
            return self.values.secret(label, text)
        return self.values.column(label, text)

    def _tells(self, selector: str) -> bool:
        """Whether a selector holds something that a bot may not."""
        quotes = _QUOTES_TEXT.search(selector)
        tokens = "href" in selector and tokens_in(re.sub(r"""['")\]]+$""", "", selector))
        typed = self.values.tells_secret(selector) or self.values.tells_column(selector)
        return bool(tokens or (quotes and typed))

    def _fill(self, event: Event) -> Step | None:
        target, control = event.target, event.control
        named = target.name and not self.values.tells_secret(target.name)
        name = target.name.rstrip(" :*") if named else ""
        given = name or re.sub(r"^id_", "", target.written)
        label = unused(given if slug(given) else "field", self._fields, " ")
        # A field's name is the page's own, even where an earlier value has the same words.
        selectors = [
            s for s in target.selectors if (named and target.name in s) or not self._tells(s)
        ]
        if not selectors:
            self._script.leave_out(event, "its selectors all hold a typed value.", matters=True)
            return None
        if not event.value:
            self._fields[label] = FieldEntry(clear=True)
        elif not event.known and not is_secret(event):
            self._fields[label] = FieldEntry(value=self.values.column(label, None))
            self._script.remark(event, "its value is a variable's, so it comes from your rows.")
        elif "fakepath" in PureWindowsPath(event.value).parts:
            control = "file"
            self._fields[label] = FieldEntry(value=self.values.column(label, None))
            self._script.remark(event, "the file's path was not recorded. Give it in your rows.")
        elif control in ("checkbox", "select", "multiselect"):
            column = self.values.column(label, event.value, echoes=control == "select")
            several = control == "multiselect"
            self._fields[label] = FieldEntry(add=(column,)) if several else FieldEntry(value=column)
        else:
            value = self._typed(label, event.value, secret=is_secret(event))
            control = "password" if template.secrets(value) else control
            self._fields[label] = FieldEntry(value=value)
        cues = Cues(role=target.role or "textbox", name=name, control=control, frame=_frames(event))
        return Step(action="fill", target=cues, field=label, selectors=tuple(selectors))

    def _click(self, event: Event) -> Step | None:
        target = event.target
        step = Step(
            action="hover" if event.kind == "hover" else "click",
            target=Cues(role=target.role or "button", name=target.name, frame=_frames(event)),
            selectors=tuple(s for s in target.selectors if not self._tells(s)),
        )
        if self.values.tells_secret(target.name):
            step.target.name = ""
        elif self.values.tells_column(target.name):
            # Its place on the page was this record's, so only its name may find another.
            step.value = step.target.name = self.values.templated(target.name)
            step.selectors = (f"aria/{BLANK}",)
        elif not target.name and any(map(self.values.tells_column, _quoting(target.selectors))):
            step.selectors = ()
        if not step.selectors:
            why = "it finds its element by a typed value, and has no name to go by."
            self._script.leave_out(event, why, matters=True)
            return None
        return step

    def _goal(self) -> Goal:
        expected = [check for check in self._checks if check.kind == "expect"]
        texts = {check.number: goal_text(check.value, self.values) for check in expected}
        # A heading may be there whether or not the row was saved. A message is longer.
        usable = [check for check in expected if texts[check.number]]
        best = max(usable, key=lambda c: len(template.literal(texts[c.number] or "")), default=None)
        for check in expected:
            if not texts[check.number]:
                self._script.leave_out(check, "a goal is a text or an address, and it has neither.")
            elif check is not best:
                self._script.leave_out(check, "a goal has one text, and another was chosen.")
        navigated = self._reached and self.steps[-1].action != "visit"
        url = goal_url(self._reached, self._addresses[-2], self.values) if navigated else None
        return Goal(text=texts[best.number] if best else None, url=url)

    def _extracts(self) -> dict[str, Extract]:
        extracts: dict[str, Extract] = {}
        for check in (check for check in self._checks if check.kind == "store"):
            if extract := extract_of(check, self.values):
                extracts[unused(column_name(check.value), [*extracts, *self.values.row])] = extract
            else:
                self._script.leave_out(check, "its text has no fixed words by which to find it.")
        return extracts


def _quoting(selectors: Sequence[str]) -> list[str]:
    return [selector for selector in selectors if _QUOTES_TEXT.search(selector)]


def _frames(event: Event) -> tuple[str, ...]:
    return ("frame",) * event.target.depth
