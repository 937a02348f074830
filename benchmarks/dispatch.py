"""Train and evaluate dispatchers on four event logs, and check the targets in docs/dispatch.md.

    python benchmarks/dispatch.py FOLDER [--log NAME] [--seed N]

FOLDER holds NAME.csv.gz for each log. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rpa_agent.dispatch.durations import Durations
from rpa_agent.dispatch.learners.training import train
from rpa_agent.dispatch.logs import read_log
from rpa_agent.dispatch.policy import Actions, Algorithm, Policy, baselines
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.dispatch.simulator import simulate
from rpa_agent.dispatch.statistics import Summary, summary
from rpa_agent.dispatch.tables import minutes, table
from rpa_agent.model.errors import InputError


class Bench(NamedTuple):
    seeds: int
    min_samples: int
    reference: tuple[float, ...]
    """Each baseline's mean minutes a case in an independently written simulator."""
    margins: dict[str, float]
    """How far below each rival the default dispatcher must be."""
    from_thesis: bool = True


def _near_greed(below_ground_truth: float) -> dict[str, float]:
    return {"ground_truth": below_ground_truth, "earliest_finish": -0.03}


BENCHES = {
    "cvs_pharmacy": Bench(300, 1, (346, 475, 355, 89.9, 60.4), _near_greed(0.80)),
    "LoanApp": Bench(300, 1, (3856, 14066, 3818, 1479, 1221), _near_greed(0.65)),
    "BPIC_2012_W": Bench(30, 30, (543, 297, 564, 77.3, 16.5), _near_greed(0.95)),
    "scarce_seniors": Bench(
        30,
        1,
        (16.5, 2451, 8.98, 7.23, 9.93),
        {"earliest_finish": 0.35, "shortest_queue": 0.12, "untrained bid": 0.35},
        from_thesis=False,
    ),
}
LEARNERS: list[tuple[Algorithm, Actions]] = [
    ("mappo", "bid"),
    ("qmix", "bid"),
    ("mappo", "volunteer"),
    ("qmix", "volunteer"),
]
TRAINING_SECONDS = 300
HEADER = ["policy", "mean", "std. error", "test period", "block", "wall s", "CPU s"]


def run(name: str, folder: Path, seed: int) -> list[tuple[bool, str]]:
    """Prints the log's table, and returns whether each target is met."""
    bench = BENCHES[name]
    scenario = Scenario(read_log(folder / f"{name}.csv.gz"), min_samples=bench.min_samples)
    periods = scenario.durations, scenario.test_period_durations
    results: dict[str, Summary] = {}
    rows, checks = [], []

    def throughput(policy: Policy, durations: Durations) -> Summary:
        played = simulate(policy, scenario.test, durations, range(bench.seeds))
        return summary(played.case_times()["throughput"])

    def measure(label: str, policy: Policy, training: tuple[str, ...] = ("", "", "")) -> None:
        results[label], later = (throughput(policy, durations) for durations in periods)
        figures = results[label]["mean"], results[label]["standard_error"], later["mean"]
        rows.append([label, *map(minutes, figures), *training])

    for (label, policy), reference in zip(
        baselines(scenario.experience).items(), bench.reference, strict=True
    ):
        measure(label, policy)
        mean, error = results[label]["mean"], results[label]["standard_error"]
        met = abs(mean - reference) <= max(3 * error, 0.05 * reference)
        checks.append((met, f"{label} is {minutes(mean)}; the reference is {reference:,}"))

    for algorithm, actions in LEARNERS:
        wall, cpu = time.perf_counter(), time.process_time()
        trained = train(scenario, algorithm=algorithm, actions=actions, seed=seed)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        label = f"{algorithm} {actions}"
        if f"untrained {actions}" not in results:
            measure(f"untrained {actions}", trained.agent.untrained().policy(scenario.profile))
        training = str(trained.block), f"{wall:.0f}", f"{cpu:.0f}"
        measure(label, trained.agent.policy(scenario.profile), training)
        checks.append((wall <= TRAINING_SECONDS, f"{label} trains in {wall:.0f} s"))

    bound, later_bound = (minutes(scenario.test.lower_bound(durations)) for durations in periods)
    rows.append(["lower bound", bound, "", later_bound, "", "", ""])
    print(table(f"\n{name}: minutes a case, {bench.seeds} seeds", HEADER, rows), flush=True)
    return [*checks, *_gains(bench, {label: row["mean"] for label, row in results.items()})]


def _gains(bench: Bench, means: dict[str, float]) -> Iterator[tuple[bool, str]]:
    targets = [("mappo bid", rival, margin) for rival, margin in bench.margins.items()]
    if bench.from_thesis:
        targets += [
            (learner, rival, 0)
            for learner in ("mappo volunteer", "qmix volunteer")
            for rival in ("random", "best_median", "ground_truth")
        ]
    for learner, rival, margin in targets:
        change = means[learner] / means[rival] - 1
        yield change < -margin, f"{learner} is {change:+.1%} on {rival}; target {-margin:+.0%}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the dispatchers' targets on four logs.")
    parser.add_argument("folder", type=Path, help="the folder of the logs")
    parser.add_argument("--log", action="append", choices=BENCHES, help="only this log")
    parser.add_argument("--seed", type=int, default=0, help="the training seed")
    options = parser.parse_args()
    missed = 0
    for name in options.log or BENCHES:
        try:
            checks = run(name, options.folder, options.seed)
        except InputError as error:
            parser.error(str(error))
        for met, text in checks:
            print(f"{'met   ' if met else 'MISSED'}  {text}", flush=True)
            missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
