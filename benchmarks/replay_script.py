"""The rival: what a good engineer would write with Playwright for each of replay.py's tasks.

    python benchmarks/replay_script.py APP URL ROWS.csv STATE.json

It signs in once and keeps the cookies, goes straight to the form's address, finds controls by role
and label, never sleeps, and checks the same visible text as the bot. It intercepts no request, so
the browser's cache is on.
"""

import csv
import os
import re
import sys
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import sync_playwright


def parts(cell):
    return [part.strip() for part in cell.split(";") if part.strip()]


def demo(page, row):
    page.get_by_label("Title").fill(row["title"])
    page.get_by_label("Document").set_input_files(row["document"])
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Signer name").fill(row["signer_name"])
    page.get_by_label("Signer email").fill(row["signer_email"])
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Message").fill(row["message"])
    page.get_by_label("Due date").fill(row["due_date"])
    page.get_by_label("Send reminders").set_checked(row["reminders"] == "yes")
    page.get_by_role("button", name="Review").click()
    page.get_by_role("button", name="Publish").click()
    page.get_by_text("was published").wait_for()
    return page.locator("dt:text-is('Reference') + dd").inner_text()


def django(page, row):
    page.get_by_label("Name:").fill(row["name"])
    available = page.get_by_role("listbox", name="Available permissions")
    labels = available.get_by_role("option").all_inner_texts()
    wanted = tuple(parts(row["permissions"]))
    available.select_option(label=[label for label in labels if label.endswith(wanted)])
    page.get_by_role("button", name="Choose selected permissions").click()
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was added successfully").wait_for()


def roundup(page, row):
    # Its fields have no labels.
    page.locator("[name=title]").fill(row["title"])
    page.locator("[name=priority]").select_option(label=row["priority"])
    if row["assignee"]:
        page.locator("[name=assignedto]").select_option(label=row["assignee"])
    page.locator("[name=keyword]").fill(row["keywords"])
    page.locator("[name='@note']").fill(row["note"])
    page.get_by_role("button", name="Submit New Entry").click()
    return re.search(
        r"issue (\d+) created", page.get_by_text(re.compile(r"issue \d+ created")).inner_text()
    )[1]


def gitea(page, row):
    page.get_by_placeholder("Title").fill(row["title"])
    page.get_by_label("Leave a comment").fill(row["body"])
    if labels := parts(row["labels"]):
        page.get_by_text("Labels", exact=True).click()
        for label in labels:
            page.get_by_role("link", name=label).click()
        page.get_by_placeholder("Title").click()  # the choice counts once the menu shuts
    if row["milestone"]:
        page.get_by_text("Milestone", exact=True).click()
        page.get_by_role("link", name=row["milestone"]).click()
    page.get_by_role("button", name="Create Issue").click()
    page.get_by_role("heading", name=f"{row['title']} #").wait_for()


FORMS = {
    demo: "/requests/new",
    django: "/admin/auth/group/add/",
    roundup: "/issue?@template=item",
    gitea: "/admin/helpdesk/issues/new",
}


def sign_in(page, url):
    page.goto(url)
    user = page.locator("[name=username], [name=__login_name], [name=user_name]")
    user.fill(os.environ["APP_USER"])
    page.locator("[type=password]").fill(os.environ["APP_PASSWORD"])
    with page.expect_navigation():
        page.keyboard.press("Enter")


def main(app, url, rows, state):
    enter = next(task for task in FORMS if task.__name__ == app)
    with sync_playwright() as playwright, Path(rows).open(newline="", encoding="utf-8") as file:
        browser = playwright.chromium.launch(executable_path=os.environ.get("RPA_BROWSER"))
        kept = Path(state).exists()
        context = browser.new_context(
            storage_state=state if kept else None,
            viewport={"width": 1440, "height": 1000},
            reduced_motion="reduce",
            # On a connection that is kept, Django's development server holds answers back by 40 ms.
            extra_http_headers={"Connection": "close"} if enter is django else None,
        )
        page = context.new_page()
        if not kept:
            sign_in(page, url)
            context.storage_state(path=state)
        for row in csv.DictReader(file):
            page.goto(urljoin(url, FORMS[enter]))
            print(enter(page, row))
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
