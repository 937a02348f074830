"""Parts of an exported script: giving fields their values. A blank value changes nothing."""

from __future__ import annotations

import datetime
import os
import re
from urllib.parse import urlsplit

from playwright.sync_api import Locator, Page

from .finding import Scope, Stop, called, only, settle, wait


def secret(name: str) -> str:
    return os.environ[f"RPA_SECRET_{name}"]


def parts(cell: str, separator: str = ";") -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def given(*cells: str) -> list[str]:
    return [cell for cell in cells if cell]


def enter(control: Locator, value: str, clear: bool = False) -> None:
    """Fill a text field, tick a checkbox, choose in a select or attach a file."""
    if not (value or clear):
        return
    kind = control.evaluate("el => (el.control ?? el).type ?? ''")
    if kind in ("checkbox", "radio") or control.get_attribute("role") in ("checkbox", "switch"):
        if not clear and value.lower() not in ("yes", "true", "1", "no", "false", "0"):
            raise Stop(f'"{value}" is neither yes nor no')
        on = not clear and value.lower() in ("yes", "true", "1")
        if control.is_checked() != on:
            control.dispatch_event("click")  # a styled box is covered by its own picture
        wait(control.page, lambda: control.is_checked() == on, "a checkbox did not change")
    elif kind == "file":
        control.set_input_files([] if clear else [value])
    elif kind.startswith("select"):
        select(control, [] if clear else [value], replace=True)
    else:
        control.focus()  # first, since a page may propose a value as the field is entered
        control.fill("" if clear else value)


def enter_date(control: Locator, value: str, clear: bool = False) -> None:
    """The cell is written as 2027-03-31. A placeholder such as dd/mm/yyyy gives the page's format."""
    if value and not clear:
        try:
            date = datetime.datetime.fromisoformat(value)
        except ValueError:
            raise Stop(f'"{value}" is not a date such as 2027-03-31') from None
        hint = (control.get_attribute("placeholder") or "").lower()
        if found := re.search(r"(dd|mm|yyyy)[-./](dd|mm)[-./](dd|yyyy)", hint):
            value = date.strftime(
                found[0].replace("dd", "%d").replace("mm", "%m").replace("yyyy", "%Y")
            )
    enter(control, value, clear)
    control.blur()


def enter_secret(control: Locator, value: str, url: str, clear: bool = False) -> None:
    if control.evaluate("() => location.origin") != "{}://{}".format(*urlsplit(url)).lower():
        raise Stop("a secret is only typed into the site itself")
    enter(control, value, clear)


def index_of(value: str, options: list[list[str]]) -> int | None:
    """The one option with this text, or else with this as one whole part or as its code."""
    whole = [texts[:1] for texts in options]
    pieces = [[*texts, *re.split(r" [-–|·] |[<>()]", texts[0])] for texts in options]
    for spellings in (whole, pieces):
        keys = [[" ".join(text.split()).casefold() for text in texts] for texts in spellings]
        found = [n for n, texts in enumerate(keys) if " ".join(value.split()).casefold() in texts]
        if len(found) > 1:
            raise Stop(f'"{value}" fits several options')
        if found:
            return found[0]
    return None


def select(control: Locator, values: list[str], replace: bool = False) -> None:
    """Choose in a <select>."""
    each = "el => [...(el.control ?? el).options].map(o => [o.text, o.value])"
    chosen = "el => [...(el.control ?? el).selectedOptions].map(o => o.index)"
    indexes = [] if replace else control.evaluate(chosen)
    for value in values:

        def look(value: str = value) -> list[int] | None:
            index = index_of(value, control.evaluate(each))
            return None if index is None else [index]

        indexes += wait(control.page, look, f'there is no option "{value}"')
    control.select_option(index=indexes)


def group(scope: Scope, label: str, holding: str) -> Locator:
    """The smallest box that has the label and such a field."""
    text = scope.get_by_text(called(label)).filter(visible=True)
    texts = [text.and_(scope.locator(kind)) for kind in ("label, legend", ":not(a, a *)", "*")]
    return only(
        *(one.locator(f"xpath=ancestor::*[descendant-or-self::{holding}][1]") for one in texts),
        what=label,
    )


