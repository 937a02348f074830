"""Train bots on one version of a real app, and run them on another through `--url`.

    python benchmarks/versions.py [APP:FROM:TO ...] [--rows 3] [--workspace DIR]

Everything goes through the `rpa` command with default settings. Each bot is checked against both
versions, and then run on the second with healing on. That app's own database is the judge.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from apps_cases import APPS
from apps_table import crawl, rpa, run_rows, train
from realapps import serving

PAIRS = [
    *("django:2.2:5.2", "django:5.2:2.2"),
    *("piccolo:0.36:1.14", "piccolo:1.14:0.36"),
    *("roundup:2.0:2.5", "roundup:2.5:2.0"),
]


def check(workspace, bot, *more):
    done, _ = rpa(workspace, "check", bot, "--json", *more, may_fail=True)
    return json.loads(done.stdout)["status"] if done.stdout else done.stderr


def move(workspace, name, old, new, count):
    app, passed, at_home = APPS[name], [], {}
    with serving(app.launcher, old) as server:
        passed.append(crawl(workspace, f"{name} {old}", app, server, name))
        for case in app.cases:
            train(workspace, name, case, count)
            at_home[case.task] = check(workspace, f"{name}-{case.task}")
    with serving(app.launcher, new) as server:
        for case in app.cases:
            bot, url = f"{name}-{case.task}", ("--url", server.url)
            before = [server.dump(table) for table in app.tables]
            found = check(workspace, bot, *url)
            passed.append(before == [server.dump(table) for table in app.tables])
            print(f"| {bot} | check | {at_home[case.task]} on {old}, {found} on {new} | | | |")
            passed.append(run_rows(workspace, name, case, server, count, *url))
            print(rpa(workspace, "versions", bot)[0].stdout, file=sys.stderr)
    return all(passed) and set(at_home.values()) == {"unchanged"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=PAIRS)
    parser.add_argument("--rows", type=int, default=3)
    parser.add_argument("--workspace", type=Path, help="keep the maps and bots here")
    args = parser.parse_args()
    print("| App | Job | Result | Database | Wrong successes | Seconds |\n" + "| --- " * 6 + "|")
    passed = []
    with tempfile.TemporaryDirectory() as scratch:
        for pair in args.pairs:
            workspace = (args.workspace or Path(scratch)).resolve() / pair.replace(":", "-")
            workspace.mkdir(parents=True)
            passed.append(move(workspace, *pair.split(":"), args.rows))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
