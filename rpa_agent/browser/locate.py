"""Finding a recorded element on the live page, or refusing to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import PageChanged, node_from
from rpa_agent.model.address import Move, blanks_pattern
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.sitemap import BLANK, Cues
from rpa_agent.model.text import label_key

_TYPED = {"text", "date", "autocomplete", "picker"}


class NotFound(Stuck):
    """The element is not on the page, or cannot be told from another."""


def _reads(recorded: str, live: str) -> bool:
    return bool(blanks_pattern(label_key(recorded)).fullmatch(label_key(live)))


def _is_under(wanted: Cues, node: Node) -> bool:
    """Whether it stands in the innermost named container that was recorded."""
    return any(_reads(old, new) for old in wanted.sections[-1:] for new in node.sections)


def _evidence(wanted: Cues, node: Node, move: Move) -> dict[str, bool]:
    """For each cue that was recorded, whether the node agrees with it."""
    cues = {
        "section": wanted.sections and _is_under(wanted, node),
        "href": wanted.href and bool(node.href) and move.fits(wanted.href, node.href),
        "html_name": wanted.html_name and wanted.html_name == node.html_name,
        "html_id": wanted.html_id and wanted.html_id == node.html_id,
        "form": wanted.form and wanted.form == node.form,
    }
    return {cue: agrees for cue, agrees in cues.items() if isinstance(agrees, bool)}


def _could_be(wanted: Cues, node: Node) -> bool:
    in_dialog = any(part.startswith("dialog") for part in wanted.trail)
    return (
        (wanted.control == node.control or {wanted.control, node.control} <= _TYPED)
        and len(wanted.frame) == len(node.frame)
        and bool(wanted.href) <= bool(node.href)  # a script may do more than a link did
        and in_dialog == node.within("dialog")
        and any(_reads(wanted.name, name) for name in (node.name, *node.aliases))
    )


def best_matches(wanted: Cues, nodes: Sequence[Node], move: Move) -> list[Node]:
    """The nodes that fit best, all equally well."""
    nameless = not wanted.name.replace(BLANK, "").strip()
    scored = []
    for node in nodes:
        if not _could_be(wanted, node):
            continue
        evidence = _evidence(wanted, node, move)
        if wanted.twin or nameless:
            # Its name does not single it out, so what did must still hold.
            decisive = [cue for cue in ("href", "section", "form") if cue in evidence]
            sure = all(evidence[cue] for cue in decisive[: 1 if "href" in evidence else 3])
        else:
            sure = not evidence or any(evidence.values())
        if sure:
            kinds = [[part.partition(":")[0] for part in x.trail] for x in (wanted, node)]
            finer = (wanted.frame == node.frame, wanted.name == node.name, kinds[0] == kinds[1])
            scored.append(((sum(evidence.values()), *finer, wanted.role == node.role), node))
    top = max((score for score, _ in scored), default=None)
    return [node for score, node in scored if score == top]


def interchangeable(nodes: Sequence[Node]) -> bool:
    """Two links to one address, or a form's button at its top and its bottom, or repeated fields."""
    first = nodes[0]
    if first.href or len(nodes) == 1:
        return len({node.href for node in nodes}) == 1
    alike = len({(node.key, node.form) for node in nodes}) == 1
    return alike and bool(
        (first.control and first.html_name) or (first.submits and first.form and not first.rows)
    )


def _disagrees(wanted: Cues, node: Node) -> list[str]:
    """The cues by which the server knows it, where the node's are not the recorded ones."""
    cues = ("html_name", "form")
    return [cue for cue in cues if getattr(wanted, cue) not in ("", getattr(node, cue))]


def contenders(wanted: Cues, node: Node, nodes: Sequence[Node]) -> list[Node]:
    """The other nodes that have what this one lacks: the recorded `name`, or the recorded form.

    If there are any, its label may have passed to a look-alike.
    """
    cues = _disagrees(wanted, node)
    found = [n for n in nodes if any(getattr(n, cue) == getattr(wanted, cue) for cue in cues)]
    coded = wanted.html_name == node.html_name != "" or wanted.html_id == node.html_id != ""
    if "form" in cues and not coded:  # only its heading speaks for it, and that has other forms
        found += [n for n in nodes if n.form not in ("", node.form) and _is_under(wanted, n)]
    return found


async def find_all(
    session: Session, wanted: Cues, move: Move, *, repeats: bool = False
) -> list[Node]:
    """With `repeats`, also the copies of a field whose label or section is numbered."""
    if repeats:
        trail = tuple(re.sub(r"\d+", BLANK, part) for part in wanted.trail)
        name = re.sub(r"\d+", BLANK, wanted.name)
        wanted = wanted.model_copy(update={"name": name, "trail": trail, "html_id": ""})
    nodes = await session.tab.scan(
        hint=max(wanted.name.split(BLANK), key=len), fields=bool(wanted.control)
    )
    return best_matches(wanted, nodes, move)


async def _select(session: Session, wanted: Cues, selectors: Sequence[str]) -> list[Node]:
    """For an imported step: what the first of its selectors that fits one element gives."""
    for selector in selectors:
        answers = await session.tab.each_frame("select", selector, bool(wanted.control))
        found = [
            node_from(facts, frame, chain)
            for frame, chain, described in answers
            for facts in described
        ]
        found = [node for node in found if len(node.frame) == len(wanted.frame)]
        # A place on the page is no proof. If the recorder also noted a name, that must still hold.
        named = not wanted.name or any(
            label_key(wanted.name) in label_key(name) or label_key(name) in label_key(wanted.name)
            for node in found
            for name in (node.name, *node.aliases)
            if name
        )
        if found and named and (len(found) == 1 or (found[0].href and interchangeable(found))):
            return found
    return []


async def _is_contested(session: Session, wanted: Cues, node: Node) -> bool:
    return bool(_disagrees(wanted, node) and contenders(wanted, node, await session.tab.scan()))


async def locate(
    session: Session, wanted: Cues, move: Move, *, selectors: Sequence[str] = ()
) -> Node:
    """Wait for the one element that is clearly the recorded one."""
    problem = "is not on the page"
    async for _ in session.tab.looks():
        with suppress(PageChanged):
            found = await (
                _select(session, wanted, selectors)
                if selectors
                else find_all(session, wanted, move)
            )
            if found and not interchangeable(found):
                problem = f"cannot be told from {len(found) - 1} more like it"
            elif found and found[0].disabled:
                problem = "is disabled"
            elif found and not selectors and await _is_contested(session, wanted, found[0]):
                problem = "is not the same control as when it was recorded"
            elif found:
                return found[0]
            else:
                await session.dismiss_nuisance()
    raise NotFound(f'"{wanted.label}" {problem}.')