def tick(scope: Scope, label: str, values: list[str], replace: bool = False) -> None:
    """Choose among radio buttons or checkboxes."""
    if not (values or replace):
        return
    box = group(scope, label, "input[@type='radio' or @type='checkbox']")
    inputs = box.locator("input[type=radio], input[type=checkbox]")
    texts = inputs.evaluate_all("els => els.map(el => [el.labels[0]?.innerText ?? '', el.value])")
    wanted = [index_of(value, texts) for value in values]
    if None in wanted:
        raise Stop(f'there is no option "{values[wanted.index(None)]}"')
    for n, one in enumerate(inputs.all()):
        if n in wanted or (replace and one.get_attribute("type") == "checkbox"):
            one.evaluate("(el, on) => el.checked !== on && el.click()", n in wanted)


def move_over(scope: Scope, label: str, values: list[str], replace: bool = False) -> None:
    """Choose in a pair of lists, by a double click on each option."""
    if not (values or replace):
        return
    lists = group(scope, label, "select[@multiple][following::select[@multiple]]")
    lists = lists.locator("xpath=ancestor-or-self::*[count(.//select[@multiple]) > 1][1]//select")
    offered, chosen = lists.first, lists.last

    def move(source: Locator, index: int) -> None:
        source.select_option(index=index)
        source.locator("option").nth(index).dispatch_event("dblclick")

    def place(source: Locator, value: str) -> int | None:
        return index_of(value, [[text] for text in source.locator("option").all_text_contents()])

    for _ in range(chosen.locator("option").count() if replace else 0):
        move(chosen, 0)
    for value in values:
        if (index := place(offered, value)) is not None:
            move(offered, index)
        if place(chosen, value) is None:
            raise Stop(f'there is no option "{value}"')


def choose(scope: Scope, label: str, values: list[str], typed: bool = False) -> None:
    """Choose in a scripted dropdown. With `typed`, type to get its suggestions."""
    drops = "*[@role='combobox' or contains(@class, 'dropdown') or self::input[@type='text']]"
    for value in values:
        box = group(scope, label, drops)
        page, widget = box.page, box.locator(f"xpath=descendant-or-self::{drops}").first
        inputs = page.locator("input:is([type=search], [type=text], :not([type])):visible")
        before = inputs.element_handles()
        widget.click(force=True)  # its own parts may lie over it
        focus_new = "(all, old) => all.some(el => !old.includes(el) && (el.focus(), true))"
        if inputs.evaluate_all(focus_new, before) or typed:  # it may open a search box of its own
            page.keyboard.press("ControlOrMeta+A")
            page.keyboard.type(value)
        text = page.get_by_text(called(value))
        options = page.locator("[role=option], [class*=option], .menu .item, li")
        option = only(box.locator(text), options.locator(text).or_(options.and_(text)), what=value)
        option.click()
        if widget.get_attribute("aria-expanded") == "true":
            page.mouse.click(0, page.evaluate("innerHeight / 2"))
        settle(page)


def enter_each(scope: Scope, label: str, values: list[str], more: str = "") -> None:
    """Fill the repeats of a field. `more` is the button that adds one."""
    fields = scope.get_by_label(called(re.sub(r"\d+", "{}", label))).filter(visible=True)
    wait(fields.page, fields.count, f'"{label}" is not on the page')
    for n, value in enumerate(values):
        if more and fields.count() <= n:
            only(scope.get_by_text(called(more)), what=more).click()
        enter(fields.nth(n), value.strip())


def answer(page: Page, question: str, reply: str = "") -> None:
    """Say OK to the browser's next question, if it is this one."""
    expected = called(question)
    page.once(
        "dialog",
        lambda d: d.accept(reply) if expected.match(" ".join(d.message.split())) else d.dismiss(),
    )
