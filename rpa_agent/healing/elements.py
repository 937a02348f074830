"""Which live element stands in for a recorded one. The matcher proposes, and the rules here veto."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rpa_agent.browser.locate import best_matches, contenders, interchangeable
from rpa_agent.browser.node import Node
from rpa_agent.healing import wording
from rpa_agent.healing.fields import relabelled
from rpa_agent.healing.matcher import refind
from rpa_agent.model.address import Move, local, path_of
from rpa_agent.model.bot import Bot, Step
from rpa_agent.model.sitemap import BLANK, Cues, Element, Screen, SiteMap
from rpa_agent.model.text import label_key
from rpa_agent.recording import caution


@dataclass(frozen=True)
class Recorded:
    """What is known of the site as it was."""

    bot: Bot
    site: SiteMap | None
    move: Move

    def screen(self, step: Step) -> Screen | None:
        screens = self.site.screens if self.site else []
        own = (screen for screen in screens if screen.id == step.element.partition("/")[0])
        return next(own, None) or next((s for s in screens if s.address == step.address), None)

    def elements(self, step: Step) -> list[Element]:
        """All of the step's screen."""
        screen = self.screen(step)
        return screen.elements if screen else []

    def element(self, step: Step) -> Element | None:
        return next((e for e in self.elements(step) if step.element.endswith(f"/{e.id}")), None)

    def neighbours(self, step: Step) -> list[Cues]:
        """The other elements that its screen had."""
        own = self.element(step)
        mapped = [element for element in self.elements(step) if element is not own]
        used = [s.target for s in self.bot.steps if s.address == step.address and s != step]
        return [cues for cues in [*mapped, *used] if not _one_thing(cues, step.target)]

    def via_of(self, step: Step) -> str | None:
        """The name in the task's `via` that the step stands for."""
        if step.via or step.field is not None:
            return step.via
        names = {
            label_key(name.replace(BLANK, "")) for name in (step.target.name, *step.target.aliases)
        }
        for text in self.bot.task.via:
            if names & {label_key(text), label_key(text.rpartition(">")[2])}:
                return text
        return None


def _one_thing(one: Cues, other: Cues) -> bool:
    """Two links to one address, or a control that the map has once for each way to reveal it."""
    if one.href or other.href:
        return one.href == other.href
    placed = not other.twin or one.sections[-1:] == other.sections[-1:]
    return placed and len({(cues.name, cues.form, cues.html_name) for cues in (one, other)}) == 1


def stand_in(step: Step, nodes: Sequence[Node], url: str, recorded: Recorded) -> Node | None:
    """The node that is clearly the step's element now, on the page at `url`."""
    wanted, move = step.target, recorded.move
    free = _unclaimed(step, nodes, recorded)
    if (wanted.control or step.write) and (home := _its_form(step, nodes, recorded)) is not None:
        nodes, free = ([node for node in some if node.form == home] for some in (nodes, free))
        wanted = wanted.model_copy(update={"form": home})
    exact = best_matches(wanted, free, move)
    if exact and not interchangeable(exact):
        return None
    if exact and not contenders(wanted, exact[0], free):
        return exact[0]
    if wanted.control:
        others = [c for c in recorded.neighbours(step) if c.control and c.form == step.target.form]
        node = relabelled(wanted, others, nodes, free, move)
        # Its label is on one field and its `name` on another. Unless two known fields have swapped
        # theirs, the label may have passed to a look-alike.
        swapped = node in exact and any(other.html_name == exact[0].html_name for other in others)
        return node if swapped or not exact else None
    if exact:
        return None
    named = recorded.via_of(step) is not None or step == recorded.bot.steps[-1]
    node = refind(wanted, free, move, strict=step.write or named)
    if node is None and step.write:
        node = _sends_the_same(step, free, url, recorded)
    if node is None or node.disabled:
        return None
    fit = (
        _same_deed(step, node, url, recorded) if step.write else _same_way(step, node, named, move)
    )
    return node if fit else None


