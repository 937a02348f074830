"""Measure the path learner on recorded site maps, and check the targets in docs/learning.md.

    python benchmarks/learning.py WORKSPACE [--part NAME]... [--site NAME]...

WORKSPACE holds sites/NAME/map.json for the demo site, esign, and for any others. The `replay` part
starts the apps and a browser, and `tune` is slow, so they run only when named. The exit status is
1 if a target is missed.
"""

from __future__ import annotations

import argparse
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from gymnasium.utils.env_checker import check_env

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.learning_replay import APPS, replay
from benchmarks.learning_sites import FormJob, synthetic_site
from benchmarks.learning_truth import Anything, Distances, fidelity, solved
from benchmarks.learning_tuning import tune
from rpa_agent.hexmap.env import HexEnv
from rpa_agent.learning import ALGORITHMS, Settings, learn_path, learn_site_policy
from rpa_agent.learning.comparison import Trials, attempts
from rpa_agent.learning.referee import shortest_path
from rpa_agent.learning.settings import SITE_POLICY
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import Rules, SiteGraph, View
from rpa_agent.model.sitemap import Samples, SiteMap
from rpa_agent.model.task import Task
from rpa_agent.model.workspace import Workspace
from rpa_agent.planning.meaning import plan_task

DEMO = "esign"
DEMO_TASKS = Path(__file__).parent.parent / "sites" / DEMO / "tasks"
APP_TASKS = Path(__file__).parent / "tasks"
LARGE, HUGE, PAIRS = 1300, 13_000, 15_200

ABLATIONS: dict[str, dict[str, Any]] = {
    "all of it": {},
    "no masks (so no lookahead)": {"masks": False},
    "no lookahead": {"lookahead": False},
    "no restarts": {"restarts": False},
    "no Jaccard exploration": {"jaccard": False},
    "no bands": {"bands": "off"},
    "no bands, no TD-error ranks": {"bands": "off", "by_error": False},
    "published band sampling": {"bands": "published", "by_error": False},
    "1-step targets, no floor": {"n_step": 1},
    "published rewards": {"rewards": "published"},
    "published LOD rule": {"published_lod": True},
}

Verdicts = Iterator[tuple[str, bool]]


def row(*cells: object) -> None:
    shown = (f"{round(c, 2):,.12g}" if isinstance(c, int | float) else str(c) for c in cells)
    print("| " + " | ".join(shown) + " |", flush=True)


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def trials(rules: Rules[Any], name: str, settings: Settings, seeds: int) -> Trials:
    shortest = len(shortest_path(rules) or ())
    return Trials(name, shortest, attempts(rules, name, settings, range(seeds)))


