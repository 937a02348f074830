"""Parts of an exported script: signing in, pressing a button that writes, and the rows."""

from __future__ import annotations

import argparse
import csv
import hashlib
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Browser, Error, Locator, Page, sync_playwright

from .entering import enter_secret, secret
from .finding import PATIENCE, Stop, called, wait
from .reading import as_text


@dataclass
class Job:
    url: str
    user: str
    password: str
    """The name of the secret to sign in with."""
    by_hand: bool
    secrets: list[str]
    columns: list[str]
    key: list[str]
    """The columns that tell one row from another."""
    hidden: list[str]
    """The columns that hold passwords."""
    results: list[str]


class Row(dict[str, str]):
    """A row's cells. What is read from the site is added to them."""

    url = ""
    identity = ""
    sent = False


def journal() -> Path:
    """The rows that have been sent, so that a second run leaves them out."""
    return Path(sys.path[0], Path(sys.argv[0]).name).with_suffix(".sent")


def shown(page: Page, selector: str = "body") -> list[str]:
    parts = [frame.locator(selector).filter(visible=True) for frame in page.frames]
    text = "\n".join(text for part in parts for text in part.all_inner_texts())
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def complaints(page: Page) -> list[str]:
    return shown(page, "[class*=error]:not(form, div:has(input, div)), .alert-danger, .negative")


def says(lines: list[str], text: str) -> bool:
    plain = str.maketrans("“”‘’", "\"\"''", " ")
    return text.translate(plain).casefold() in "".join(lines).translate(plain).casefold()


def see(page: Page, text: str = "", url: str = "") -> None:
    wait(
        page,
        lambda: says(shown(page), text) and url in unquote(page.url),
        f'saw no "{text or url}"',
    )


def press(row: Row, page: Page, button: Locator | None, text: str = "", url: str = "") -> None:
    """Press a button that writes, or else Enter. The text must then be new, and not an error's."""
    if button is not None:
        button.click(trial=True)
    before, address, old_errors = set(shown(page)), page.url, complaints(page)
    if not row.sent:
        with journal().open("a") as file:
            print(row.identity, file=file, flush=True)
            os.fsync(file.fileno())
        row.sent = True
    if button is None:
        page.keyboard.press("Enter")
    else:
        button.click()

    def answered() -> bool:
        new = [line for line in shown(page) if line not in before]
        if errors := [line for line in complaints(page) if line not in old_errors]:
            raise Stop(f'the site says "{errors[0]}"')
        moved = page.url != address
        return bool(new or moved) and says(new, text) and (not url or url in unquote(page.url))

    wait(page, answered, f'saw no "{text or url or "change"}" after the press')


def sign_in(browser: Browser, job: Job) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 1000})
    response = page.goto(job.url)
    if job.by_hand:
        print("Sign in in the browser, then press Enter here.", file=sys.stderr)
        input()
    elif job.user and response is not None and response.status == 401:
        origin = "{}://{}".format(*urlsplit(job.url))
        page = browser.new_page(
            http_credentials={
                "username": job.user,
                "password": secret(job.password),
                "origin": origin,
            }
        )
    elif job.user:
        password = page.locator("input[type=password]").filter(visible=True)
        names = page.locator("input:is([type=text], [type=email], :not([type]))").filter(
            visible=True
        )
        link = page.get_by_role("link", name=re.compile(r"^\W*(log|sign) ?(in|on)", re.IGNORECASE))
        wait(page, password.or_(names).or_(link).count, "found no sign-in form")
        if not password.count() and link.count():
            link.first.click()
            wait(page, password.or_(names).count, "found no sign-in form")
        if password.count():
            before = password.first.locator("xpath=preceding::input").and_(names)
            before.last.fill(job.user)
        else:  # the name is asked for first
            names.first.fill(job.user)
            names.first.press("Enter")
        enter_secret(password.first, secret(job.password), job.url)
        password.first.press("Enter")
        wait(page, lambda: not password.count(), "the site asked for the password again")
        page.wait_for_load_state()
        if called("{}login").match(urlsplit(job.url).path):  # it would show the form again
            job.url = page.url
    page.set_default_timeout(PATIENCE * 1000)
    return page


