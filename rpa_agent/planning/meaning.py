"""Settling which form, fields and list a task means, or saying why that cannot be done.

This fixes the goal. The way there is the learner's to find.
"""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rpa_agent.model import template, words
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Element, Samples
from rpa_agent.model.task import RECORD_PREFIX, Task
from rpa_agent.model.text import quoted
from rpa_agent.planning.labels import Labels
from rpa_agent.planning.rules import Demands, Move, Moves, Progress, TaskRules, same_form

MOST_LISTED = 6
SHARED_BY = 3
"""An element on this many screens is part of the site's own navigation."""


@dataclass(frozen=True)
class Reading:
    """One way to understand the task."""

    submits: int
    strays: int
    """How far it wanders from what `via` names."""
    route: tuple[Move, ...]

    @property
    def last(self) -> Move:
        return self.route[-1]


def plan_task(
    task: Task,
    graph: SiteGraph,
    samples: Samples,
    *,
    rehearsing: bool = False,
    new_labels: bool = False,
) -> TaskRules:
    """The task's rules. When rehearsing, they may stop at a write whose outcome is unknown."""
    return _Interpreter(task, graph, samples).rules(rehearsing=rehearsing, new_labels=new_labels)


def _seen_again(one: Element, other: Element) -> bool:
    """A field that two buttons reveal is on the map once for each."""
    same = (one.html_name, one.html_id, one.trail) == (other.html_name, other.html_id, other.trail)
    return same and bool(one.html_name) and one.behind != other.behind


