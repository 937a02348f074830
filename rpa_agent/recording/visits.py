"""What recording has seen, records and all. Only `build` turns it into something to keep."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rpa_agent.browser.node import Node
from rpa_agent.browser.survey import ListRow, Survey
from rpa_agent.model import words
from rpa_agent.model.address import origin
from rpa_agent.model.sitemap import Effect

_MONTH = re.compile(r"[^\W\d]{3,}\.?,? (19|20)\d\d")


@dataclass(eq=False)
class Sighting:
    """One element, and what using it did."""

    node: Node
    places: list[tuple[ListRow, str]]
    """The rows that it is in, innermost first, with its column in each."""
    behind: Sighting | None = None
    effect: Effect = "unknown"
    url: str = ""
    """Where it leads or, for a write, where it sends to."""
    lands: Visit | None = None
    hides: list[Sighting] = field(default_factory=list)
    modal: bool = False
    hover: bool = False
    derived: bool = False
    confirm: str | None = None
    prompts: bool = False
    ms: int = 0
    reveals: frozenset[tuple[object, ...]] = frozenset()
    record: tuple[ListRow, str] | None = None
    """Its row and column, once its list is known to hold records."""

    @classmethod
    def of(cls, node: Node, survey: Survey, behind: Sighting | None = None) -> Sighting:
        """What can be told without using it."""
        places = [(survey.rows[row], column) for row, column in node.rows if row in survey.rows]
        sighting = cls(node, places, behind)
        if node.control:
            sighting.effect = "none"
        elif node.posts:
            sighting.effect, sighting.url = "write", node.sends_to
        elif node.href and origin(node.href) == origin(survey.url):
            sighting.effect, sighting.url = "download" if node.download else "goto", node.href
        elif behind is not None and words.BACKS_OUT.match(node.name):
            sighting.effect = "close"
        return sighting

    @property
    def chain(self) -> list[Sighting]:
        """The openers that reveal it, outermost first."""
        return [*self.behind.chain, self.behind] if self.behind else []

    @property
    def row_texts(self) -> frozenset[str]:
        """What the row that it is in says, or the row of the menu that it is in."""
        rows = [one.record or next(iter(one.places), None) for one in [*self.chain, self]]
        return frozenset(cell for place in rows if place for cell in place[0].cells)

    @property
    def in_chrome(self) -> bool:
        return self.node.within("nav", "header", "footer", "menu", "tablist")


@dataclass(frozen=True)
class Route:
    """How to get somewhere: an address, then clicks."""

    url: str
    clicks: tuple[Sighting, ...] = ()
    texts: frozenset[str] = frozenset()
    """What the rows of the records on the way said."""
    link: Sighting | None = None


@dataclass(eq=False)
class Visit:
    """One page, as it was once."""

    route: Route
    survey: Survey
    sightings: list[Sighting]
    same_as: Visit | None = None
    """It adds nothing to that visit: it is the same list, filtered or sorted."""
    picture: bytes = b""

    @classmethod
    def of(cls, route: Route, survey: Survey) -> Visit:
        return cls(route, survey, [Sighting.of(node, survey) for node in survey.nodes])

    @property
    def url(self) -> str:
        return self.survey.url

    @property
    def takes_input(self) -> bool:
        """Whether it shows a form that saves something typed."""
        shown = [s for s in self.sightings if not (s.behind or s.record)]
        saving = {s.node.form for s in shown if s.effect == "write" and s.node.role == "button"}
        return any(s.node.control == "text" and s.node.form in saving for s in shown)

    def shape(self, *, fields: bool) -> set[tuple[str, str]]:
        """Its stable structure: the fields, or the actions, that are not a record's."""
        return {
            (
                node.role,
                node.html_name if fields and node.html_name else re.sub(r"\d+", "", node.name),
            )
            for sighting in self.sightings
            if not (sighting.record or sighting.behind)
            and bool((node := sighting.node).control) == fields
        }

    def reveal(self, opener: Sighting, before: Sequence[Node], after: Survey) -> bool:
        """Add what using the opener brought up. False if that is nothing a path could use."""
        was, now = {node.key for node in before}, {node.key for node in after.nodes}
        known = {s.node.key for s in self.sightings if s.behind in (None, *opener.chain)}
        same = {(node.ref, node.name) for node in before}  # under a heading that has changed
        still = {(node.ref, node.name) for node in after.nodes}
        now |= {node.key for node in before if (node.ref, node.name) in still}
        new = [
            n
            for n in after.nodes
            if n.key not in was and n.key not in known and (n.ref, n.name) not in same
        ]
        if new and words.GOES_ON.search(opener.node.name):  # a wizard's one button for every page
            new += [n for n in after.nodes if n.name == opener.node.name and n not in new]
        substantial = any(node.control or node.within("dialog") for node in new)
        renamed = len(new) == 1 and not (substantial or new[0].href or opener.node.key in now)
        is_calendar = sum(node.name.isdigit() for node in new) >= 28
        # Where one handler serves all the days, only the month and its arrows are elements.
        is_calendar |= (
            any(_MONTH.fullmatch(node.name) for node in new)
            and any(re.fullmatch(r"[«‹<]|prev.*", node.name, re.IGNORECASE) for node in new)
            and not any(node.control or node.href for node in new)
        )
        if not new or renamed or is_calendar or (opener.effect == "write" and not substantial):
            return False
        opener.effect, opener.url = "open", ""
        opener.reveals = frozenset(node.key for node in new)
        opener.modal = all(
            node.within("dialog") and node.trail[0] not in opener.node.trail for node in new
        )
        opener.hides = [s for s in self.sightings if s.node.key in was and s.node.key not in now]
        self.sightings += [Sighting.of(node, after, opener) for node in new]
        return True

    def is_variant_of(self, other: Visit) -> bool:
        fields, known = self.shape(fields=True), other.shape(fields=True)
        headings = {re.sub(r"\d+", "", visit.survey.heading) for visit in (self, other)}
        lists = [{s.record[0].signature for s in v.sightings if s.record} for v in (self, other)]
        new_actions = self.shape(fields=False) - other.shape(fields=False)
        saves = any(
            s.node.posts
            and (s.node.role, s.node.name) in new_actions
            and words.CHANGES_STATE.search(s.node.name)
            for s in self.sightings
        )
        return (
            len(headings) == 1
            and not saves
            and fields <= known
            and len(known - fields) <= 3
            and len(new_actions) <= 5
            and lists[0] <= lists[1]
        )
