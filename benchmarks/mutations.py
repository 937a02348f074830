"""Run the demo's bots, and two Playwright scripts, on seeded redesigns of the demo site.

    python benchmarks/mutations.py [--first 0] [--count 200] [--log FILE] [--no-scripts]
    python benchmarks/mutations.py --log FILE --count 0     # add up the slices in FILE

Each seed draws a design, and takes one of three jobs. A bot that was trained on the plain site does
one row with healing on. If that succeeds it does another with healing off, with the version that it
kept. The site's database is the judge. The last line is JSON.
"""

import argparse
import asyncio
import json
import shutil
import socket
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import mutations_jobs as jobs
import uvicorn
from playwright.async_api import Error
from rpa_agent.sites.esign.accounts import DEFAULT_PASSWORD, open_session, set_password
from rpa_agent.sites.esign.app import create_app
from rpa_agent.sites.esign.database import connect
from rpa_agent.sites.esign.redesign import Design, Redesigned
from rpa_agent.sites.esign.seed import USERNAME, seed_if_new
from rpa_agent.sites.esign.visit import SESSION_COOKIE

import rpa_agent
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.signin import Account
from rpa_agent.healing.healer import Healer
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import SiteMap
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.cells import Cells
from rpa_agent.running.lane import Lane
from rpa_agent.running.turn import Job, Turn

PLAIN = Design(0, frozenset())
TOOLS = {"bot": "rpa-agent", "role": "Role and label locators", "css": "CSS selectors"}


class Site:
    """One server for all designs, and one set of sign-ins."""

    def __init__(self, folder):
        self.db = connect(folder / "esign.sqlite3")
        with self.db:
            seed_if_new(self.db)
            set_password(self.db, USERNAME, DEFAULT_PASSWORD)
            self.token = open_session(self.db, 1)
        self.app = Redesigned(create_app(self.db), self.db, PLAIN)
        self._fresh = sqlite3.connect(":memory:")

    @asynccontextmanager
    async def serving(self):
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server = uvicorn.Server(uvicorn.Config(self.app, log_level="warning", lifespan="off"))
        task = asyncio.create_task(server.serve([listener]))
        yield
        server.should_exit = server.force_exit = True
        await task

    def remember(self):
        self.db.backup(self._fresh)

    def reset(self, design):
        self._fresh.backup(self.db)
        self.app.design = design
        return jobs.state(self.db)


def job_for(workspace, name, site):
    bot, secrets = (
        Bot.named(workspace, name),
        Secrets(origin(site.url), {"ESIGN_PASSWORD": DEFAULT_PASSWORD}),
    )
    detours = Detours.load(Detours.file(workspace, name))
    account = Account("esign", bot.sign_in, secrets)
    return Job(
        workspace, bot, Move(bot.url, site.url), account, secrets, Timings(), lambda: detours
    )


async def send(lane, job, row):
    cells, private = Cells(job.bot.task, row, job.secrets, jobs.TASKS, None), job.workspace.private
    turn = Turn(job, cells, private, private / "last.png", lambda step: True, lambda progress: None)
    try:
        return (await lane.attempt(turn)).outcome
    except InputError as error:
        return Outcome("failed", f"The run stopped: {error}")


async def try_bot(site, lane, workspace, task, design):
    before, repairs = site.reset(design), []
    job = job_for(workspace, task.bot, site)
    job.mender = Healer(job, lambda: SiteMap.named(workspace, "esign"), repairs.append)
    first = last = await send(lane, job, task.rows[0])
    if first.status == "succeeded":
        job.mender = None
        last = await send(lane, job, task.rows[1])
    sent = task.rows[: 1 + (last.status == "succeeded")]
    saved = jobs.judge(task, sent, before, jobs.state(site.db))
    if saved == "wrong" or (saved == "nothing" and first.status == "succeeded"):
        result = "wrong"
    elif design.possible:
        result = "done" if last.status == "succeeded" else "stopped"
    else:
        result = "named" if saved == "nothing" and task.cause(design) in last.message else "stopped"
    kept = "".join(repair.model_dump_json() for repair in repairs)
    return {
        "bot": result,
        "repair": "none" if not repairs else "path" if repairs[0].rerouted else "element",
        "leaks": [value for value in task.rows[0].values() if len(value) > 8 and value in kept],
        "message": f"{last.status}{' (second row)' * (last is not first)}: {last.message}",
    }


