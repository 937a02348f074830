"""The element matcher on pages at two dates: python benchmarks/relocate.py FILE [--fit]

FILE is in the format of similo.jsonl.gz (see docs/matching.md). The last line is JSON, for the
matcher as it ships. `--fit` also fits the weights to FILE, and scores each site with weights that
were fitted to the other sites alone.
"""

import argparse
import json
from typing import NamedTuple

from relocate_data import SITE, load

from rpa_agent.healing.matcher import MODEL, SURE, choose, rank
from rpa_agent.model.address import Move


class Result(NamedTuple):
    top1: bool
    answered: bool
    answered_when_removed: bool


def attempt(case, model, *, strict=False, enough=SURE, verbose=False):
    pages = (case.page, case.page_without)
    ranked, rest = (rank(case.wanted, page, Move(SITE), model) for page in pages)
    answer, stray = (
        choose(case.wanted, one, strict=strict, enough=enough) for one in (ranked, rest)
    )
    right = bool(ranked) and ranked[0].node.ref.number in case.right
    if verbose:
        outcome = "wrong" if answer else "abstained" if right else "abstained, best is wrong"
        for shown, what, best in (
            (not (right and answer), outcome, ranked),
            (stray, "removed", rest),
        ):
            if shown and best:
                names = f"{case.wanted.name[:30]!r} -> {best[0].node.name[:30]!r}"
                print(f"{case.id:16}{what:26}{best[0].probability:.2f}  {names}")
    return Result(right, answer is not None, stray is not None)


def figures(results):
    answers = [result.top1 for result in results if result.answered]
    shares = {
        "top1": sum(result.top1 for result in results) / len(results),
        "coverage": len(answers) / len(results),
        "precision": sum(answers) / len(answers) if answers else 0.0,
        "answers_when_removed": sum(r.answered_when_removed for r in results) / len(results),
    }
    return json.dumps({name: round(share, 4) for name, share in shares.items()})


def cross_validate(cases, verbose):
    from relocate_fit import choices, fit

    seen = [(case.site, choice) for case in cases for choice in choices(case)]
    print("fitted to all sites:", fit([choice for _, choice in seen]))
    sites = {case.site for case in cases}
    models = {site: fit([choice for other, choice in seen if other != site]) for site in sites}
    results = [attempt(case, models[case.site], verbose=verbose) for case in cases]
    print("each site held out:", figures(results))
    for enough in (0.5, 0.6, 0.7, 0.8, 0.9):
        results = [attempt(case, models[case.site], enough=enough) for case in cases]
        print(f"  with a threshold of {enough}:", figures(results))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list each miss and abstention")
    options = parser.parse_args()
    cases = load(options.file)
    sites = len({case.site for case in cases})
    if sites < 1 + options.fit:
        parser.error("the file has too few sites with cases")
    print(f"{len(cases)} cases on {sites} sites")
    if options.fit:
        cross_validate(cases, options.verbose)
    print("strict:", figures([attempt(case, MODEL, strict=True) for case in cases]))
    verbose = options.verbose and not options.fit
    print(figures([attempt(case, MODEL, verbose=verbose) for case in cases]))


if __name__ == "__main__":
    main()