class _Interpreter:
    def __init__(self, task: Task, graph: SiteGraph, samples: Samples) -> None:
        self.task, self.graph = task, graph
        self.labels = Labels(graph, samples)
        url = template.literal(task.goal.url or "").rstrip("/")
        self.demands = Demands(
            via=[self.labels.waypoint(name) for name in task.via],
            fields=[self.labels.fields(label) for label in task.fields],
            press=None if task.goal.press is None else self.labels.actions(task.goal.press),
            arrival=frozenset(s.id for s in graph.site.screens if url and url in s.address),
        )
        self.moves = Moves(graph, self.demands)
        self.furthest = self.moves.start

    def rules(self, *, rehearsing: bool, new_labels: bool) -> TaskRules:
        readings = self._readings()
        if whole := [r for r in readings if r.last.after.end == "goal"]:
            return self._settle(whole)
        partial = self._first_parts([r for r in readings if r.last.after.end == "unknown"])
        if not partial:
            raise InputError(self._unknown_name() or self._unreachable())
        if (unknown := self._unknown_name()) and not (rehearsing and new_labels):
            if not self._leads_on(partial):
                more = " If it only appears after a save, add --new-labels." if rehearsing else ""
                raise InputError(unknown + more)
        elif not (new_labels or self._leads_on(partial) or self._rest_is_on_a_record(partial[0])):
            raise InputError(self._unreachable())
        rules = self._settle(partial)
        if not rehearsing:
            rest = quoted(self._left(partial[0].last.after)) or "the goal's button"
            start = f"{unknown} If the name is right, " if unknown else ""
            raise InputError(
                f"{start}the path to {rest} depends on what {self.labels.place(rules.goal)} leads "
                "to, and recording does not send writes. "
                "Either add --rehearse ROWS, which carries out the "
                "first row for real, or record a staging copy with --allow-writes, or show the job "
                "once with `rpa record --demonstrate`."
            )
        return rules

    def _readings(self) -> list[Reading]:
        """The cheapest route to each way of ending."""
        shared = Counter(element.id for _, element in self.graph.spots)
        order = itertools.count()
        queue: list[tuple[tuple[int, ...], int, Progress, tuple[Move, ...]]]
        queue = [((0, 0, 0, 0), 0, self.moves.start, ())]
        best: dict[tuple[Progress, int], tuple[int, ...]] = {}
        readings = []
        while queue:
            cost, _, state, route = heapq.heappop(queue)
            if cost > best.get((state, route[-1].spot if state.end else -1), cost):
                continue
            submits, strays, rank, length = cost
            if state.end:
                readings.append(Reading(submits, strays, route))
            self.furthest = max(self.furthest, state, key=lambda s: (s.via, s.filled.bit_count()))
            for move in self.moves(state):
                element = self.graph.spots[move.spot].element
                wanders = state.via and move.after.via == state.via and move.kind == "go"
                detour = (1 if shared[element.id] < SHARED_BY else 2) if wanders else 0
                cost = (
                    submits + (move.kind == "submit" or bool(move.after.end)),
                    strays + (detour if element.effect == "goto" else 0),
                    rank + (1000 - element.rank if element.record else 0),
                    length + 1,
                )
                key = (move.after, move.spot if move.after.end else -1)
                if key not in best or cost < best[key]:
                    best[key] = cost
                    heapq.heappush(queue, (cost, next(order), move.after, (*route, move)))
        return readings

    def _first_parts(self, readings: list[Reading]) -> list[Reading]:
        """Of the routes that stop at an unknown write, those that do most of the task."""

        def done(reading: Reading) -> tuple[int, int]:
            return reading.last.after.via, reading.last.after.filled.bit_count()

        most = max(map(done, readings), default=None)
        readings = [r for r in readings if done(r) == most and most[0] >= self.furthest.via]
        for preferred in (
            lambda spot: spot in (self.demands.press or ()),
            lambda spot: words.GOES_ON.search(self.graph.spots[spot].element.name),
        ):
            if chosen := [r for r in readings if preferred(r.last.spot)]:
                return chosen
        return readings

    def _left(self, state: Progress) -> list[str]:
        return [label for n, label in enumerate(self.task.fields) if not state.filled >> n & 1]

    def _leads_on(self, partial: list[Reading]) -> bool:
        """Whether the first form looks like one page of several, and no label like a slip."""
        name = self.graph.spots[partial[0].last.spot].element.name
        unseen = [label for label in self.task.fields if not self.labels.fields(label)]
        slips = any(self.labels.near(label, fields=True, cutoff=92) for label in unseen)
        return bool(words.GOES_ON.search(name)) and not slips

    def _rest_is_on_a_record(self, reading: Reading) -> bool:
        """Saving commonly leads to the new record's own page."""
        rest = [self.labels.fields(label) for label in self._left(reading.last.after)]
        return all(
            any(self.graph.spots[spot].screen.record for spot in spots)
            for spots in rest or [self.demands.press or frozenset()]
        )

    def _settle(self, readings: list[Reading]) -> TaskRules:
        least = min((r.submits, r.strays) for r in readings)
        readings = [r for r in readings if (r.submits, r.strays) == least]
        if writing := [
            r for r in readings if self.graph.spots[r.last.spot].element.effect == "write"
        ]:
            readings = writing if self.task.fields else readings
        if self.task.fields:  # of the buttons that could follow the same fields, the nearest
            shortest = {
                self._used(r, "fill"): len(r.route)
                for r in sorted(readings, key=lambda r: -len(r.route))
            }
            readings = [r for r in readings if len(r.route) == shortest[self._used(r, "fill")]]
        elif self.task.goal.press is None:
            readings = readings[:1] if readings[0].last.kind == "pick" else readings
        first = readings[0]
        rivals = [r.last.spot for r in readings if not self._same_end(first.last.spot, r.last.spot)]
        if rivals:
            raise InputError(self._several_ends([first.last.spot, *rivals]))
        self._check_fields(first.route)
        same = [r for r in readings if self._used(r, "pick") == self._used(first, "pick")]
        meant = frozenset(move.spot for r in same for move in r.route if move.kind != "go")
        return TaskRules(self.moves, meant, [r.last.spot for r in same], first.last.after.end)

    @staticmethod
    def _used(reading: Reading, kind: str) -> frozenset[int]:
        return frozenset(move.spot for move in reading.route if move.kind == kind)

    def _same_end(self, one: int, other: int) -> bool:
        (here, a), (there, b) = self.graph.spots[one], self.graph.spots[other]
        if a.effect == "goto" and not a.submits:
            return a.to == b.to
        if (a.name, a.form, a.action) != (b.name, b.form, b.action):
            return False
        return bool(a.action) if here.id != there.id else bool(a.form or a.action) or one == other

    def _several_ends(self, spots: list[int]) -> str:
        places = list(dict.fromkeys(map(self.labels.place, spots)))
        listed = ", ".join(places[:MOST_LISTED]) + (
            " and more" if len(places) > MOST_LISTED else ""
        )
        forms = {(self.graph.spots[s].screen.id, self.graph.spots[s].element.form) for s in spots}
        if len(forms) == 1 and self.task.goal.press is None:
            return f"several buttons could end the task: {listed}. Name one as press in [goal]."
        return (
            f"the task fits in several places: {listed}. Say which with via = [...], the names of "
            'the links on the way, or write a label as "Section > Label".'
        )

    def _check_fields(self, route: Sequence[Move]) -> None:
        filled = 0
        for move in route:
            if move.kind != "fill":
                continue
            index = (move.after.filled & ~filled).bit_length() - 1
            filled, label = move.after.filled, list(self.task.fields)[index]
            screen, element = self.graph.spots[move.spot]
            twins = [
                spot
                for spot in sorted(self.demands.fields[index])
                if self.graph.spots[spot].screen is screen
                and same_form((other := self.graph.spots[spot].element).form, element.form)
                and self._dialog_of(spot) == self._dialog_of(move.spot)
                and (other.form or other.behind in (None, element.behind))
                and not _seen_again(element, other)
            ]
            if len(twins) > 1:
                raise InputError(
                    f'"{label}" fits several fields: {", ".join(map(self.labels.place, twins))}. '
                    'Write it as "Section > Label".'
                )
            entry = self.task.fields[label]
            if element.control == "password" and any(map(template.literal, entry.templates)):
                raise InputError(
                    f'"{label}" is a password field, and a bot never stores a password. '
                    'Give it "{secret:NAME}" or a column.'
                )

    def _dialog_of(self, spot: int) -> str | None:
        screen, element = self.graph.spots[spot]
        while element.behind is not None:
            element = self.graph.spots[self.graph.index[screen.id, element.behind]].element
            if element.modal:
                return element.id
        return None

    def _unknown_name(self) -> str | None:
        site, press = f'on site "{self.task.site}".', self.task.goal.press
        for waypoint in self.demands.via:
            if not waypoint.spots and template.columns(waypoint.text):
                return (
                    f"via picks the record {waypoint.text}, but there is no list of records {site}"
                )
            if not waypoint.spots:
                return (
                    f'no link or button "{waypoint.text}" {site}'
                    f"{self.labels.hint(waypoint.text, fields=False)} "
                    f'If it is a record\'s name, write "{RECORD_PREFIX}{waypoint.text}".'
                )
        for label, spots in zip(self.task.fields, self.demands.fields, strict=True):
            if not spots:
                return f'no field "{label}" {site}{self.labels.hint(label, fields=True)}'
        if press is not None and not self.demands.press:
            return f'no button "{press}" {site}{self.labels.hint(press, fields=False)}'
        return None

    def _unreachable(self) -> str:
        state, via = self.furthest, self.demands.via
        if state.via < len(via):
            after = f' after "{via[state.via - 1].text}"' if state.via else ""
            return f'no path uses "{via[state.via].text}"{after}. Check the order of via.'
        left = self._left(state)
        spots = self.labels.fields(left[0]) if left else self.demands.press
        if not spots:
            return (
                "nothing says where the task ends. Name its last button as press in [goal], "
                "or its last link in via."
            )
        where = ", ".join(map(self.labels.place, sorted(spots)[:3]))
        if all(self.graph.spots[s].screen.record for s in spots) and not any(w.picks for w in via):
            return (
                f"{where} is on an existing record's page, and a path enters a record only when "
                'via names it, as in via = ["Customers", "{name}"].'
            )
        return (
            f"no path reaches {where} together with the rest of the task. Check via and the labels."
        )
