"""The limit: replay.py's tasks as plain HTTP, with no browser and so none of the pages' scripts.

    python benchmarks/replay_http.py APP URL ROWS.csv STATE.json

STATE.json holds the cookies that replay_script.py kept.
"""

import csv
import html
import json
import re
import sys
from pathlib import Path

import httpx


def token(page, name):
    return re.findall(rf'name="{name}"[^>]* value="([^"]*)"', page)[-1]


def codes(page, cell, pattern=r'<option[^>]* value="(\d+)">[^<]*\b{}</option>'):
    names = [part.strip() for part in cell.split(";") if part.strip()]
    return [re.search(pattern.format(name), page, re.S)[1] for name in names]


def demo(client, row):
    page = client.get("/requests/new").text
    data = {**row, "csrf_token": token(page, "csrf_token")}
    document = Path(data.pop("document"))
    if data["reminders"] != "yes":
        del data["reminders"]
    answer = client.post(
        "/requests",
        data=data,
        files={"document": (document.name, document.read_bytes())},
        headers={"Accept": "application/json"},
    )
    return "was published" in client.get(answer.json()["location"]).text


def django(client, row):
    page = client.get(address := "/admin/auth/group/add/").text
    data = {
        "csrfmiddlewaretoken": token(page, "csrfmiddlewaretoken"),
        "name": row["name"],
        "permissions": codes(page, row["permissions"]),
    }
    return "was added successfully" in client.post(address, data=data).text


def roundup(client, row):
    page = client.get("/issue?@template=item").text
    data = {
        "@csrf": token(page, "@csrf"),
        "@action": "new",
        "@template": "item",
        "@note": row["note"],
        "title": row["title"],
        "priority": row["priority"],
        "assignedto": row["assignee"] or "-1",
        "keyword": row["keywords"],
    }
    return re.search(r"issue \d+ created", client.post("/issue", data=data).text)


def gitea(client, row):
    page = client.get(address := "/admin/helpdesk/issues/new").text
    item = r'data-value="(\d+)"(?:(?!data-value).)*?>\s*{}\s*<'
    data = {
        "_csrf": token(page, "_csrf"),
        "title": row["title"],
        "content": row["body"],
        "label_ids": ",".join(codes(page, row["labels"], item)),
        "milestone_id": "".join(codes(page, row["milestone"], item)) or "0",
    }
    answer = client.post(address, data=data)
    return row["title"] in html.unescape(client.get(answer.json()["redirect"]).text)


def main(app, url, rows, state):
    enter = next(task for task in (demo, django, roundup, gitea) if task.__name__ == app)
    site = str(httpx.URL(url).join("/"))
    headers = {"Referer": site, "Origin": site.rstrip("/"), "Connection": "close"}
    with (
        httpx.Client(
            base_url=site, headers=headers, follow_redirects=True, trust_env=False
        ) as client,
        Path(rows).open(newline="", encoding="utf-8") as file,
    ):
        for cookie in json.loads(Path(state).read_bytes())["cookies"]:
            client.cookies.set(cookie["name"], cookie["value"], cookie["domain"], cookie["path"])
        sys.exit(not all(enter(client, row) for row in csv.DictReader(file)))


if __name__ == "__main__":
    main(*sys.argv[1:])
