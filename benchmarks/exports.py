"""Exported scripts on the third-party apps, judged by each app's database.

    python benchmarks/exports.py [APP ...] [--rows 3] [--workspace DIR]

With a workspace that `apps_table.py` has filled, its bots are exported as they are.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from apps_cases import APPS
from apps_table import ENVIRONMENT, TASKS, crawl, rpa, stored_rightly, write_rows
from playwright.sync_api import sync_playwright
from realapps import serving

from rpa_agent.browser.launch import find_browser
from rpa_agent.model.settings import Settings


def try_case(workspace, name, case, server, count, browser):
    bot, rows = f"{name}-{case.task}", [case.row(n) for n in range(1, count + 1)]
    if not (workspace / "policies" / bot).exists():
        first = write_rows(workspace / f"{bot}-first.csv", [case.row(count + 1)])
        rpa(workspace, "train", TASKS / f"{bot}.toml", *["--rehearse", first] * case.rehearse)
    script = workspace / f"{bot}.py"
    if rpa(workspace, "export", bot, "--out", script, "--force")[0].returncode:
        return "has steps to be written"
    script.with_suffix(".sent").unlink(missing_ok=True)
    before, data = server.dump(case.table), write_rows(workspace / f"{bot}.csv", rows)
    command = [sys.executable, script, data, "--url", server.url]
    environment = {**os.environ, **ENVIRONMENT, **({"RPA_BROWSER": browser} if browser else {})}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
    results = list(csv.DictReader(done.stdout.splitlines()))
    right, others_kept = stored_rightly(case, rows, before, server.dump(case.table))
    succeeded = sum(result["status"] == "succeeded" for result in results)
    why = next((f" ({result['message']})" for result in results if result["message"]), "")
    others = "" if others_kept else ", OTHERS CHANGED"
    return f"{succeeded}/{count} succeeded{why}, {sum(right)}/{count} in the database{others}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=list(APPS))
    parser.add_argument("--rows", type=int, default=3)
    parser.add_argument("--workspace", type=Path)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = find_browser(playwright, Settings.from_environment(), headed=False)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = (args.workspace or Path(scratch)).resolve()
        for name in args.apps:
            with serving((app := APPS[name]).launcher) as server:
                if not (workspace / "sites" / name).exists():
                    crawl(workspace, name, app, server, name)
                for case in app.cases:
                    result = try_case(workspace, name, case, server, args.rows, browser)
                    print(f"| {name} | {case.task} | {result} |", flush=True)


if __name__ == "__main__":
    main()
