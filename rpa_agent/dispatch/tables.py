"""An evaluation's figures as tables for people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from rpa_agent.dispatch.evaluation import Evaluation

COLUMNS = ("mean", "median", "std", "p95", "max")
KINDS = ("throughput", "waiting", "processing")


def tables(evaluation: Evaluation) -> str:
    return "\n\n".join(_tables(evaluation.figures(), evaluation.subject))


def _tables(figures: dict[str, dict[str, Any]], subject: str) -> Iterator[str]:
    def summaries(title: str, kind: str, results: dict[str, dict[str, Any]]) -> str:
        rows = (
            [name, *(minutes(result[kind][c]) if c in result[kind] else "" for c in COLUMNS)]
            for name, result in results.items()
            if kind in result
        )
        return table(title, ["policy", *COLUMNS], rows)

    for kind in KINDS:
        yield summaries(f"{kind.capitalize()} time, minutes a case", kind, figures)
    later = {name: result["test_period"] for name, result in figures.items()}
    yield summaries("Throughput time with the test period's durations", "throughput", later)
    yield table(
        "Kolmogorov-Smirnov test of throughput time (a small p means not normal)",
        ["policy", "D", "p"],
        (
            [name, f"{test['statistic']:.3f}", f"{test['p']:.2g}"]
            for name, result in figures.items()
            if (test := result.get("normality"))
        ),
    )
    yield table(
        f"Throughput time of {subject} against each rival (negative is faster)",
        ["rival", "difference", "paired 95% interval", "Mann-Whitney U", "p", "effect size"],
        (
            [
                name,
                minutes(test["difference"]),
                " to ".join(map(minutes, test["interval"])),
                f"{test['mann_whitney_u']:,.0f}",
                f"{test['p']:.2g}",
                f"{test['effect_size']:.2f}",
            ]
            for name, test in figures[subject]["against"].items()
        ),
    )


def minutes(value: float) -> str:
    """Three significant digits, or all of the whole number."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{round(value, 6):#.3g}"


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, *rows]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    aligned = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in lines)
    return "\n".join([title, *("  ".join(cells).rstrip() for cells in aligned)])
