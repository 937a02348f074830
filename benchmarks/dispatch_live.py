"""The demo's process on real workers: run, retrain from the ledger, and run again.

python -m benchmarks.dispatch_live [--cases 100] [--load 0.55] [--seed 0]

Workers differ in speed as offices do: each reaches the site through a link with its own delay.
Only the fastest may sign. Every policy gets the same Poisson arrivals, one submitted case each.
Shortcuts are off, since earning them would make the later rounds faster whatever their policy.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.crew import Crew, wait_until
from rpa_agent import Fleet
from rpa_agent.cli.demo import PASSWORD

ROOT = Path(__file__).parent.parent
TASKS = ROOT / "sites" / "esign" / "tasks"
DELAYS_S = {"senior": 0.15, **{f"junior-{n}": 1.0 for n in range(8)}, "remote": 3.0}
"""Added to each request."""


@contextmanager
def links(site):
    """For each worker, the address of an HTTP proxy that reaches the site alone, after a delay."""
    host, port = site.split("/")[2].split(":")

    async def pipe(source, sink):
        with suppress(OSError):
            while data := await source.read(65536):
                sink.write(data)
        sink.close()

    async def carry(delay, reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError), closing(writer):
            first, *headers = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")
            if first.split()[1].startswith(site.encode()):
                await asyncio.sleep(delay)
                back, out = await asyncio.open_connection(host, port)
                kept = [line for line in headers if b"connection:" not in line.lower()]
                out.write(
                    b"\r\n".join(
                        [first.replace(site.encode(), b"/", 1), b"Connection: close", *kept]
                    )
                )
                await asyncio.gather(pipe(reader, out), pipe(back, writer))

    loop, addresses, servers = asyncio.new_event_loop(), {}, []
    for name, delay in DELAYS_S.items():
        start = asyncio.start_server(lambda *ends, delay=delay: carry(delay, *ends), "127.0.0.1", 0)
        servers.append(loop.run_until_complete(start))
        addresses[name] = f"http://127.0.0.1:{servers[-1].sockets[0].getsockname()[1]}"
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield addresses
    loop.call_soon_threadsafe(loop.stop)


class Office:
    def __init__(self, fleet, url):
        self.fleet, self.url, self.titles = fleet, url, []

    def submit(self):
        self.titles.append(title := f"Agreement {len(self.titles):04}")
        row = {
            **dict.fromkeys(["message", "due_date", "reminders"], ""),
            **dict.fromkeys(["signer_name", "full_name"], "Demo User"),
            "title": title,
            "document": TASKS / "documents" / "mutual-nda.txt",
            "signer_email": "demo@example.test",
        }
        return self.fleet.submit(str(TASKS / "contract.toml"), [row], url=self.url, plain=True)

    def play(self, arrivals):
        """Each case's seconds, from its submission to the end of its last task."""
        start, runs = time.monotonic(), []
        for at in arrivals:
            time.sleep(max(0, start + at - time.monotonic()))
            runs.append(self.submit())
        ended = [self.fleet.wait(run) for run in runs]
        assert all(run.counts == {"succeeded": 1} for run in ended), [
            r for r in ended if "succeeded" not in r.counts
        ]
        return [
            (self.fleet.audit(run.id, 1).tries[-1].ended - run.created).total_seconds()
            for run in ended
        ]

    def task_seconds(self):
        samples = {}
        for one in self.fleet.timeline():
            kind = f"{one.worker.split('-')[0]} {one.bot}"
            samples.setdefault(kind, []).append((one.ended - one.started).total_seconds())
        return {
            kind: round(statistics.median(seconds), 2) for kind, seconds in sorted(samples.items())
        }


def say(*facts):
    print(*facts, file=sys.stderr, flush=True)


def trial(office, *, cases, load, seed):
    fleet, rng = office.fleet, random.Random(seed)
    fleet.use_dispatcher("round-robin")
    office.play([0])
    office.play(range(len(DELAYS_S)))  # every browser starts and signs in
    fleet.prune(days=0)
    office.play(range(0, 2 * len(DELAYS_S), 2))
    say(seconds := office.task_seconds())
    fleet.prune(days=0)
    span = cases * seconds["senior sign"] / load  # signing alone takes `load` of the senior's time
    arrivals, times = sorted(rng.uniform(0, span) for _ in range(cases)), {}
    for policy in ("round-robin", "earliest-finish", "learned"):
        if policy == "learned":
            say(retraining := fleet.retrain())
            predicted = fleet.compare_dispatch()
            if retraining.went_live:
                wait_until(lambda: all("fleet" in w.note for w in fleet.workers()))
        else:
            fleet.use_dispatcher(policy)
        times[policy] = office.play(arrivals)
        say(policy, statistics.mean(times[policy]), office.task_seconds())
    means = {policy: statistics.mean(seconds) for policy, seconds in times.items()}
    return {
        "cases": cases,
        "cases_a_minute": round(60 * cases / span, 1),
        "task_seconds": office.task_seconds(),
        "went_live": retraining.went_live,
        "mean_case_seconds": {policy: round(mean, 1) for policy, mean in means.items()},
        "learned_is_below": {p: round(1 - means["learned"] / means[p], 3) for p in list(means)[:2]},
        "simulated_validation_seconds": {
            "earliest-finish": round(60 * retraining.rival_minutes, 1),
            "learned": round(60 * retraining.minutes, 1),
        },
        "simulated_test_seconds": {
            p: round(60 * one["throughput"]["mean"], 1) for p, one in predicted.items()
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--load", type=float, default=0.55)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="an empty folder, to look into afterwards")
    args = parser.parse_args()
    os.environ.update(RPA_SECRET_ESIGN_PASSWORD=PASSWORD, RPA_DATABASE="")
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        shutil.copytree(ROOT / "policies", folder / "policies")
        command = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[1]
                with links(url) as proxies, Fleet(folder) as fleet, Crew(folder) as crew:
                    for name, proxy in proxies.items():
                        limits = (
                            () if name == "senior" else ("--bot", "publish", "--bot", "download")
                        )
                        crew.start(name, *limits, env={"RPA_PROXY": proxy})
                    crew.await_up(fleet)
                    office = Office(fleet, url)
                    figures = trial(office, cases=args.cases, load=args.load, seed=args.seed)
            finally:
                server.terminate()
        with closing(sqlite3.connect(folder / "esign.sqlite3")) as db:
            signed = db.execute(
                "SELECT title FROM requests WHERE title LIKE 'Agreement %' AND status = 'completed'"
            )
            assert sorted(title for (title,) in signed) == office.titles
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
