"""Rows through a fleet that is being killed, judged by the site's own database.

python -m benchmarks.chaos [--postgres] [--rows 1000] [--kills 50] [--seed 0]
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks.crew import Crew, browsers_of, wait_until
from benchmarks.formsite import SECRETS, FormSite, write_rows
from benchmarks.postgres import serving_postgres
from rpa_agent import Fleet
from rpa_agent.fleet.plan import OPEN
from rpa_agent.fleet.roster import DEAD_S

SITE = "the site"
SLACK_S = 0.25
"""Between sending a signal, or a mark, and noting its time."""


class Monkey:
    def __init__(self, crew, site, rng):
        self.crew, self.site, self.rng = crew, site, rng
        self.faults, self.paused, self.hired = [], None, 0

    def note(self, what, whom, since):
        self.faults.append((what, whom, since, time.time()))

    def victim(self, usable):
        def candidates():
            return [
                n for n, w in sorted(self.crew.workers.items()) if n != self.paused and usable(w)
            ]

        return self.rng.choice(wait_until(candidates))

    def kill_worker(self):
        name, since = self.victim(lambda worker: browsers_of(worker.pid)), time.time()
        self.crew.kill(name)
        self.note("worker killed", name, since)
        self.hired += 1
        self.crew.start(self.rng.choice([name, f"new-{self.hired}"]))

    def kill_browser(self):
        name, since = self.victim(lambda worker: browsers_of(worker.pid)), time.time()
        for browser in browsers_of(self.crew.workers[name].pid):
            with suppress(psutil.NoSuchProcess):
                browser.kill()
        self.note("browser killed", name, since)

    def pause_worker(self):
        """For long enough that the others take it for dead."""
        self.paused = name = self.victim(lambda worker: browsers_of(worker.pid))
        since = time.time()
        self.crew.workers[name].send_signal(signal.SIGSTOP)

        def resume():
            self.crew.workers[name].send_signal(signal.SIGCONT)
            self.note("worker paused", name, since)
            self.paused = None

        self.waking = threading.Timer(DEAD_S + 3, resume)
        self.waking.start()

    def restart_site(self):
        since = time.time()
        self.site.kill()
        time.sleep(1)
        self.site.start()
        self.note("site restarted", SITE, since)


def trial(workspace, site, *, rows, kills, workers=4, seed=0):
    """The figures, with `violations`: each broken promise in words."""
    rng, start = random.Random(seed), time.monotonic()
    kinds = rng.choices(["person", "bad", "gateway"], [94, 4, 2], k=rows)
    kinds[:2], kinds[rows // 3], kinds[rows // 2] = ["person"] * 2, "bad", "gateway"
    data = write_rows(workspace / "people.csv", (f"{kind}-{n}" for n, kind in enumerate(kinds)))
    with Fleet(workspace) as fleet, Crew(workspace, SECRETS) as crew:
        for n in range(workers):
            crew.start(f"first-{n}")
        crew.await_up(fleet)
        run, monkey = fleet.submit("add-person", data), Monkey(crew, site, rng)
        acts = [(monkey.kill_worker, monkey.kill_browser)[n % 2] for n in range(kills)]
        acts += [monkey.pause_worker, monkey.restart_site]
        rng.shuffle(acts)

        def reached(count):
            now = fleet.run(run)
            return (
                now.ended
                or sum(n for status, n in now.counts.items() if status not in OPEN) >= count
            )

        for act, after in zip(
            acts, sorted(rng.randint(3, int(0.8 * rows)) for _ in acts), strict=True
        ):
            wait_until(lambda: reached(after), 300)  # noqa: B023
            time.sleep(rng.uniform(0, 0.3))
            act()
        monkey.waking.join()
        ended = wait_until(lambda: fleet.run(run).ended, 600).timestamp()
        result = fleet.results(run)
        violations = list(judge(fleet, result, site, monkey.faults))
    return {
        "rows": rows,
        "statuses": result.counts,
        "saved": len(site.people()),
        "faults_during_the_run": Counter(
            what for what, _, since, _ in monkey.faults if since < ended
        ),
        "seconds": round(time.monotonic() - start),
        "violations": violations,
    }


def judge(fleet, result, site, faults):
    saved = Counter(name for name, _, _ in site.people())
    yield from (f"{name} was saved {count} times" for name, count in saved.items() if count > 1)
    yield from (
        f"{name} has {city}" for name, city, _ in site.people() if city != f"City of {name}"
    )
    if result.stopped:
        yield f"the run stopped: {result.stopped}"
    for row in result.rows:
        name, status = row.cells[0], row.outcome.status
        wanted = {"person": "succeeded", "bad": "rejected", "gateway": "needs_review"}[
            name.split("-")[0]
        ]
        if status != "needs_review" and (status == "succeeded") != (name in saved):
            yield f"{name} is {status}, and is saved {saved[name]} times"
        if status != wanted and not (
            status == "needs_review" and was_hit(fleet.audit(result.id, row.line), faults)
        ):
            yield f"{name} is {status} with no fault during its write: {row.outcome.message}"


def was_hit(audit, faults):
    """Whether a fault of its worker or of the site fell between its mark and its answer."""
    return any(
        one.marked.timestamp() - SLACK_S <= until and since <= one.ended.timestamp() + SLACK_S
        for one in audit.tries
        if one.marked
        for _, whom, since, until in faults
        if whom in (one.worker, SITE)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--keep", type=Path, help="an empty folder, to look into afterwards")
    for name, default in (("rows", 1000), ("kills", 50), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    with ExitStack() as stack:
        workspace = args.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["RPA_DATABASE"] = (
            stack.enter_context(serving_postgres()).new_database() if args.postgres else ""
        )
        site = stack.enter_context(FormSite(workspace))
        site.train(workspace)
        figures = trial(workspace, site, rows=args.rows, kills=args.kills, seed=args.seed)
    print(json.dumps(figures))
    sys.exit(bool(figures["violations"]))


if __name__ == "__main__":
    main()
