"""A bot's steps as the lines of one function."""

from __future__ import annotations

import re
from itertools import zip_longest

from rpa_agent.exporting import code
from rpa_agent.exporting.code import call, css_string, text
from rpa_agent.exporting.selectors import locators
from rpa_agent.model import template
from rpa_agent.model.bot import Bot, Step
from rpa_agent.model.sitemap import BLANK, Cues
from rpa_agent.model.task import Entry, Extract

_BY_OPTION = {"radio": "tick", "checkboxes": "tick", "twolist": "move_over"}
_SCRIPTED = ("dropdown", "autocomplete")


class Inexpressible(Exception):
    """Plain Playwright has no general way to take this step."""


class Steps:
    def __init__(self, bot: Bot) -> None:
        self._bot, self._address, self._reply = bot, "", ""
        self.lines: list[str] = []
        self.gaps: list[str] = []
        """What is left for a person to write."""
        for step, following in zip_longest(bot.steps, bot.steps[1:]):
            try:
                self._add(step, following)
            except Inexpressible as why:
                self.gaps.append(f"{step.describe(bot.task)}: {why}")
                self.lines.append(f"raise {call('NotImplementedError', text(self.gaps[-1]))}")
        if not (bot.steps and bot.steps[-1].write) and any((goal := self._goal()).values()):
            self.lines.append(call("see", "page", **goal))
        # Tables come last, since turning their pages leaves this one.
        for name, what in sorted(bot.task.extract.items(), key=lambda p: p[1].table is not None):
            self.lines.append(f"row[{text(name)}] = {_read(what)}")

    def _goal(self) -> dict[str, str]:
        goal = self._bot.task.goal
        return {
            "text": code.filled(goal.text) if goal.text else "",
            "url": code.filled(goal.url) if goal.url else "",
        }

    def _add(self, step: Step, following: Step | None) -> None:
        if step.address != self._address and (step.action != "click" or self._address):
            self.lines += [call("on", "page", text(step.address))] if step.address else []
        self._address = step.address
        if step.field is not None:
            entry = self._bot.task.fields[step.field]
            if step.target.role == "prompt":
                self._reply = code.value(entry.templates[0]) if entry.templates else ""
            else:
                self.lines.append(_fill(step, entry))
            return
        if step.confirm is not None:
            reply = code.filled(step.answer) if step.answer else self._reply
            self.lines.append(call("answer", "page", text(step.confirm), reply=reply))
        self.lines.append(self._act(step, following))

    def _act(self, step: Step, following: Step | None) -> str:
        if step.action == "visit":
            return call("visit", "page", code.filled(step.value or "", cell='quote({}, safe="")'))
        is_key = step.action == "key" or step.target.role == "key"
        key = step.value or "Enter"
        if step.write:
            if is_key and key != "Enter":
                raise Inexpressible("only a click or the Enter key may write")
            goal = self._goal() if following is None else {}
            return call("press", "row", "page", "None" if is_key else _element(step), **goal)
        if is_key:
            return call("page.keyboard.press", text(key))
        if step.toggles and step.action == "click":
            inside = following.target if following else None
            named = inside and inside.role == "link" and not inside.twin
            return call(
                "unfold", _element(step), shows=text(inside.name) if inside and named else ""
            )
        return f"{_element(step)}.{'hover' if step.action == 'hover' else 'click'}()"


def _scope(target: Cues) -> str:
    scope = "page"
    for name in target.frame:
        named = ", ".join(f"[{key}={css_string(name)}]" for key in ("title", "name", "id"))
        frame = "iframe:visible" if name == "frame" else f"iframe:is({named})"
        scope = call(f"{scope}.frame_locator", text(frame))
    return f"dialog({scope})" if any(part.startswith("dialog") for part in target.trail) else scope


def _heading(target: Cues) -> str:
    return text(target.sections[-1]) if target.twin and target.sections and not target.href else ""


