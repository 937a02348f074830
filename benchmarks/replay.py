"""Time `rpa run` against a hand-written Playwright script, with plain HTTP as the limit.

    python benchmarks/replay.py [APP ...] [--rows 200] [--runners script rpa plain http]
                                [--workspace DIR]

Each runner gets its own copy of the app with fresh data, and one row in flight. It signs in with a
first row, is timed on five single rows, and then on --rows more. Times are of the whole command.
The app's database must then hold what the rows ask, and be the same for all runners. `plain` is
`rpa run` with no shortcuts. Linux only.
"""

import argparse
import ctypes
import os
import resource
import select
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import psutil
from apps_cases import APPS, NAMES, Case, one_of
from apps_table import TASKS, ordered, write_rows
from realapps import PASSWORD, USER, serving

HERE = Path(__file__).resolve().parent
DEMO_TASKS = HERE.parent / "sites" / "esign" / "tasks"
RPA = [sys.executable, "-m", "rpa_agent"]
RUNNERS = ("script", "rpa", "plain", "http")
SINGLES = 5
PR_SET_CHILD_SUBREAPER = 36

PUBLISH = Case(
    "publish",
    "requests",
    "title",
    lambda n: {
        "title": f"Agreement {n}",
        "document": str(DEMO_TASKS / "documents" / one_of(n, "mutual-nda.txt", "offer-letter.txt")),
        "signer_name": one_of(n, *NAMES),
        "signer_email": f"signer{n}@example.test",
        "message": f"Please sign part {n}.",
        "due_date": f"2040-03-{n % 28 + 1:02}",
        "reminders": one_of(n, "yes", "no"),
    },
    lambda r: {
        **r,
        "document": Path(r["document"]).name,
        "reminders": int(r["reminders"] == "yes"),
    },
)
CASES = {
    "demo": PUBLISH,
    "django": APPS["django"].cases[1],
    "roundup": APPS["roundup"].cases[0],
    "gitea": APPS["gitea"].cases[0],
}


@dataclass(frozen=True)
class Demo:
    url: str
    data: Path

    def dump(self, table):
        query = f"""
            SELECT title, document_name AS document, name AS signer_name, email AS signer_email,
              message, due_date, reminders
            FROM {table} r JOIN signers s ON s.request_id = r.id
            WHERE title LIKE 'Agreement %' ORDER BY s.id"""
        with closing(sqlite3.connect(self.data / "esign.sqlite3")) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query)]


@contextmanager
def fresh(app):
    if app != "demo":
        with serving(APPS[app].launcher) as server:
            yield server
        return
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", data]
        environment = {**os.environ, "ESIGN_PASSWORD": PASSWORD}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                yield Demo(server.stdout.readline().split()[1], Path(data))
            finally:
                server.terminate()


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    """Of the command and every process that it started, the browser's among them."""
    memory: float
    """The peak of their summed proportional set sizes, in MB."""


def measure(command, folder, environment):
    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    me, peak = psutil.Process(), 0
    servers, before, start = set(me.children()), cpu(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 2)[0]:
            with suppress(psutil.Error):
                family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
        seconds = time.perf_counter() - start
        os.close(ended)
        if process.wait():
            log.seek(0)
            sys.exit(f"{log.read()[-2000:]}failed: {' '.join(map(str, command))}")
    psutil.wait_procs(set(me.children()) - servers, timeout=10)  # orphans count once reaped
    return Cost(seconds, cpu() - before, peak / 1e6)