async def try_script(site, page, task, design, tool):
    before = site.reset(design)
    with suppress(Error):
        await page.goto(site.url)
        for action, role, name, css, value in task.script(task.rows[0]):
            if tool == "css":
                target = page.locator(css)
            elif role == "label":
                target = page.get_by_label(name, exact=True)
            else:
                target = page.get_by_role(role, name=name, exact=True)
            await page.wait_for_load_state(timeout=30_000)
            await getattr(target, action)(*[value] * (value is not None))
            if action == "press":
                await page.wait_for_url("**q=*", timeout=5000)
        await page.get_by_role("status").wait_for()
    saved = jobs.judge(task, task.rows[:1], before, jobs.state(site.db))
    return {"right": "done", "nothing": "stopped", "wrong": "wrong"}[saved]


async def sweep(folder, args, note):
    workspace, site = Workspace(folder), Site(folder)
    async with (
        site.serving(),
        launcher(Settings(patience=args.patience)) as browsers,
        Lane(job_for(workspace, "publish", site), browsers) as lane,
    ):
        await lane.enter()
        site.remember()
        page = None
        if args.scripts:
            page = await (await browsers.launch()).new_page(
                viewport={"width": 1440, "height": 1000}
            )
            page.set_default_timeout(2000 * args.patience)
            page.set_default_navigation_timeout(30_000)
            await page.context.add_cookies(
                [{"name": SESSION_COOKIE, "value": site.token, "url": site.url}]
            )
        for seed in args.seeds or range(args.first, args.first + args.count):
            design = (
                Design(seed, frozenset(args.kinds))
                if args.kinds is not None
                else Design.drawn(seed)
            )
            task, start = jobs.JOBS[seed % len(jobs.JOBS)], time.perf_counter()
            site.reset(design)
            await lane.enter()
            line = {
                "seed": seed,
                "job": task.form,
                "kinds": sorted(design.kinds),
                "possible": design.possible,
            }
            line |= await try_bot(site, lane, workspace, task, design)
            line["seconds"] = round(time.perf_counter() - start, 1)
            for tool in ("role", "css") if page else ():
                line[tool] = await try_script(site, page, task, design, tool)
            note(line)


def prepare(folder):
    """The repository's own map and bots, and one more bot that edits a contact."""
    shutil.copytree(jobs.ROOT / "policies", folder / "policies")
    (folder / "sites" / "esign").mkdir(parents=True)
    shutil.copy(jobs.ROOT / "sites" / "esign" / "map.json", folder / "sites" / "esign")
    rpa_agent.train(Path(__file__).parent / "tasks" / "esign-edit-contact.toml", workspace=folder)


def summary(lines):
    possible = [line for line in lines if line["possible"]]
    impossible = [line for line in lines if not line["possible"]]
    totals = {"possible": len(possible), "impossible": len(impossible)}
    print(
        f"| | Done, of {len(possible)} | Stopped, of {len(impossible)} impossible | Wrong writes |"
    )
    print("| --- " * 4 + "|")
    for tool, name in TOOLS.items():
        if all(tool in line for line in lines):
            can, cannot = (Counter(line[tool] for line in some) for some in (possible, impossible))
            stopped, wrong = cannot["stopped"] + cannot["named"], can["wrong"] + cannot["wrong"]
            totals[tool] = {"done": can["done"], "stopped": stopped, "wrong": wrong}
            print(f"| {name} | {can['done']} | {stopped} | {wrong} |")
    totals["named_the_cause"] = sum(line["bot"] == "named" for line in lines)
    totals["repairs"] = Counter(line["repair"] for line in possible if line["bot"] == "done")
    totals["leaks"] = sum(bool(line["leaks"]) for line in lines)
    print(json.dumps(totals))
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seeds", type=int, nargs="+", help="these, in place of a range")
    parser.add_argument(
        "--kinds", nargs="*", help="these changes, in place of those that a seed draws"
    )
    parser.add_argument("--log", type=Path, help="append a line for each seed, and add up the file")
    parser.add_argument("--scripts", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument(
        "--patience", type=float, default=0.5, help="seconds to wait for what is gone"
    )
    args = parser.parse_args()
    lines = []

    def note(line):
        lines.append(line)
        print(*line.values(), file=sys.stderr, flush=True)
        if args.log:
            with args.log.open("a", encoding="utf-8") as log:
                print(json.dumps(line), file=log)

    if args.count or args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder))
            asyncio.run(sweep(Path(folder), args, note))
    if args.log:
        logged = map(json.loads, args.log.read_text("utf-8").splitlines())
        lines = list({line["seed"]: line for line in logged}.values())
    totals = summary(lines)
    sys.exit(bool(totals["bot"]["wrong"] or totals["leaks"]))


if __name__ == "__main__":
    main()
