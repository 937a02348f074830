"""Parts of an exported script: finding elements. The script gets a copy of those that it uses."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urljoin, urlsplit

from playwright.sync_api import Error, FrameLocator, Locator, Page

PATIENCE = 10  # seconds to wait for an element or an answer

T = TypeVar("T")
Scope = Page | FrameLocator | Locator


class Stop(Exception):
    """The row cannot go on."""


def wait(page: Page, look: Callable[[], T | None], problem: str) -> T:
    """Look until there is something to see."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(Error):  # the page is between two documents
            if found := look():
                return found
        page.wait_for_timeout(25)
    raise Stop(problem)


def literal(text: str) -> str:
    """The text in a pattern that Python, JavaScript and Playwright's selectors all read alike."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\x{ord(mark[0]):02x}", text)


def called(name: str) -> re.Pattern[str]:
    """The whole name, whatever its case, icons, asterisk or count. {} stands for any text."""
    words = ".*".join(r"\s*".join(map(literal, part.split())) for part in name.split("{}"))
    mark = r"[^\w\u00c0-\u1fff\u3040-\ud7ff]*"
    after = r"(\s\d+|\(\d+\)|\(optional\)|\(required\))?"
    return re.compile(f"^{mark}{words}{mark}{after}{mark}$", re.IGNORECASE)


def fits(url: str, address: str) -> bool:
    """Whether the URL is the recorded address, in which {} stands for a record."""

    def split(text: str) -> tuple[str, set[tuple[str, str]]]:
        parts = urlsplit(text)
        route, _, query = parts.fragment.partition("?")
        path = parts.path + (f"#{route}" if "/" in route else "")
        return path.rstrip("/"), set(parse_qsl(f"{parts.query}&{query}"))

    (path, query), (wanted, asked) = split(url), split(address)
    same = re.fullmatch("[^/]*".join(map(re.escape, wanted.split("{}"))), path)
    return bool(same) and all("{}" in pair[1] or pair in query for pair in asked)


def on(page: Page, address: str) -> None:
    """Wait for a screen. Another form can have the same labels."""
    wait(page, lambda: fits(page.url, address), f"did not get to {address}")
    page.wait_for_load_state()


def target(link: Locator) -> str:
    return str(link.evaluate("el => el.closest('a[href]')?.href ?? ''"))


def only(*ways: Locator, what: str, to: str = "", under: str = "") -> Locator:
    """What the first way that shows exactly one element gives. Copies of it count as one."""
    copy = "el => el.form || el.href ? (el.href ?? el.form.action + el.outerHTML) : Math.random()"
    heading = "xpath=preceding::*[self::h2 or self::h3 or self::h4 or self::legend or self::b][1]"

    def look() -> Locator | None:
        for way in ways:
            found = way.filter(visible=True).all()
            if to:
                found = [one for one in found if fits(target(one), to)]
            if under and len(found) > 1:
                found = [
                    one for one in found if one.locator(heading).filter(has_text=under).count()
                ]
            if len(found) == 1 or len({one.evaluate(copy) for one in found}) == 1:
                return found[0]
        return None

    return wait(ways[0].page, look, f'"{what}" is not on the page, or is there twice')


def find(scope: Scope, role: Any, name: str, to: str = "", under: str = "") -> Locator:
    """A link, button or tab. `to` is a link's address, and `under` the heading over a twin."""
    label = called(name)
    ways = [
        scope.get_by_role(role, name=label),
        scope.get_by_text(label),
        scope.get_by_title(label),
    ]
    if icon := re.fullmatch(r"([a-z ]+) icon", name):
        ways.append(scope.locator(f"[class*={icon[1].replace(' ', '-')}]"))
    if not name:
        ways = [scope.get_by_role(role)]
    return only(*ways, what=name or to, to=to, under=under)