def read_rows(path: Path | None, job: Job) -> list[Row]:
    if path is None:
        if job.columns:
            raise Stop(f"give a CSV file with the columns {', '.join(job.columns)}")
        return [Row()]
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *lines = [*(line for line in csv.reader(file) if any(line))] or [[]]
    titles = {title.strip().casefold(): n for n, title in enumerate(header)}
    if missing := [name for name in job.columns if name.casefold() not in titles]:
        raise Stop(f"{path} has no column {', '.join(missing)}")
    if uneven := [n for n, line in enumerate(lines, 1) if len(line) != len(header)]:
        raise Stop(f"row {uneven[0]} of {path} does not have {len(header)} cells")
    os.chdir(path.resolve().parent)  # files that cells name are beside it
    return [Row({n: line[titles[n.casefold()]].strip() for n in job.columns}) for line in lines]


def attempt(do_row: Callable[[Page, Row], None], page: Page, row: Row, job: Job) -> tuple[str, str]:
    try:
        if "#" in job.url:
            page.goto("about:blank")  # a change of route alone would keep the last row's page
        page.goto(job.url)
        do_row(page, row)
    except (Stop, Error, OSError) as error:
        message = str(error).splitlines()[0]
        for hidden in filter(None, [*map(secret, job.secrets), *map(row.get, job.hidden)]):
            message = message.replace(hidden, "********")
        return "needs_review" if row.sent else "failed", message
    return "succeeded", ""


def run_rows(do_row: Callable[[Page, Row], None], page: Page, rows: list[Row], job: Job) -> bool:
    sent = set(journal().read_text().split()) if journal().exists() else set()
    columns = [name for name in job.columns if name not in job.hidden] + job.results
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow([*map(as_text, columns), "status", "message"])
    repeats: Counter[str] = Counter()
    statuses = set()
    for row in rows:
        repeats[key := ascii([job.url, *map(row.get, job.key)])] += 1
        row.url = job.url
        row.identity = hashlib.sha256(f"{key}{repeats[key]}".encode()).hexdigest()[:20]
        status, message = "skipped", f"To send it again, delete {row.identity} in {journal().name}"
        if row.identity not in sent:
            status, message = attempt(do_row, page, row, job)
        out.writerow([*(as_text(row.get(name, "")) for name in columns), status, as_text(message)])
        sys.stdout.flush()
        statuses.add(status)
        if status == "needs_review" and "succeeded" not in statuses:
            print("Stopped, since no row has succeeded yet. Check the site.", file=sys.stderr)
            break
    return statuses <= {"succeeded", "skipped"}


def main(do_row: Callable[[Page, Row], None], job: Job) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="?", type=Path, help="a CSV file in UTF-8")
    parser.add_argument(
        "--url", default=job.url, help="another copy of the app, with the same paths"
    )
    parser.add_argument(
        "--browser", default=os.environ.get("RPA_BROWSER"), help="a Chromium's path"
    )
    parser.add_argument("--headed", action="store_true", help="show the browser")
    parser.add_argument("--by-hand", action="store_true", help="sign in yourself")
    options = parser.parse_args()
    job.url, job.by_hand = options.url, job.by_hand or options.by_hand
    job.secrets += [job.password] if job.user and not job.by_hand else []
    try:
        if unset := [name for name in job.secrets if not os.environ.get(f"RPA_SECRET_{name}")]:
            raise Stop(f"set the variable RPA_SECRET_{unset[0]}")
        rows = read_rows(options.rows, job)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=options.browser,
                headless=not (options.headed or job.by_hand),
                env={k: v for k, v in os.environ.items() if not k.startswith("RPA_SECRET_")},
            )
            return int(not run_rows(do_row, sign_in(browser, job), rows, job))
    except (Stop, Error, OSError, UnicodeError, csv.Error) as error:
        print(f"Cannot run: {str(error).splitlines()[0]}", file=sys.stderr)
        return 2