class Benchmark:
    def __init__(self, root: Path, sites: Sequence[str] | None) -> None:
        self.workspace = Workspace(root)
        names = [DEMO, *sorted(file.parent.name for file in root.glob("sites/*/map.json"))]
        self.graphs = {
            name: SiteGraph(SiteMap.named(self.workspace, name)) for name in dict.fromkeys(names)
        }
        self.demo = self.planned(DEMO_TASKS / "publish.toml")
        if sites:
            self.graphs = {name: self.graphs[name] for name in sites if name in self.graphs}

    def planned(self, file: Path) -> Rules[Any]:
        task = Task.load(file)
        samples = Samples.named(self.workspace, task.site)
        return plan_task(task, self.graphs[task.site], samples, rehearsing=True)

    def scale(self) -> Verdicts:
        """13,000 elements or more. It runs first, so that the peak memory is its own."""
        graph = max(self.graphs.values(), key=lambda graph: len(graph.spots))
        if len(graph.spots) < HUGE:
            graph = SiteGraph(synthetic_site(round(HUGE * 1.03)))
        header("work", "map", "elements", "result", "wall s", "CPU s", "peak MB")

        def report(work: str, result: str, wall: float, cpu: float) -> None:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            row(
                work,
                graph.site.name,
                len(graph.spots),
                result,
                wall,
                cpu,
                peak // (2**20 if sys.platform == "darwin" else 2**10),
            )

        job = FormJob.hardest(graph, 1)[0]
        learned, shortest = learn_path(job), len(shortest_path(job) or ())
        result = f"{len(learned.path)} steps (exact: {shortest}), {learned.episodes} episodes"
        report("one task", result, learned.seconds, learned.cpu_seconds)
        goals = [graph.entry, *(View(s.id) for s in graph.site.screens[-4:])]
        watch = Stopwatch()
        policy = learn_site_policy(graph, goals=goals)
        report("five goals", "settled" if policy.settled else "not settled", *watch.read())
        share, _, wall, cpu, _ = self.all_pairs(graph, SITE_POLICY)
        report("all goals", f"{share:.2%} of {PAIRS:,} pairs shortest", wall, cpu)
        good = len(learned.path) == shortest and len(graph.spots) >= HUGE
        yield "one task at 13,000 elements in under 10 s", good and learned.seconds < 10

    def faithful(self) -> Verdicts:
        """The environment against the recorded maps."""
        header("map", "screens", "elements", "moves checked", "forbidden", "invented")
        check_env(HexEnv(self.demo), skip_render_check=True)
        for name, graph in self.graphs.items():
            check_env(HexEnv(Anything(graph)), skip_render_check=True)
            result = fidelity(graph)
            row(name, len(graph.site.screens), len(graph.spots), *result)
            yield f"{name} is faithful, and passes the checker", result[1:] == (0, 0)

    def task(self) -> Verdicts:
        """One task: medians over the seeds."""
        header(
            "job",
            "elements",
            "path",
            "shortest on",
            "episodes",
            "most",
            "steps",
            "wall s",
            "CPU s",
            "search s",
        )
        jobs: dict[str, list[Rules[Any]]] = {"publish": [self.demo]}
        for file in sorted([*DEMO_TASKS.glob("*.toml"), *APP_TASKS.glob("*.toml")]):
            if Task.load(file).site in self.graphs:
                try:
                    jobs[file.stem] = [self.planned(file)]
                except InputError as error:
                    yield f"{file.stem} fits its map ({error})", False
        for name, graph in self.graphs.items():
            if longest := FormJob.hardest(graph, 10):
                jobs[f"{name}: longest forms"] = [*longest]
        for name, several in jobs.items():
            results = [trials(job, name, Settings(), 20 // len(several)) for job in several]
            runs = [run for result in results for run in result.runs]
            right = sum(result.summary()["solved"] for result in results)
            episodes, seconds = [r.episodes for r in runs], median(r.seconds for r in runs)
            watch = Stopwatch()
            lengths = sorted({len(shortest_path(job) or ()) for job in several})
            search = watch.read()[1] / len(several)
            size = len(several[0].graph.spots)
            row(
                name,
                size,
                " to ".join(map(str, dict.fromkeys([lengths[0], lengths[-1]]))),
                f"{right} of {len(runs)}",
                median(episodes),
                max(episodes),
                median(run.env_steps for run in runs),
                seconds,
                median(run.cpu_seconds for run in runs),
                f"{search:.4f}",
            )
            yield f"{name}: a shortest path on every seed", right == len(runs)
            if name == "publish":
                yield (
                    "publish: at most 70 episodes and 1 s",
                    median(episodes) <= 70 and seconds <= 1,
                )
            if size >= LARGE:
                yield f"{name}: at most 200 episodes", median(episodes) <= 200

    def rivals(self) -> Verdicts:
        """The demo task: medians over 20 seeds, with a budget of 20,000 steps each."""
        keys = ["solved", "episodes", "env_steps", "steps_to_shortest", "seconds", "cpu_seconds"]
        header("algorithm", *keys)
        results = []
        for algo, settings in ALGORITHMS.items():
            results.append(
                trials(self.demo, algo, replace(settings, max_steps=20_000), 20).summary()
            )
            row(algo, *(results[-1][key] for key in keys))
        ours, best = results[0]["env_steps"], min(r["steps_to_shortest"] for r in results[1:])
        # Ours is charged up to its own stop; a rival only until it first happens to be right.
        yield f"a tenth of the best rival's steps ({ours:g} against {best:g})", 10 * ours <= best

    def ablation(self) -> Verdicts:
        """The demo task with one part changed: medians over 10 seeds (3 without masks)."""
        header(
            "variant",
            "shortest on",
            "episodes",
            "steps",
            "first at goal",
            "first shortest",
            "rounds",
            "CPU s",
        )
        for name, change in ABLATIONS.items():
            result = trials(self.demo, name, Settings(**change), 3 if "masks" in change else 10)
            summary = result.summary()
            arrivals = [run.first_goal for run in result.runs if run.first_goal]
            row(
                name,
                f"{summary['solved']} of {summary['seeds']}",
                summary["episodes"],
                summary["env_steps"],
                median(arrivals) if arrivals else "never",
                summary["steps_to_shortest"] if arrivals else "never",
                median(len(run.losses) for run in result.runs),
                summary["cpu_seconds"],
            )
        yield from ()

    def goals(self) -> Verdicts:
        """One policy for all goals, on 15,200 random pairs."""
        header("map", "elements", "bands", "distances", "shortest", "rounds", "wall s", "CPU s")
        for name, graph in self.graphs.items():
            for settings in (SITE_POLICY, replace(SITE_POLICY, bands="off")):
                share, spread, wall, cpu, rounds = self.all_pairs(graph, settings)
                row(
                    name,
                    len(graph.spots),
                    settings.bands,
                    spread,
                    f"{share:.2%}",
                    rounds,
                    wall,
                    cpu,
                )
                if settings is SITE_POLICY and name == DEMO:
                    yield f"{name}: every pair within 5 s", share == 1 and wall <= 5
                elif settings is SITE_POLICY and len(graph.spots) >= LARGE:
                    yield f"{name}: 99.9% of pairs within 60 s", share >= 0.999 and wall <= 60

    def all_pairs(
        self, graph: SiteGraph, settings: Settings
    ) -> tuple[float, str, float, float, int]:
        watch = Stopwatch()
        policy = learn_site_policy(graph, settings=settings)
        wall, cpu = watch.read()
        pairs, split = Distances(graph, policy.views).sample(PAIRS, seed=0)
        spread = f"1 to {split}; {split + 1} to {max(pair.distance for pair in pairs)}"
        return sum(solved(policy, pairs)) / len(pairs), spread, wall, cpu, policy.rounds

    def replay(self) -> Verdicts:
        """100 random learned paths for each app, in the browser."""
        header("map", "distinct paths", "on the predicted screen", "wall s")
        misses = []
        for name, graph in self.graphs.items():
            if name not in APPS:
                continue
            watch = Stopwatch()
            replays = replay(graph, 100)
            wrong = [one for one in replays if one.ended != one.predicted]
            distinct = len({tuple(one.path) for one in replays})
            row(name, distinct, f"{len(replays) - len(wrong)} of {len(replays)}", watch.read()[0])
            for path, predicted, ended in wrong:
                labels = " > ".join(graph.spots[spot].element.label for spot in path)
                misses.append(f"{name}: {labels}: expected {predicted}, ended on {ended}")
            yield f"{name}: 99 of 100 paths end where predicted", len(wrong) <= 1
        print("", *dict.fromkeys(misses), sep="\n")

    def tune(self) -> Verdicts:
        """Each rival's best settings on the demo task."""
        header("algorithm", "mean steps to shortest", "settings")
        for algo in list(ALGORITHMS)[1:]:
            choice, steps = tune(self.demo, len(shortest_path(self.demo) or ()), algo)
            row(algo, steps, choice)
        yield from ()


class Stopwatch:
    def __init__(self) -> None:
        self.wall, self.cpu = time.perf_counter(), time.process_time()

    def read(self) -> tuple[float, float]:
        return time.perf_counter() - self.wall, time.process_time() - self.cpu


def main() -> int:
    usual = ["scale", "faithful", "task", "rivals", "ablation", "goals"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--part", action="append", choices=[*usual, "replay", "tune"])
    parser.add_argument("--site", action="append", help="default: every map in the workspace")
    arguments = parser.parse_args()
    verdicts: list[tuple[str, bool]] = []
    try:
        benchmark = Benchmark(arguments.workspace, arguments.site)
        learn_path(benchmark.demo)  # so that no timing includes the import of torch
        for name in arguments.part or usual:
            part = getattr(benchmark, name)
            print(f"\n{part.__doc__}\n")
            verdicts += part()
    except InputError as error:
        parser.error(str(error))
    print()
    for target, met in verdicts:
        print("met   " if met else "MISSED", target)
    return 0 if all(met for _, met in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
