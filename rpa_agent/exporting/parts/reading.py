"""Parts of an exported script: reading values, tables and files."""

from __future__ import annotations

import csv
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from playwright.sync_api import Page

from .finding import Stop, called, only, pages, wait


def as_text(cell: str) -> str:
    """A spreadsheet program would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"\s*([=+@]|-(?![\d.,]+$))", cell) else cell


def one_value(page: Page, look: Callable[[], list[str]], what: str) -> str:
    values = wait(page, lambda: set(look()), f'"{what}" is not on the page')
    if len(values) > 1:
        raise Stop(f'the page has several values for "{what}"')
    return values.pop()


def read_label(page: Page, label: str) -> str:
    """The value of the field with this label, or the text beside it."""
    fields = page.get_by_label(called(label)).and_(page.locator("input, textarea"))
    beside = page.get_by_text(called(label)).locator("xpath=following-sibling::*[1][not(self::th)]")

    def look() -> list[str]:
        values = [one.input_value() for one in fields.filter(visible=True).all()]
        return values or [text.strip() for text in beside.filter(visible=True).all_inner_texts()]

    return one_value(page, look, label)


def read_pattern(page: Page, pattern: str, in_url: bool = False) -> str:
    def look() -> list[str]:
        text = unquote(page.url) if in_url else page.inner_text("body")
        return [match[1 if match.re.groups else 0] or "" for match in re.finditer(pattern, text)]

    return one_value(page, look, pattern)


def new_file(name: str) -> Path:
    """In a folder of its own beside the script, so that no file replaces another."""
    (files := Path(sys.path[0], "files")).mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(dir=files), re.sub(r"[^\w.-]", "_", name).lstrip(".") or "file")


def download(page: Page, name: str) -> str:
    ways = (page.get_by_role(role, name=called(name)) for role in ("link", "button"))
    control = only(*ways, what=name)
    with page.expect_download() as started:
        control.click()
    started.value.save_as(path := new_file(started.value.suggested_filename))
    return str(path)


def read_table(page: Page, name: str) -> str:
    """Save each page of the table with this caption or column, and give the file's path."""
    titled = page.locator("caption, th").filter(has_text=called(name))
    table = only(page.get_by_role("table").filter(has=titled), what=name)
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    rows = table.locator("tr:has(td)")
    lines = table.locator("tr:not(:has(td))").evaluate_all(cells)[:1]
    for _ in pages(page, rows):
        lines += rows.evaluate_all(cells)
    with (path := new_file("table.csv")).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(as_text, line) for line in lines)
    return str(path)
