"""Whether a field with a new label is the recorded one, or a neighbour that has its `name`."""

from __future__ import annotations

from collections.abc import Sequence

from rpa_agent.browser.node import Node
from rpa_agent.healing import wording
from rpa_agent.healing.matcher import refind
from rpa_agent.healing.matcher_wording import overlap, words_of
from rpa_agent.model.address import Move
from rpa_agent.model.sitemap import Cues


def relabelled(
    wanted: Cues,
    neighbours: Sequence[Cues],
    nodes: Sequence[Node],
    free: Sequence[Node],
    move: Move,
) -> Node | None:
    """`neighbours` are the other fields of its form, and `free` the nodes that are none of them."""
    code = "html_name"
    sent_as = {field.html_name for field in [wanted, *neighbours]} - {""}
    if neighbours and not any(node.html_name in sent_as for node in nodes):
        # The whole form is sent under new names, so this one's says nothing against it.
        wanted, code = wanted.model_copy(update={"html_name": ""}), "html_id"
    holders = {getattr(node, code): node for node in nodes if node.control and getattr(node, code)}
    ours = holders.get(getattr(wanted, code))
    theirs = [(other, holders.get(getattr(other, code))) for other in neighbours]
    swaps = [two for other, two in theirs if ours and two and _crossed(wanted, ours, other, two)]
    node = swaps[0] if swaps else refind(wanted, free, move, strict=True)
    if node is None and code == "html_id" and ours and ours.control == wanted.control:
        node = ours
    if node is None or node not in free or not _takes_the_same(wanted, node):
        return None
    for other, holder in theirs:
        if holder is node and node is not ours and not swaps and _wording(wanted, node) < 1:
            return None
        placed = _likeness(other, holder) if holder and holder is not node else 0
        if _likeness(other, node) > max(_likeness(wanted, node), placed):
            return None
    return node


def _wording(field: Cues, node: Node) -> float:
    return overlap(words_of(field.name), words_of(node.name))


def _likeness(field: Cues, node: Node) -> float:
    return _wording(field, node) + ((field.tag, field.control) == (node.tag, node.control)) / 2


def _crossed(one: Cues, first: Node, other: Cues, second: Node) -> bool:
    """Whether two fields have swapped their codes: each looks more like the other's holder."""
    gains = (
        _likeness(one, second) - _likeness(one, first),
        _likeness(other, first) - _likeness(other, second),
    )
    return min(gains) >= 0 and max(gains) > 0


def _takes_the_same(wanted: Cues, node: Node) -> bool:
    kinds = ("password", "checkbox")
    alike = all((wanted.control == kind) == (node.control == kind) for kind in kinds)
    return alike and not wording.negated(wanted.name, node.name)