def _element(step: Step) -> str:
    target, scope = step.target, _scope(step.target)
    if step.selectors:
        name = code.filled(step.value) if step.value else ""
        ways = (locators(scope, one, field=bool(step.field), name=name) for one in step.selectors)
        what = name or text(step.field or target.name or step.selectors[0])
        return call("only", *dict.fromkeys(way for found in ways for way in found), what=what)
    if step.action == "pick":
        rows = text(" > ".join(_shape(part) for part in reversed(target.record.split("<"))))
        value = code.filled(step.value or "")
        return call("record", scope, rows, value, to=text(target.href), name=text(target.name))
    if step.field is not None:
        return call(
            "field", scope, text(target.name), css=text(_css(target)), under=_heading(target)
        )
    if not (target.name.replace(BLANK, "").strip() or target.href):
        if target.html_id:
            return call(f"{scope}.locator", text(_css(target)))
        raise Inexpressible("it has no name, address or id")
    to = text(target.href) if target.twin or BLANK in target.name or not target.name else ""
    return call("find", scope, text(target.role), text(target.name), to=to, under=_heading(target))


def _shape(part: str) -> str:
    tag, _, word = part.partition(".")
    return (
        part
        if re.fullmatch(r"[\w-]+(\.[a-zA-Z][\w-]*)?", part)
        else f"{tag}[class~={css_string(word)}]"
    )


def _css(target: Cues) -> str:
    if target.html_id:
        plain = re.fullmatch(r"[a-zA-Z][\w-]*", target.html_id)
        return f"#{target.html_id}" if plain else f"[id={css_string(target.html_id)}]"
    numbered = "0" in target.html_name  # a map keeps each number as 0
    return f"[name={css_string(target.html_name)}]" if target.html_name and not numbered else ""


def _fill(step: Step, entry: Entry) -> str:
    target, control = step.target, step.target.control
    cells = [code.value(one) for one in entry.templates]
    clear = f"{cells[0]} == {text(entry.clear)}" if cells and isinstance(entry.clear, str) else ""
    clear = "True" if entry.clear is True else clear
    if control == "picker":
        raise Inexpressible("a picker's dialog or window differs from app to app")
    if entry.each is not None:
        if control not in ("text", "date", "select", "checkbox", "file"):
            raise Inexpressible(f"a repeated {control} field")
        each = (
            f"{cells[0]}.split({text(entry.separator)})" if len(cells) == 1 else code.listed(cells)
        )
        return call(
            "enter_each", _scope(target), text(target.name), each, more=text(entry.more or "")
        )
    several = control in (*_BY_OPTION, *_SCRIPTED, "multiselect")
    if several and not (step.selectors and control in ("radio", *_SCRIPTED)):
        return _choose(step, entry, cells, clear)
    value = cells[0] if cells else '""'
    if len(cells) > 1 or entry.add or entry.replace:
        raise Inexpressible("a list of values for a field that takes one")
    if control == "password" or any(map(template.secrets, entry.templates)):
        return call("enter_secret", _element(step), value, "row.url", clear=clear)
    return call("enter_date" if control == "date" else "enter", _element(step), value, clear=clear)


def _choose(step: Step, entry: Entry, cells: list[str], clear: str) -> str:
    target = step.target
    if entry.value is None and len(cells) == 1:
        values = call("parts", cells[0], *([text(entry.separator)] * (entry.separator != ";")))
    else:
        values = call("given", *cells)
    # A blank cell leaves the field alone, even where a value would replace what it has.
    replace = clear or (f"bool({values})" if entry.replace is not None else "")
    values = f"[] if {clear} else {values}" if clear and cells else values
    if target.control == "multiselect":
        return call("select", _element(step), values, replace=replace)
    if target.control in _BY_OPTION:
        function = _BY_OPTION[target.control]
        return call(function, _scope(target), text(target.name), values, replace=replace)
    if replace:
        raise Inexpressible("each scripted dropdown has its own way to take a choice out")
    typed = "True" if target.control == "autocomplete" else ""
    return call("choose", _scope(target), text(target.name), values, typed=typed)


def _read(what: Extract) -> str:
    if what.label is not None:
        return call("read_label", "page", text(what.label))
    if what.download is not None:
        return call("download", "page", text(what.download))
    if what.table is not None:
        return call("read_table", "page", text(what.table))
    if what.url is not None:
        return call("read_pattern", "page", text(what.url or ".+"), in_url="True")
    return call("read_pattern", "page", text(what.pattern or ""))