def _its_form(step: Step, nodes: Sequence[Node], recorded: Recorded) -> str | None:
    """The live form that has most of what the recorded one had, if one clearly does.

    A form's own key is its id or its first field's name, and either may be new.
    """
    form = step.target.form
    members = [cues for cues in [step.target, *recorded.neighbours(step)] if cues.form == form]
    labels, sent_as = {label_key(m.name) for m in members}, {m.html_name for m in members} - {""}
    votes = Counter(
        home
        for home, _ in {
            (node.form, node.name)
            for node in nodes
            if node.form and (label_key(node.name) in labels or node.html_name in sent_as)
        }
    )
    if form != "form" and any(node.form == form for node in nodes):
        return form or None
    (home, most), (_, next_most), *_ = [*votes.most_common(2), ("", 0), ("", 0)]
    return home if form and most > max(next_most, len(labels) // 4, 1) else None


def _unclaimed(step: Step, nodes: Sequence[Node], recorded: Recorded) -> list[Node]:
    """A neighbour that is still itself is not the lost element, however alike they look."""
    own, by_name = label_key(step.target.name), defaultdict(list)
    for node in nodes:
        by_name[label_key(node.name)].append(node)
    claimed: set[int] = set()
    for other in recorded.neighbours(step):
        key = label_key(other.name)
        if key and bool(other.control) == bool(step.target.control):
            twin = other.model_copy(update={"twin": True})
            alike = best_matches(twin, by_name[key], recorded.move) if key == own else by_name[key]
            # The button that opens a form may share its name with the one that sends it.
            claimed |= {id(n) for n in alike if n.control or bool(n.form) == bool(other.form)}
    return [node for node in nodes if id(node) not in claimed]


def _fills(step: Step, recorded: Recorded) -> bool:
    """Whether the step follows a field of the task on its screen, as a form's button does."""
    return any(s.field is not None and s.address == step.address for s in recorded.bot.steps)


def carried(address: str, old: str, new: str) -> str:
    """The address, moved as its neighbour `old` has been: /people/{} for /users/{}."""
    ours, theirs = (path_of(one).rstrip("/").split("/") for one in (old, new))
    while len(ours) > 1 and len(theirs) > 1 and ours[-1] in (theirs[-1], BLANK):
        del ours[-1], theirs[-1]
    stem = "/".join(ours)
    inside = f"{path_of(address)}/".startswith(f"{stem}/")
    return "/".join(theirs) + address.removeprefix(stem) if inside and address else address


def _sends_to(action: str, node: Node, step: Step, url: str, move: Move) -> bool:
    """Whether it sends to the recorded address, which may have moved with its page."""
    moved = action if move.fits(step.address, url) else carried(action, step.address, local(url))
    return move.fits(action, node.sends_to) or move.fits(moved, node.sends_to)


def _sends_the_same(step: Step, nodes: Sequence[Node], url: str, recorded: Recorded) -> Node | None:
    """Whatever it is called: the one button that sends the same form to the same address."""
    element = recorded.element(step)
    if element is None or not (element.submits and element.action and _fills(step, recorded)):
        return None
    if any(
        isinstance(other, Element) and other.submits and _signs(other) == _signs(element)
        for other in recorded.neighbours(step)
    ):
        return None  # only their values told the form's buttons apart
    found = [
        node
        for node in nodes
        if node.submits
        and node.html_name == element.html_name
        and _sends_to(element.action, node, step, url, recorded.move)
    ]
    return found[0] if len({node.name for node in found}) == 1 and interchangeable(found) else None


def _signs(button: Element) -> tuple[str, str, str]:
    return button.form, button.action, button.html_name


def _reads_alike(wanted: Cues, node: Node) -> bool:
    return label_key(wanted.name) == label_key(node.name) != ""


def _same_deed(step: Step, node: Node, url: str, recorded: Recorded) -> bool:
    """A control that writes may change its wording or its workings, but not both."""
    wanted, element, move = step.target, recorded.element(step), recorded.move
    old, new = wanted.name, node.name
    if _reads_alike(wanted, node):
        return True
    if wording.does_more(old, new, writes=True) or wording.negated(old, new):
        return False
    if node.html_name != wanted.html_name or (element and element.submits and not node.submits):
        return False
    if wanted.href and not (node.href and move.fits(wanted.href, node.href)):
        return False
    same_verb = wording.keeps_its_deed(old, new, step.screen)
    if element and element.action and node.submits and _fills(step, recorded):
        if _sends_to(element.action, node, step, url, move):
            # The request is the same, unless the button has a value or its record another state.
            return same_verb or not (wanted.html_name or BLANK in step.address)
        elsewhere = path_of(local(node.sends_to)) != path_of(local(url))
        if elsewhere and move.fits(step.address, url):
            return False
    return same_verb and (_fills(step, recorded) or wording.says_the_same(old, new))


def _same_way(step: Step, node: Node, named: bool, move: Move) -> bool:
    """For a step that is no write. What cannot be settled here is left to exploring."""
    wanted = step.target
    if node.posts and step.action != "submit":
        return False
    risk = node.href and caution.reason_to_skip("", node.href)
    if risk in (caution.MAY_CHANGE, caution.SIGNS_OUT):
        return False
    if _reads_alike(wanted, node):
        return (
            not wanted.twin
            or wanted.sections[-1:] == node.sections[-1:]
            or _leads_alike(step, node, move)
        )
    if wording.does_more(wanted.name, node.name, writes=False):
        return False
    if wanted.href:  # with a blank in its address, only its name said which record it leads to
        return _leads_alike(step, node, move)
    return not named or wording.says_the_same(wanted.name, node.name)


def _leads_alike(step: Step, node: Node, move: Move) -> bool:
    href = step.target.href
    enters = href.count(BLANK) > step.address.count(BLANK)
    narrows = "?" in local(node.href) and "?" not in href
    return bool(href and node.href) and move.fits(href, node.href) and not (enters or narrows)
