"""Finding a recorded element on a page that has changed, or abstaining.

Each cue adds to an element's log odds of being the recorded one. The elements then share the
probability with "it is gone", so an answer takes both a clear score and a clear lead. Rules that
no score can outweigh come last.
"""

from __future__ import annotations

import heapq
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from rpa_agent.browser.node import Node
from rpa_agent.healing.matcher_evidence import FAR, Comparison, Evidence
from rpa_agent.healing.matcher_wording import (
    code_words,
    negates,
    opposed,
    renumbered,
    words_in,
    words_of,
)
from rpa_agent.model.address import Move
from rpa_agent.model.sitemap import Cues


class Model(NamedTuple):
    weights: Evidence
    gone: float
    """The score of the element not being there at all."""


# From `python benchmarks/relocate.py FILE --fit`.
MODEL = Model(
    Evidence(
        name_same=1.8,
        name_alike=3.2,
        name_within=3.5,
        nameless=2.4,
        reworded=1.7,
        href_alike=2.1,
        href_differs=2.0,
        id_alike=2.8,
        html_name=6.6,
        role=2.0,
        tag=1.2,
        landmark=1.0,
        section=2.0,
        form=2.0,
        near=1.5,
        is_neighbour=1.3,
        down=3.9,
        across=1.4,
    ),
    gone=7.2,
)
SURE = 2 / 3
SURE_WHEN_STRICT = 0.9

_MOST = 500
"""How many of a page's elements are weighed in full."""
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
    fitting = (node for node in nodes if node.control in kinds)
    weighed = [(n, comparison.of(n)) for n in heapq.nlargest(_MOST, fitting, comparison.glance)]
    odds = [math.exp(sum(map(operator.mul, model.weights, e)) - model.gone) for _, e in weighed]
    total = 1 + sum(odds)
    found = [Candidate(*pair, one / total) for pair, one in zip(weighed, odds, strict=True)]
    return sorted(found, key=lambda candidate: -candidate.probability)


def choose(
    wanted: Cues, ranked: Sequence[Candidate], *, strict: bool, enough: float = SURE
) -> Node | None:
    if wanted.record or not ranked:  # a record is picked by its value, never by its looks
        return None
    best = ranked[0]
    sure = sum(c.probability for c in ranked if c is best or _is_copy(c.node, best.node))
    if sure < (SURE_WHEN_STRICT if strict else enough) or _is_another(wanted, best):
        return None
    return best.node if not strict or _is_proven(wanted, best) else None


def _is_copy(one: Node, other: Node) -> bool:
    """A link that is given twice, or a form's button at its top and its bottom, is no rival."""
    if one.href:
        return (one.href, one.name) == (other.href, other.name)
    same = one.submits and one.form == other.form and one.sends_to == other.sends_to
    return same and bool(one.form) and one.key == other.key


def _is_another(wanted: Cues, best: Candidate) -> bool:
    node, evidence, _ = best
    own = (evidence.name_alike, evidence.name_within, evidence.nameless, evidence.same_address)
    if max(*own, evidence.id_alike, evidence.html_name) <= 0:  # it has only taken the place
        return True
    contrary = negates if wanted.control else opposed
    if wanted.name and node.name and contrary(wanted.name, node.name):
        return True
    theirs = words_of(node.name)
    if renumbered(words_of(wanted.name), theirs):
        return True
    if not evidence.name_same and theirs in set(map(words_of, wanted.near)):
        return True
    # Pages repeat their links further down. Only a code or a heading shows that it moved there.
    if evidence.down < -FAR and not (evidence.id_alike == 1 or evidence.section > 0):
        return True
    # A twin's name never singled it out, so something that did must still hold.
    told_apart = evidence.same_address or evidence.section > 0 or evidence.id_alike == 1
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
    return bool(called and (evidence.same_address or evidence.in_company))
