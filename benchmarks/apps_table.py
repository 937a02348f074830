"""Record each third-party app, run its tasks, and compare its database field by field.

    python benchmarks/apps_table.py [APP ...] [--rows 20] [--recrawl] [--workspace DIR]

Everything goes through the `rpa` command with default settings. --recrawl records each app again
once the tasks have multiplied its records.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from apps_cases import APPS
from realapps import PASSWORD, serving

TASKS = Path(__file__).parent / "tasks"
ENVIRONMENT = {
    **{f"RPA_SECRET_{name.upper()}_PASSWORD": PASSWORD for name in APPS},
    "RPA_SECRET_NEW_USER_PASSWORD": "Zebra-crossing-77",
}


def rpa(workspace, *args, may_fail=False):
    environment = {**os.environ, **ENVIRONMENT}
    start = time.perf_counter()
    command = [sys.executable, "-m", "rpa_agent", *map(str, args)]
    done = subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True)
    if done.returncode and not may_fail:
        print(
            f"rpa {args[0]}: {done.stderr[-1500:]}{done.stdout[-600:] if args[0] == 'train' else ''}",
            file=sys.stderr,
        )
    return done, time.perf_counter() - start


def crawl(workspace, name, app, server, site):
    before = [server.dump(table) for table in app.tables]
    done, seconds = rpa(workspace, "record", server.url, "--name", site, "--user", app.user)
    if done.returncode:
        return False
    same = before == [server.dump(table) for table in app.tables]
    screens = json.loads((workspace / "sites" / site / "map.json").read_bytes())["screens"]
    elements = sum(len(screen.get("elements", ())) for screen in screens)
    records = sum(map(len, before))
    print(
        f"| {name} | crawl, {records} records | {len(screens)} screens, {elements} elements "
        f"| {'unchanged' if same else 'CHANGED'} | | {seconds:.0f} |",
        flush=True,
    )
    return same


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def ordered(value):
    return sorted(value) if isinstance(value, list) else value


def rows_of(workspace, name, case, count):
    bot, rows = f"{name}-{case.task}", [case.row(n) for n in range(1, count + 1)]
    return bot, rows, write_rows(workspace / f"{bot}.csv", rows)


def train(workspace, name, case, count):
    bot, _, data = rows_of(workspace, name, case, count)
    rpa(workspace, "train", TASKS / f"{bot}.toml", *(["--rehearse", data] if case.rehearse else []))


def run_case(workspace, name, case, server, count):
    train(workspace, name, case, count)
    return run_rows(workspace, name, case, server, count)


def stored_rightly(case, rows, before, after):
    """For each row whether the table holds it, and whether the other records are as they were."""
    expected = [case.expected(row) for row in rows]
    keys = {one[case.key] for one in expected}
    right = []
    for one in expected:
        # What the task does not set must stay as it was.
        old = next((record for record in before if record[case.key] == one[case.key]), {})
        found = [record for record in after if record[case.key] == one[case.key]]
        right.append(
            len(found) == 1
            and all(ordered(found[0][k]) == ordered(v) for k, v in {**old, **one}.items())
        )
    others = [[r for r in records if r[case.key] not in keys] for records in (before, after)]
    return right, others[0] == others[1]


def run_rows(workspace, name, case, server, count, *options):
    bot, rows, data = rows_of(workspace, name, case, count)
    before = server.dump(case.table)
    done, seconds = rpa(workspace, "run", bot, "--data", data, "--json", *options)
    statuses = [row["rpa_status"] for row in json.loads(done.stdout or '{"rows": []}')["rows"]]
    right, others_kept = stored_rightly(case, rows, before, server.dump(case.table))
    wrong = sum(
        status == "succeeded" and not ok for status, ok in zip(statuses, right, strict=False)
    )
    match = f"{sum(right)}/{count}" + ("" if others_kept else ", OTHERS CHANGED")
    print(
        f"| {name} | {case.task} | {statuses.count('succeeded')}/{count} succeeded "
        f"| {match} | {wrong} | {seconds:.0f} |",
        flush=True,
    )
    return all(right) and statuses == ["succeeded"] * count and others_kept


def multiply(workspace, name, app, count):
    """Add records through the bots, to at least ten times the number that the app started with."""
    adding = [case for case in app.cases if case.task.startswith(("add", "file", "create"))]
    for case in adding:
        rows = [case.row(n) for n in range(count + 1, count + 1 + 40 // len(adding))]
        bot = f"{name}-{case.task}"
        rpa(workspace, "run", bot, "--data", write_rows(workspace / f"{bot}-more.csv", rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=list(APPS))
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--recrawl", action="store_true")
    parser.add_argument("--workspace", type=Path, help="keep the maps and bots here")
    args = parser.parse_args()
    print("| App | Job | Result | Database | Wrong successes | Seconds |\n" + "| --- " * 6 + "|")
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        workspace = (args.workspace or Path(scratch)).resolve()
        workspace.mkdir(parents=True, exist_ok=True)
        for name in args.apps:
            app = APPS[name]
            with serving(app.launcher) as server:
                passed.append(crawl(workspace, name, app, server, name))
                passed += [run_case(workspace, name, case, server, args.rows) for case in app.cases]
                if args.recrawl:
                    multiply(workspace, name, app, args.rows)
                    (again := workspace / "again").mkdir(exist_ok=True)
                    passed.append(crawl(again, name, app, server, name))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
