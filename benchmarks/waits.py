"""What users wait for, other than a run: python benchmarks/waits.py [GROUP ...] [--logs DIR]

Groups: rows, logs, dispatch, demo, and any app of apps_table.py. Files are made from a seed. With
--logs, each event log in DIR is read and evaluated too. An app that is already in --workspace is
not recorded again.
"""

import argparse
import csv
import datetime
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from apps_cases import APPS
from apps_table import TASKS, rpa
from realapps import serving

from rpa_agent.dispatch.logs import read_log, write_log
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Samples, SiteMap
from rpa_agent.model.workspace import Workspace
from rpa_agent.planning.forms import forms_of
from rpa_agent.planning.starter import starter_for
from rpa_agent.running.results import write_table
from rpa_agent.running.rows import read_rows

DEMO_TASKS = Path(__file__).parents[1] / "sites" / "esign" / "tasks"
COLUMNS = ["id", "name", "email", "city", "amount", "due", "active", "note"]


@contextmanager
def timed(what, size):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(f"| {what} | {size} | {wall:.2f} | {cpu:.2f} |", flush=True)


def command(folder, size, *args):
    with timed(f"`rpa {' '.join(args[: 1 + (args[0] == 'dispatch')])}`", size):
        if rpa(folder, *args)[0].returncode:
            sys.exit(f"rpa {args[0]} failed")


def rows(folder):
    draw = random.Random(0)
    for count in (100, 100_000):
        table = [
            [
                f"{n:06}",
                f"Zoë {draw.getrandbits(32):x}",
                f"user{n}@example.test",
                draw.choice(["Oslo", "São Paulo", "Kyōto"]),
                f"{draw.uniform(-50, 5000):.2f}",
                f"2027-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
                draw.choice(["yes", "no"]),
                draw.choice(["", "Call first, then write.", 'Said "soon"']),
            ]
            for n in range(count)
        ]
        for suffix in ("csv", "jsonl", "xlsx"):
            size, path = f"{count:,} rows of 8 cells, {suffix}", folder / f"rows.{suffix}"
            with timed("Writing results", size):
                write_table(path, COLUMNS, table)
            with timed("Loading rows", size):
                loaded = read_rows(path, COLUMNS)
            assert len(loaded.rows) == count


def make_log(folder, tasks):
    """Cases of five tasks, with 12 activities and 30 resources that are busy about half the time."""
    draw, start = random.Random(0), datetime.datetime(2027, 1, 1)
    with (path := folder / f"log{tasks}.csv").open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["case", "activity", "resource", "start", "end"])
        for case in range(tasks // 5):
            now = start = start + datetime.timedelta(seconds=round(draw.expovariate(1 / 200)))
            for activity in sorted(draw.sample(range(12), 5)):
                end = now + datetime.timedelta(seconds=round(draw.lognormvariate(6.2, 0.6)))
                resource = (activity * 5 + draw.randrange(10)) % 30
                out.writerow([case, f"Step {activity}", f"Clerk {resource}", now, end])
                now = end
    return path


def logs(folder, given):
    for tasks in (1_000, 200_000):
        path = make_log(folder, tasks)
        with timed("Loading an event log", f"{tasks:,} tasks, CSV"):
            log = read_log(path)
        with timed("Writing an event log", f"{tasks:,} tasks, XES"):
            write_log(log, folder / "log.xes")
        with timed("Loading an event log", f"{tasks:,} tasks, XES"):
            assert len(read_log(folder / "log.xes").tasks) == tasks
    for path in given:
        with timed("Loading an event log", path.name):
            read_log(path)


def dispatch(folder, given):
    for tasks in (1_000, 200_000):
        command(folder, f"{tasks:,} tasks", "dispatch", "evaluate", make_log(folder, tasks))
    for path in given:
        command(folder, path.name, "dispatch", "evaluate", path)


def planning(folder, site, task):
    graph = SiteGraph(SiteMap.named(Workspace(folder), site))
    size, samples = f"{site}, {len(graph.spots):,} elements", Samples.named(Workspace(folder), site)
    command(folder, size, "train", task)
    command(folder, size, "export", task.stem)
    command(folder, size, "forms", site)

    def cost(form):
        start = time.process_time()
        starter_for(graph, samples, form)
        return time.process_time() - start

    forms = forms_of(graph)
    with tempfile.TemporaryDirectory() as empty:
        slowest = (site, str(max(forms, key=cost).number), "--out", Path(empty, "task.toml"))
        command(folder, f"{site}, the slowest of {len(forms)} forms", "new-task", *slowest)


def demo(folder):
    serve = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", folder / "esign"]
    os.environ["RPA_SECRET_ESIGN_PASSWORD"] = "demo-Sign-2468"
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[1]
            command(folder, "esign", "record", url, "--name", "esign", "--user", "demo")
        finally:
            server.terminate()
    planning(folder, "esign", DEMO_TASKS / "publish.toml")


def real_app(folder, name):
    app = APPS[name]
    if not (folder / "sites" / name).exists():
        with serving(app.launcher) as server:
            command(folder, name, "record", server.url, "--name", name, "--user", app.user)
    case = next(case for case in app.cases if not case.rehearse)
    planning(folder, name, TASKS / f"{name}-{case.task}.toml")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=["rows", "logs", "dispatch", "demo", "gitea"])
    parser.add_argument("--logs", type=Path, metavar="DIR")
    parser.add_argument("--workspace", type=Path)
    args = parser.parse_args()
    given = sorted(args.logs.resolve().glob("*.gz")) if args.logs else []
    print("| Wait | Input | Seconds | CPU seconds |\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.workspace or Path(scratch)).resolve()
        for group in args.groups:
            if group in APPS:
                real_app(folder, group)
            elif group in ("logs", "dispatch"):
                {"logs": logs, "dispatch": dispatch}[group](folder, given)
            else:
                {"rows": rows, "demo": demo}[group](folder)


if __name__ == "__main__":
    main()
