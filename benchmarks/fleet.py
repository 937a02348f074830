"""What the fleet costs, and how it scales.

python -m benchmarks.fleet {overhead,lanes,resume,large,soak} [--postgres]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

import rpa_agent
from benchmarks.crew import browsers_of, wait_until
from benchmarks.formsite import SECRETS, FormSite, write_rows
from benchmarks.postgres import serving_postgres
from rpa_agent.fleet import claims
from rpa_agent.running.lane import Lane


@contextmanager
def running(folder, rows, *options):
    command = [sys.executable, "-m", "rpa_agent", "run", "add-person", "--data", rows, *options]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as run:
        try:
            yield run
        finally:
            run.terminate()


def rows_named(folder, prefix, count):
    return write_rows(folder / f"{prefix}.csv", (f"{prefix}-{n}" for n in range(count)))


def megabytes(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return round(total / 2**20)


def overhead(folder, site, count=1000):
    """All of a run's time that is not a lane's, and the marks, which are stored inside a lane's."""
    spent, attempt, mark = {"lane": 0.0, "marks": 0.0}, Lane.attempt, claims.Claims.mark

    async def timed_attempt(self, turn):
        start = time.perf_counter()
        try:
            return await attempt(self, turn)
        finally:
            spent["lane"] += time.perf_counter() - start

    def timed_mark(self, claim):
        start = time.perf_counter()
        try:
            return mark(self, claim)
        finally:
            spent["marks"] += time.perf_counter() - start

    Lane.attempt, claims.Claims.mark = timed_attempt, timed_mark
    rows, start = rows_named(folder, "person", count), time.perf_counter()
    assert rpa_agent.run("add-person", rows, workspace=folder).ok
    whole = time.perf_counter() - start
    assert len(site.people()) == count
    return {
        "rows": count,
        "ms_a_row": round(1000 * whole / count, 1),
        "engine_and_ledger_ms_a_row": round(
            1000 * (whole - spent["lane"] + spent["marks"]) / count, 1
        ),
    }


def lanes(folder, site, each=20):
    """Whole commands against a site that takes 1 s for every answer."""
    site.kill()
    site.start(delay=1)
    rates = {}
    for count in (1, 8):
        rows, before = (
            rows_named(folder, f"at-{count}", each * 8 if count > 1 else each * 2),
            len(site.people()),
        )
        start = time.monotonic()
        with running(folder, rows, "--workers", str(count)) as run:
            assert run.wait() == 0
        rates[count] = round(60 * (len(site.people()) - before) / (time.monotonic() - start), 1)
    return {"rows_a_minute": rates, "ratio": round(rates[8] / rates[1], 2)}


def resume(folder, site):
    rows = rows_named(folder, "person", 2000)
    with running(folder, rows, "--workers", "4") as run:
        wait_until(lambda: len(site.people()) > 60)
        browsers = browsers_of(run.pid)
        run.kill()
    time.sleep(0.2)
    before, start = len(site.people()), time.monotonic()
    with running(folder, rows, "--workers", "4"):
        wait_until(lambda: len(site.people()) > before)
        seconds = time.monotonic() - start
    left = sum(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in browsers)
    return {
        "seconds_to_the_next_save": round(seconds, 1),
        "browsers": len(browsers),
        "left_behind": left,
    }


def large(folder, site, count=100_000):
    """The peak includes writing the results, which SIGTERM brings on."""
    rows, start = rows_named(folder, "person", count), time.monotonic()
    with running(folder, rows) as run:
        wait_until(site.people)
        seconds, peak = time.monotonic() - start, 0
        wait_until(lambda: len(site.people()) > 300)
        run.terminate()
        while run.poll() is None:
            with suppress(OSError, IndexError):
                peak = int(
                    Path(f"/proc/{run.pid}/status").read_text().split("VmHWM:")[1].split()[0]
                )
            time.sleep(0.02)
    return {"rows": count, "seconds_to_the_first_save": round(seconds, 1), "peak_mb": peak // 1024}


def soak(folder, site, count=5000):
    """Browsers are replaced as they go, so each level is a mean over 500 rows."""
    samples = []
    with running(folder, rows_named(folder, "person", count), "--workers", "2") as run:
        me = psutil.Process(run.pid)
        while run.poll() is None and (done := len(site.people())) < count:
            samples.append((done, megabytes([me]), megabytes([me, *me.children(recursive=True)])))
            time.sleep(0.5)
        assert run.wait() == 0
    assert len(site.people()) == count

    def level(first, column):
        return round(
            statistics.mean(one[column] for one in samples if first <= one[0] < first + 500)
        )

    columns = {"python_mb": 1, "with_browsers_mb": 2}
    return {
        name: {"around_row_500": level(250, n), "at_the_end": level(count - 500, n)}
        for name, n in columns.items()
    }


def main():
    parts = {part.__name__: part for part in (overhead, lanes, resume, large, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--postgres", action="store_true")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(serving_postgres()).new_database() if args.postgres else ""
        os.environ.update(SECRETS, RPA_DATABASE=database)
        site = stack.enter_context(FormSite(folder))
        site.train(folder)
        print(json.dumps(parts[args.part](folder, site)))


if __name__ == "__main__":
    main()
