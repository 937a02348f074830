"""Finding a recorded element on a page that has changed, or abstaining.

Each cue adds to an element's log odds of being the recorded one. The elements then share the
probability with "it is gone", so an answer takes both a clear score and a clear lead. Rules that
no score can outweigh come last.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from rpa_agent.browser.node import Node
from rpa_agent.healing.matcher_evidence import Comparison, Evidence
from rpa_agent.healing.matcher_wording import code_words, opposed, words_in, words_of
from rpa_agent.model.address import Move
from rpa_agent.model.sitemap import Cues


class Model(NamedTuple):
    weights: Evidence
    gone: float
    """The score of the element not being there at all."""


# From `python benchmarks/relocate.py FILE --fit`.
MODEL = Model(
    Evidence(
        name_same=2.0,
        name_alike=3.0,
        name_within=2.5,
        nameless=2.0,
        href_same=1.5,
        href_alike=1.5,
        href_differs=1.5,
        id_alike=3.5,
        html_name=6.0,
        role=1.5,
        tag=1.0,
        landmark=1.0,
        section=2.0,
        form=2.0,
        near=2.0,
        is_neighbour=2.0,
        down=3.5,
        across=1.2,
    ),
    gone=5.0,
)
SURE = 0.6
SURE_WHEN_STRICT = 0.9

_TAKE_THE_SAME_VALUE = (
    {"text", "date", "richtext", "autocomplete", "picker"},
    {"select", "dropdown", "radio", "autocomplete", "picker"},
    {"multiselect", "checkboxes", "twolist", "dropdown", "autocomplete"},
)


class Candidate(NamedTuple):
    node: Node
    evidence: Evidence
    probability: float


def refind(wanted: Cues, nodes: Sequence[Node], move: Move, *, strict: bool) -> Node | None:
    """The node that is clearly the recorded element, or None.

    `nodes` is the page as `scan(placed=True)` gives it. `strict` is for a control that writes and
    for the field that a value goes into.
    """
    return choose(wanted, rank(wanted, nodes, move), strict=strict)


def rank(wanted: Cues, nodes: Sequence[Node], move: Move, model: Model = MODEL) -> list[Candidate]:
    """The nodes that could be the recorded element, likeliest first."""
    comparison = Comparison(wanted, move)
    kinds = {wanted.control}.union(*(k for k in _TAKE_THE_SAME_VALUE if wanted.control in k))
    weighed = [(node, comparison.of(node)) for node in nodes if node.control in kinds]
    odds = [math.exp(sum(map(operator.mul, model.weights, e)) - model.gone) for _, e in weighed]
    total = 1 + sum(odds)
    found = [Candidate(*pair, one / total) for pair, one in zip(weighed, odds, strict=True)]
    return sorted(found, key=lambda candidate: -candidate.probability)


def choose(wanted: Cues, ranked: Sequence[Candidate], *, strict: bool) -> Node | None:
    if wanted.record or not ranked:  # a record is picked by its value, never by its looks
        return None
    best = ranked[0]
    sure = sum(c.probability for c in ranked if c is best or _is_copy(c.node, best.node))
    if sure < (SURE_WHEN_STRICT if strict else SURE) or _is_another(wanted, best):
        return None
    return best.node if not strict or _is_proven(wanted, best) else None


def _is_copy(one: Node, other: Node) -> bool:
    """A form's button at its top and its bottom: neither is the other's rival."""
    same = one.submits and one.form == other.form and one.sends_to == other.sends_to
    return same and bool(one.form) and one.key == other.key


def _is_another(wanted: Cues, best: Candidate) -> bool:
    node, evidence, _ = best
    if wanted.name and node.name and not wanted.control and opposed(wanted.name, node.name):
        return True
    if not evidence.name_same and words_of(node.name) in set(map(words_of, wanted.near)):
        return True
    # A twin's name never singled it out, so something that did must still hold.
    told_apart = evidence.href_same or evidence.section > 0 or evidence.id_alike == 1
    return wanted.twin and not (told_apart or (evidence.html_name > 0 and evidence.section == 0))


def _is_proven(wanted: Cues, best: Candidate) -> bool:
    """A likeness and a place are not enough: it must be called the same, and something must agree."""
    node, evidence, _ = best
    in_dialog = any(part.startswith("dialog") for part in wanted.trail)
    if not wanted.control and in_dialog != node.within("dialog"):
        return False
    same_id = bool(wanted.html_id) and wanted.html_id == node.html_id
    if evidence.html_name > 0 or (same_id and evidence.html_name == 0):
        return True
    context = words_in(wanted.sections) | code_words(wanted.form)
    ours, theirs = words_of(wanted.name), words_of(node.name)
    called = evidence.name_same or (evidence.name_within and ours ^ theirs <= context)
    agrees = evidence.href_same or evidence.form or evidence.section > 0 or evidence.near >= 0.5
    return bool(called and agrees)
