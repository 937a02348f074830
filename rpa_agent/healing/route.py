"""A bot's job on the screens that exploring found, and a new path for it.

The fields, the record's list and the button are fixed first, each as the element that it was.
Only the way between them is the learner's to choose.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from rpa_agent.browser.locate import best_matches, contenders
from rpa_agent.browser.node import Node
from rpa_agent.healing import purpose
from rpa_agent.healing.elements import carried, stand_in
from rpa_agent.healing.sight import Sight
from rpa_agent.learning import learn_path
from rpa_agent.learning.referee import shortest_path
from rpa_agent.model.address import Move, query_of
from rpa_agent.model.bot import Step
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.sitemap import BLANK, Element, Screen, SiteMap
from rpa_agent.model.text import label_key, quoted
from rpa_agent.planning.labels import Waypoint
from rpa_agent.planning.rules import Demands, Moves, TaskRules
from rpa_agent.planning.steps import steps_of
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.visits import Sighting, Visit


class NoWay(Stuck):
    """The site no longer has something that the job needs."""


@dataclass(frozen=True)
class Way:
    steps: list[Step]
    screens: list[Screen]
    """Those that the steps are taken on."""


def first_leg(steps: Sequence[Step]) -> list[Step]:
    """The steps up to the first write, which is as far as exploring can see."""
    return list(steps[: next((n + 1 for n, step in enumerate(steps) if step.write), len(steps))])


class Errand:
    """The first leg of a bot, as rules on a new map. Raises NoWay if it cannot be done there.

    While an old address still shows its form, no other form will do, unless `anywhere` is set.
    """

    def __init__(
        self, sight: Sight, atlas: Atlas, filled: Set[str], *, anywhere: bool = False
    ) -> None:
        self._sight, self._recorded, self._filled = sight, sight.recorded, filled
        self._leg, self._anywhere = first_leg(sight.recorded.bot.steps), anywhere
        self._built = built = sight.build(atlas)
        self._visits: dict[str, list[Visit]] = defaultdict(list)
        for visit in atlas.visits:
            self._visits[built.screen_of[visit]].append(visit)
        self._entry = built.screen_of[atlas.visits[0]]
        self._keep_own_links(atlas)
        screens = [screen.model_copy(deep=True) for screen in built.screens]
        self.graph = SiteGraph(SiteMap(name="", url="", entry=self._entry, screens=screens))
        self._cut_side_doors()
        self._nodes: dict[int, list[tuple[Node, Visit]]] = defaultdict(list)
        for visit in atlas.visits:
            for sighting in visit.sightings:
                if (spot := self._spot(visit, sighting)) is not None:
                    self._nodes[spot].append((sighting.node, visit))
        self.rules = self._rules(self._anchors())
        if shortest_path(self.rules) is None:
            raise NoWay(f'no path leads to "{self._leg[-1].screen}" and through it any more.')

    def _keep_own_links(self, atlas: Atlas) -> None:
        """A record's page can look like a list of cards. The path's link to that same record is none."""
        built, ids = self._built, atlas.addresses.ids
        plain = {(s.target.name, s.target.href) for s in self._leg if s.action != "pick"}
        for screen in built.screens:
            others = {
                built.element_of.get(sighting)
                for visit in self._visits[screen.id]
                for sighting in visit.sightings
                if not (ids(visit.url) and ids(sighting.url) == ids(visit.url))
            }
            for element in screen.elements:
                if element.id not in others and (element.name, element.href) in plain:
                    element.record = element.column = ""

    def _cut_side_doors(self) -> None:
        """A link with a query of its own may narrow a list, or fill a form in ahead."""
        names = {label_key(step.target.name) for step in self._leg}
        known = {pair for s in self._leg for pair in query_of(s.target.href) + query_of(s.address)}
        for _, element in self.graph.spots:
            if element.to and not element.record and label_key(element.name) not in names:
                needed = query_of(self.graph.site.screen(element.to).address)
                if any(pair not in known and pair not in needed for pair in query_of(element.href)):
                    element.effect, element.to = "none", None

    def _spot(self, visit: Visit, sighting: Sighting) -> int | None:
        built = self._built
        return self.graph.index.get((built.screen_of[visit], built.element_of.get(sighting, "")))

    def _anchors(self) -> dict[int, frozenset[int]]:
        """For each step that the task itself asks for, the spots that are it now."""
        leg, groups = self._leg, defaultdict(list)
        for n, step in enumerate(leg):
            if step.field is not None or step.action == "pick" or self._is_asked_for(n):
                groups[step.address, step.action == "pick"].append(n)
        anchors: dict[int, frozenset[int]] = {}
        for (_, picks), numbers in groups.items():
            anchors |= self._on_one_screen(numbers, self._lists if picks else self._elements)
        return dict(sorted(anchors.items()))

    def _is_asked_for(self, n: int) -> bool:
        """A name in `via` that only said which screen comes next has done its job."""
        step = self._leg[n]
        if n + 1 == len(self._leg):
            return True
        href = step.target.href
        plain = href.count(BLANK) <= step.address.count(BLANK) and href == self._leg[n + 1].address
        return self._recorded.via_of(step) is not None and not plain

    def _on_one_screen(
        self, numbers: list[int], find: Callable[[Step, Screen], frozenset[int]]
    ) -> dict[int, frozenset[int]]:
        first, recorded, screens = self._leg[numbers[0]], self._recorded, self.graph.site.screens
        at_entry = first.address == self._leg[0].address
        stayed = [
            screen
            for screen in screens
            if (at_entry and screen.id == self._entry)
            or purpose.stayed(first, screen, self._visits[screen.id], recorded)
        ]
        moved = [s for s in screens if s not in stayed and purpose.moved(first, s, recorded)]
        found = {s.id: {n: find(self._leg[n], s) for n in numbers} for s in [*stayed, *moved]}
        whole = {id for id, spots in found.items() if all(spots.values()) and _apart(spots)}
        there, elsewhere = ([s for s in some if s.id in whole] for some in (stayed, moved))
        if len({screen.address for screen in elsewhere}) > 1 and (self._anywhere or not there):
            places = quoted(screen.address for screen in elsewhere)
            raise NoWay(f'"{first.screen}" has moved, and could be any of {places}.')
        if chosen := [*there, *elsewhere] if self._anywhere else there or elsewhere:
            return {n: frozenset().union(*(found[s.id][n] for s in chosen)) for n in numbers}
        best = max(found.values(), key=lambda spots: sum(map(bool, spots.values())), default=None)
        if best is None:
            raise NoWay(f'no page is "{first.screen}" ({first.address}) any more.')
        gone = [self._leg[n] for n in numbers if not best[n]] or [first]
        what = quoted(step.field or step.target.label for step in gone if step.action != "pick")
        raise NoWay(
            f'"{first.screen}" no longer has {what or "its list of records"}, '
            "or anything that is clearly the same."
        )

    def _elements(self, step: Step, screen: Screen) -> frozenset[int]:
        spots = set()
        for visit in self._visits[screen.id]:
            # What two openers reveal was seen twice.
            seen = defaultdict(list)
            for sighting in visit.sightings:
                node = sighting.node
                seen[node.key, node.form, node.html_id, node.href].append(sighting)
            node_of = {id(alike[0].node): alike for alike in seen.values()}
            nodes = [alike[0].node for alike in seen.values()]
            if (found := stand_in(step, nodes, visit.url, self._recorded)) is not None:
                spots |= {self._spot(visit, s) for s in node_of[id(found)] if not s.record}
        return frozenset(spot for spot in spots if spot is not None)

    def _lists(self, step: Step, screen: Screen) -> frozenset[int]:
        wanted = step.target
        alike = [
            element
            for element in screen.elements
            if element.record
            and label_key(element.name) == label_key(wanted.name)
            and (element.effect == "write") <= step.write
        ]
        by_address = [e for e in alike if wanted.href and purpose.same_address(wanted.href, e.href)]
        by_place = [e for e in alike if wanted.name or e.column == wanted.column or e.rank % 2]
        found = by_address or [e for e in by_place if self._leads_home(step, e)]
        fullest = max((element.rank // 2 for element in found), default=0)
        found = [element for element in found if element.rank // 2 == fullest]
        if len({element.to for element in found}) > 1 and not by_address:
            return frozenset()
        return frozenset(self.graph.index[screen.id, element.id] for element in found)

    def _leads_home(self, pick: Step, element: Element) -> bool:
        """A row can also link to a record of another kind, such as its owner."""
        if element.to is None or not pick.target.href:
            return element.to is None or element.effect == "goto"
        old = self._recorded.element(pick)
        landing = pick.model_copy(
            update={"address": pick.target.href, "element": f"{old.to if old else ''}/"}
        )
        return purpose.moved(landing, self.graph.site.screen(element.to), self._recorded)

    def _rules(self, anchors: dict[int, frozenset[int]]) -> TaskRules:
        leg, end = self._leg, len(self._leg) - 1
        presses = leg[end].write or leg[end].action == "submit"
        self._fields = [n for n in anchors if leg[n].field is not None]
        self._via = [
            n
            for n in anchors
            if leg[n].action == "pick" or not (n in self._fields or (n == end and presses))
        ]
        self._anchored, self._presses = anchors, presses
        demands = Demands(
            via=[Waypoint("", anchors[n], leg[n].action == "pick") for n in self._via],
            fields=[anchors[n] for n in self._fields],
            press=anchors[end] if presses else None,
            arrival=frozenset(),
        )
        harmless = (n for n, (_, e) in enumerate(self.graph.spots) if e.submits and e.to)
        meant = frozenset(harmless).union(*anchors.values())
        return TaskRules(Moves(self.graph, demands), meant, sorted(anchors[end]), "goal")

    def is_intact(self) -> bool:
        """Whether the bot's own steps still do the job, each found as it was recorded."""
        states, move = {self.rules.start}, self._recorded.move
        for step in self._leg:
            states = {
                one.after
                for state in states
                for one in self.rules.allowed(state)
                if self._is_unchanged(step, one.spot, move)
            }
        return any(map(self.rules.is_goal, states))

    def _is_unchanged(self, step: Step, spot: int, move: Move) -> bool:
        wanted, element = step.target, self.graph.spots[spot].element
        if step.action == "pick":
            same = (element.record, element.name) == (wanted.record, wanted.name)
            leads = not wanted.href or purpose.same_address(wanted.href, element.href)
            return (
                same and leads and any(move.fits(step.address, v.url) for _, v in self._nodes[spot])
            )
        return element.role == wanted.role == "key" or any(
            (step.action in ("click", "hover") or move.fits(step.address, visit.url))
            and element.hover == (step.action == "hover")
            and best_matches(wanted, [node], move)
            and not contenders(wanted, node, [s.node for s in visit.sightings])
            for node, visit in self._nodes[spot]
        )

    def new_required(self) -> list[str]:
        """The empty fields of the task's forms that are required now, and were not."""
        ours = frozenset().union(*self._anchored.values())
        names = []
        for n in self._fields:
            old = {label_key(e.name) for e in self._recorded.elements(self._leg[n]) if e.required}
            for screen, field in (self.graph.spots[spot] for spot in self._anchored[n]):
                names += [
                    element.name
                    for element in screen.elements
                    if element.required
                    and element.name not in self._filled
                    and element.form == field.form
                    and label_key(element.name) not in old
                    and not any(
                        self.graph.spots[spot].element.name == element.name for spot in ours
                    )
                ]
        return list(dict.fromkeys(names))

    def learn(self) -> Way:
        """Train on the new map. The steps after the first write stay, but for their addresses."""
        bot, leg = self._recorded.bot, self._leg
        task = bot.task.model_copy(
            update={
                "via": tuple(leg[n].value or "" for n in self._via),
                "fields": dict.fromkeys(leg[n].field for n in self._fields),
                "goal": bot.task.goal.model_copy(update={"press": "" if self._presses else None}),
            }
        )
        path = learn_path(self.rules).path
        steps = steps_of(task, self.rules, path)
        questions = {step.confirm for step in leg}
        for step, spot in zip(steps, path, strict=True):
            step.confirm = step.confirm if step.confirm in questions else None
            for old in (leg[n] for n, spots in self._anchored.items() if spot in spots):
                step.confirm, step.via = old.confirm, self._recorded.via_of(old)
                step.derived = old.derived
        last = {name: getattr(leg[-1], name) for name in ("action", "write", "sends")}
        steps[-1] = steps[-1].model_copy(update=last)
        rest = [
            step.model_copy(
                update={"address": carried(step.address, leg[-1].address, steps[-1].address)}
            )
            for step in bot.steps[len(leg) :]
        ]
        used = {self.graph.spots[spot].screen.id for spot in path}
        screens = [s for s in self._built.screens if s.id in used and self._sight.is_clean(s)]
        return Way([*steps, *rest], screens)


def _apart(spots: dict[int, frozenset[int]]) -> bool:
    """No element stands in for two steps."""
    return sum(map(len, spots.values())) == len(frozenset().union(*spots.values()))
