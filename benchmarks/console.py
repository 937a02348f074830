"""How quickly the console answers with a large ledger, and how a large map moves in a browser.

python -m benchmarks.console [--rows 100000] [--elements 5000]

The rows are submitted to a fleet with no worker, and their outcomes and tries are then written
straight into the ledger. No site is visited.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from benchmarks.learning_sites import synthetic_site
from rpa_agent.fleet.front import Fleet
from rpa_agent.ledger.schema import cases, runs, tries
from rpa_agent.model.workspace import Workspace
from tests.console.serving import console_in, opened_browser

REPOSITORY = Path(__file__).parent.parent
SMALL_RUNS = 50
REPEATS = 10

FRAMES = """async (canvas) => {
  const frame = () => new Promise(requestAnimationFrame), times = [];
  const {left, top, width, height} = canvas.getBoundingClientRect();
  for (let n = 0; n < 120; n++) {
    const start = performance.now();
    const where = {clientX: left + width / 2, clientY: top + height / 2};
    canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: n < 60 ? -20 : 20, ...where}));
    await frame();
    times.push(performance.now() - start);
  }
  return times;
}"""


def fill_ledger(folder, count):
    """One run of `count` rows, of which 1% need review and 2% are rejected, and some small ones."""
    shutil.copytree(REPOSITORY / "policies" / "sign", folder / "policies" / "sign")

    def rows(start, count):
        return (
            {"title": f"Contract {n}", "full_name": f"Person {n}"}
            for n in range(start, start + count)
        )

    with Fleet(folder) as fleet:
        for n in range(SMALL_RUNS):
            fleet.submit("sign", rows(count + 10 * n, 10))
        run, now = fleet.submit("sign", rows(0, count)), time.time()
        kind = cases.c.place % 100
        status = sa.case((kind == 7, "needs_review"), (kind > 97, "rejected"), else_="succeeded")
        started = now - (count - cases.c.place) * 0.2
        tried = {
            **{
                name: cases.c[name]
                for name in ("run", "place", "scope", "identity", "status", "message")
            },
            **{name: sa.literal("sign") for name in ("site", "bot", "version")},
            "worker": sa.literal("worker-1"),
            "started": started,
            "ended": started + 0.15,
            "trail": sa.literal([[n, 'Click "Requests"', 40] for n in range(6)], sa.JSON),
        }
        with fleet.ledger.writing() as db:
            db.execute(cases.update().values(status=status, message="The site's answer."))
            db.execute(tries.insert().from_select(list(tried), sa.select(*tried.values())))
            db.execute(runs.update().values(state="done", ended=now))
    return run


def time_pages(console, paths):
    print(f"{'ms':<52}{'first':>7}{'median':>7}{'worst':>7}")
    for path, label in paths.items():
        times = []
        for _ in range(1 + REPEATS):
            start = time.perf_counter()
            console.http.get(path).raise_for_status()
            times.append(1000 * (time.perf_counter() - start))
        print(f"{label:<52}{times[0]:7.0f}{statistics.median(times[1:]):7.0f}{max(times[1:]):7.0f}")


def time_map(console):
    with opened_browser() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        start = time.perf_counter()
        page.goto(f"{console.url}sites/large")
        page.locator("[data-scale]").wait_for()
        print(f"Map: first drawn after {1000 * (time.perf_counter() - start):.0f} ms")
        times = sorted(page.locator("canvas").evaluate(FRAMES))
        print(f"Map: a frame of zooming takes {times[60]:.0f} ms, and {times[114]:.0f} ms at p95")
        start = time.perf_counter()
        page.get_by_label("Search elements").fill("save")
        page.locator("[data-found]").wait_for()
        print(f"Map: a search shows after {1000 * (time.perf_counter() - start):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--elements", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, last = Path(name), options.rows
        run = fill_ledger(folder, options.rows)
        site = synthetic_site(
            round(options.elements * 1.04)
        )  # it makes a few less than it is asked
        site.save(Workspace(folder).map_file("large"))
        print(f"{last:,} rows in one run; {sum(len(s.elements) for s in site.screens):,} elements")
        with console_in(folder) as console:
            time_pages(
                console,
                {
                    "runs": "Runs",
                    f"runs/{run}": "A run",
                    f"runs/{run}?page={last // 50}": "A run, its last page",
                    f"runs/{run}?status=succeeded&page={last // 55}": "A run, a late page of one status",
                    f"runs/{run}?q=Person+{last - 1}": "A run, searched for its last row",
                    f"runs/{run}/rows/{last}": "Its last row",
                    "review": "Review",
                    f"review?page={last // 1000}": "Review, its last page",
                    "fleet": "Fleet",
                    "fleet/schedules": "Schedules and limits",
                    "bots/sign": "A bot",
                    f"api/runs/{run}/rows?offset={last - 1000}&limit=1000": "API, the last 1,000 rows",
                    "sites": "Sites",
                    "sites/large": "A site",
                    "sites/large/map.json": "Its map's drawing",
                    "sites/large?q=field": "A site, searched",
                    "tasks?site=large": "Its forms",
                    "tasks/large/1": "A form's fields",
                },
            )
            time_map(console)
            for file in ("results.csv", "report.html"):
                start, size = (
                    time.perf_counter(),
                    len(console.http.get(f"runs/{run}/{file}").content),
                )
                print(
                    f"Download of {file}: {time.perf_counter() - start:.1f} s, {size / 1e6:.1f} MB"
                )


if __name__ == "__main__":
    main()