def field(scope: Scope, label: str, css: str = "", under: str = "") -> Locator:
    """A field by its label. `css` has its id or name, for a label that is not tied to it."""
    fields = "input:not([type=hidden]), textarea, select, [contenteditable], [role=combobox]"
    labelled = scope.get_by_label(called(label)).and_(scope.locator(fields))
    beside = scope.get_by_text(called(label)).filter(visible=True)
    ways = [
        *([labelled.and_(scope.locator(css)), scope.locator(css)] if css else []),
        labelled,
        scope.get_by_placeholder(called(label)),
        beside.locator("xpath=..").locator(fields),
        # A styled checkbox or file input is hidden behind its label.
        scope.locator("label").filter(has_text=called(label)),
    ]
    return only(*ways, what=label, under=under)


def dialog(scope: Scope) -> Locator:
    dialogs = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal"
    return scope.locator(dialogs).filter(visible=True).last


def unfold(opener: Locator, shows: str = "") -> None:
    """Open a menu or a section, unless the site remembers it as open."""
    showing = shows and opener.page.get_by_text(called(shows)).filter(visible=True).count()
    if not showing and opener.get_attribute("aria-expanded") != "true":
        opener.click()


def visit(page: Page, address: str) -> None:
    page.goto(urljoin(page.url, "/" + address.lstrip("/\\")))


def settle(page: Page) -> None:
    """Wait until the page's text has stood still for a moment."""
    texts: list[str] = []

    def still() -> bool:
        texts.append(page.inner_text("body"))
        page.wait_for_timeout(100)
        return texts[-4:] == [texts[-1]] * 4

    with suppress(Stop):  # it may have a clock
        wait(page, still, "")


def pages(scope: Scope, rows: Locator) -> Iterator[None]:
    """Show each page of a list in turn."""
    words = re.compile(r"^\W*(next|next page|older)\W*$|^\s*[›»>→]\s*$", re.IGNORECASE)
    named = scope.get_by_role("link", name=words).or_(scope.get_by_role("button", name=words))
    numbered = scope.locator("[class*=pagina] :is(.this-page, .current, [aria-current]) + a")
    usable = scope.locator(":not(:disabled, [aria-disabled=true], .disabled, .disabled *)")
    turner = named.or_(scope.locator("a[rel=next]")).or_(numbered).and_(usable).filter(visible=True)
    seen = []
    while (texts := rows.all_inner_texts()) not in seen:
        seen.append(texts)
        yield
        if not turner.count():
            return
        turner.first.click()
        settle(rows.page)


def record(scope: Scope, rows: str, value: str, to: str = "", name: str = "") -> Locator:
    """What to click in the one row with a cell equal to the value. `rows` selects the list's rows."""
    listed = scope.locator(rows).filter(visible=True)
    page, cell = listed.page, re.compile(rf"^\s*{literal(' '.join(value.split()))}\s*$")
    matching = listed.filter(has=page.get_by_text(cell).filter(visible=True))
    wait(page, listed.count, "the list is not on the page, or is empty")
    search = scope.locator(
        "input:is([type=search], [name=q], [name*=search i], [placeholder*=search i])"
        ":not(header *, nav *, aside *)"
    ).filter(visible=True)

    def here() -> list[Locator]:
        parts = (
            matching.get_by_role("link") if to else matching.get_by_text(cell).filter(visible=True)
        )
        if name:
            parts = matching.locator("a, button").filter(has_text=called(name))
        return [one for one in parts.all() if not to or fits(target(one), to)]

    def start(query: str) -> None:
        if search.count():
            search.first.fill(query)
            search.first.press("Enter")
            settle(page)

    home = page.url
    for query in (value, ""):  # the search may not cover that column
        start(query)
        hits: set[object] = set()
        for _ in pages(scope, listed):
            links = {target(one) for one in here()} - {""} if to else set()
            hits |= links or {object() for _ in range(matching.count())}
        if len(hits) > 1:
            raise Stop(f'{len(hits)} records are "{value}"')
        if not here():
            page.goto(home)
            settle(page)
            if hits:
                start(query)
        for _ in pages(scope, listed) if hits else ():
            if found := here():
                return found[0]
    raise Stop(f'no record is "{value}"')
