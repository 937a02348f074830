"""The control drivers on MiniWoB++'s pages, judged by each page's own reward.

    python benchmarks/controls.py [--seeds 20]

This script reads the page's instruction, as a row would give the values. Finding the controls,
choosing their drivers and giving them their values is the product's work.
"""

import argparse
import asyncio
import re
import sys

from realapps import serving

from rpa_agent.browser.controls import driver_for
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.model.outcome import RowError
from rpa_agent.model.settings import Settings
from rpa_agent.model.values import Wanted

TARGET = 0.95


def first_field(pattern):
    return lambda query, fields: [(fields[0], re.search(pattern, query)[1])]


def checkboxes(query, fields):
    names = re.search(r"Select (.*) and click", query)[1].split(", ")
    return [
        (field, "yes") for field in fields if field.control == "checkbox" and field.name in names
    ]


def login(query, fields):
    values = dict(re.findall(r'(username|password) "([^"]*)"', query))
    return [(field, values[field.name.lower()]) for field in fields]


def completion(query, fields, items):
    """The instruction only describes an item, and a cell names one."""
    start, *end = re.findall(r'"([^"]*)"', query)
    return [(fields[0], next(i for i in items if i.startswith(start) and i.endswith("".join(end))))]


TASKS = {
    "choose-date": first_field(r"(\d\d/\d\d/\d{4})"),
    "use-autocomplete": completion,
    "choose-list": first_field(r"Select (.*) from the list"),
    "click-checkboxes": checkboxes,
    "click-option": first_field(r"Select (.*) and click"),
    "enter-date": first_field(r"(\d\d/\d\d/\d{4})"),
    "use-spinner": first_field(r"Select (-?\d+)"),
    "login-user": login,
}


async def episode(session, url, task, seed):
    await session.open(f"{url}{task}.html")
    page = session.tab.page
    await page.evaluate("s => { Math.seedrandom(s); core.EPISODE_MAX_TIME = 60000 }", str(seed))
    await page.get_by_text("START").click()
    query, nodes = await page.inner_text("#query"), await session.tab.scan()
    items = [await page.evaluate("ui_utils.COUNTRIES")] if task == "use-autocomplete" else []
    try:
        for node, text in TASKS[task](query, [node for node in nodes if node.control], *items):
            driver = driver_for(session, node, Wanted((text,), dates="month-first"))
            await driver.put()
            if await driver.difference() is not None:
                await driver.put(again=True)
        await session.click(next(n for n in nodes if n.name in ("Submit", "Login")).ref)
    except RowError as error:
        print(f"{task}, seed {seed}: {error}", file=sys.stderr)
    return await page.evaluate("WOB_RAW_REWARD_GLOBAL") == 1


async def main(seeds):
    print("| Page | Reward 1 |\n| --- | --- |")
    shares = []
    with serving("miniwob") as app:
        async with launcher(Settings()) as browsers, Session(browsers, app.url) as session:
            for task in TASKS:
                won = sum([await episode(session, app.url, task, seed) for seed in range(seeds)])
                print(f"| {task} | {won}/{seeds} |", flush=True)
                shares.append(won / seeds)
    return min(shares) >= TARGET


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    sys.exit(not asyncio.run(main(parser.parse_args().seeds)))