class Bench:
    def __init__(self, app, workspace):
        self.app, self.case, self.workspace = app, CASES[app], workspace
        self.site, self.user = ("esign", "demo") if app == "demo" else (app, USER)
        self.task = (
            DEMO_TASKS / "publish.toml" if app == "demo" else TASKS / f"{app}-{self.case.task}.toml"
        )
        self.environment = {
            **os.environ,
            f"RPA_SECRET_{self.site.upper()}_PASSWORD": PASSWORD,
            "APP_USER": self.user,
            "APP_PASSWORD": PASSWORD,
        }

    def train(self):
        if (self.workspace / "policies" / self.task.stem / "bot.json").exists():
            return
        with fresh(self.app) as server:
            record = ["record", server.url, "--name", self.site, "--user", self.user]
            for verb in (record, ["train", self.task]):
                measure([*RPA, *verb], self.workspace, self.environment)

    def send(self, runner, url, rows, folder):
        data = write_rows(folder / f"rows-{len(list(folder.iterdir()))}.csv", rows)
        command = [sys.executable, HERE / f"replay_{runner}.py", self.app, url, data, "state.json"]
        if runner in ("rpa", "plain"):
            command = [
                *RPA,
                "run",
                self.task.stem,
                "--url",
                url,
                "--data",
                data,
                "--out",
                "out.csv",
            ]
        shortcuts = {"RPA_SHORTCUTS": "0"} if runner == "plain" else {}
        return measure(command, folder, {**self.environment, **shortcuts})

    def run(self, runner, count):
        """The seconds of each single row, the cost of `count` rows, and the app's table afterwards."""
        rows = [self.case.row(n) for n in range(1, count + SINGLES + 2)]
        with fresh(self.app) as server, tempfile.TemporaryDirectory() as scratch:
            for part in ("sites", "policies"):
                shutil.copytree(self.workspace / part, (folder := Path(scratch)) / part)
            self.send("script" if runner == "http" else runner, server.url, rows[:1], folder)
            one = [self.send(runner, server.url, [row], folder).seconds for row in rows[1:-count]]
            many = self.send(runner, server.url, rows[-count:], folder)
            table = [
                {name: ordered(value) for name, value in record.items()}
                for record in server.dump(self.case.table)
            ]
        for record, row in zip(table[-len(rows) :], rows, strict=True):
            if not self.case.expected(row).items() <= record.items():
                sys.exit(f"{runner} on {self.app}: the row {row} was saved as {record}")
        return one, many, table


def compare(bench, runners, count):
    """Print a line for each runner. Returns how many times as fast as the script `rpa` is."""
    costs, tables = {}, []
    for runner in runners:
        one, costs[runner], table = bench.run(runner, count)
        tables.append(table)
        many, script = costs[runner], costs.get("script")
        ratios = (
            f"{script.seconds / many.seconds:.2f} | {many.cpu / script.cpu:.2f}"
            if script
            else " | "
        )
        print(
            f"| {bench.app} | {runner} | {60 * count / many.seconds:.0f} "
            f"| {1000 * many.cpu / count:.0f} | {ratios} | {many.memory:.0f} | {median(one):.2f} |",
            flush=True,
        )
    if any(table != tables[0] for table in tables):
        sys.exit(f"{bench.app}: the runners left different databases")
    return (
        costs["script"].seconds / costs["rpa"].seconds if {"script", "rpa"} <= set(costs) else None
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=list(CASES))
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--runners", nargs="*", choices=RUNNERS, default=RUNNERS)
    parser.add_argument(
        "--workspace", type=Path, help="keep the maps and bots here, and reuse them"
    )
    args = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    print(
        "| App | Runner | Rows a minute | CPU ms a row | Speed ÷ script | CPU ÷ script | Peak MB "
        "| One row, s |\n" + "| --- " * 8 + "|"
    )
    gains = {}
    with tempfile.TemporaryDirectory() as scratch:
        workspace = (args.workspace or Path(scratch)).resolve()
        workspace.mkdir(parents=True, exist_ok=True)
        for app in args.apps:
            (bench := Bench(app, workspace)).train()
            gains[app] = compare(bench, args.runners, args.rows)
    if all(real := [gains.get(app) for app in CASES if app != "demo"]):
        print(f"\nGeometric mean on the real apps: {geometric_mean(real):.2f}")


if __name__ == "__main__":
    main()
