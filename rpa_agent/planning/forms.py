"""The forms of a site map, and the way to each."""

from __future__ import annotations

import heapq
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from rpa_agent.model import words
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import BLANK, Element, Screen
from rpa_agent.model.text import closest, fold, label_key, quoted, squeeze
from rpa_agent.planning.labels import Labels
from rpa_agent.planning.meaning import MOST_LISTED, SHARED_BY

_MAKES = re.compile(r"(add|create)\b", re.IGNORECASE)


@dataclass
class Form:
    number: int
    screen: Screen
    name: str
    fields: list[int]
    buttons: list[int]
    """The likeliest to end a job comes first."""
    route: tuple[int, ...]
    """The spots to use, from the entry screen until its first field shows."""
    also_on: list[str] = field(default_factory=list)
    """The other screens that have the same form."""


def forms_of(graph: SiteGraph) -> list[Form]:
    """The forms that a path can reach, in the map's order, without searches and filters."""
    routes = _routes(graph)
    alike: dict[object, list[Form]] = defaultdict(list)
    for fields, buttons in _groups(graph):
        screen, first = graph.spots[fields[0]]
        route = routes.get(View(screen.id, _opener(graph, fields[0])))
        if route is None:
            continue
        name = _name(graph, screen, buttons[0], route)
        elements = [graph.spots[spot].element for spot in [*fields, *buttons]]
        look = (first.form, *((e.name, e.control, e.action) for e in elements))
        alike[look].append(Form(0, screen, name, fields, buttons, route))
    forms = []
    for number, copies in enumerate(alike.values(), 1):
        form = min(copies, key=lambda copy: len(copy.route))
        form.number = number
        form.also_on = [copy.screen.name for copy in copies if copy.screen is not form.screen]
        forms.append(form)
    return forms


def mentioning(graph: SiteGraph, forms: list[Form], word: str) -> list[Form]:
    def texts(form: Form) -> list[str]:
        spots = [*form.route, *form.fields, *form.buttons]
        return [form.name, *(graph.spots[spot].element.name for spot in spots)]

    return [form for form in forms if any(fold(word) in fold(text) for text in texts(form))]


def form_named(forms: list[Form], wanted: str) -> Form:
    """By its number, its name, one of its name's parts, or a piece of one."""
    key = fold(wanted)
    for fitting in (
        [form for form in forms if key == str(form.number)],
        [form for form in forms if key in map(fold, [form.name, *form.name.split(" > ")])],
        [form for form in forms if key in fold(form.name) and not key.isdecimal()],
    ):
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            listed = ", ".join(f"{form.number} ({form.name})" for form in fitting[:MOST_LISTED])
            more = " and more" if len(fitting) > MOST_LISTED else ""
            raise InputError(f'"{wanted}" fits several forms: {listed}{more}. Give its number.')
    near = closest(wanted, (form.name for form in forms))
    hint = f" Closest: {quoted(near)}." if near else ""
    raise InputError(f'No form "{wanted}".{hint} List the forms with `rpa forms`.')


def plain_name(element: Element) -> str:
    """Its name as a task writes it."""
    return squeeze(element.name.replace(BLANK, ""))


def label_of(graph: SiteGraph, labels: Labels, spot: int) -> str | None:
    """The plainest label that means this field and no other of its form."""
    screen, element = graph.spots[spot]
    names = [name for name in (plain_name(element), *element.aliases) if label_key(name)]
    sections = labels.surroundings(spot)[:0:-1]
    for label in [*names[:1], *(f"{s} > {n}" for n in names for s in sections), *names[1:]]:
        meant = [
            other
            for other in labels.fields(label)
            if graph.spots[other].screen is screen
            and graph.spots[other].element.form in (element.form, "")
        ]
        if meant == [spot]:
            return label
    return None


def openers(graph: SiteGraph, spot: int) -> Iterator[Element]:
    """What must be opened to see it, innermost first."""
    screen, element = graph.spots[spot]
    while element.behind is not None:
        element = graph.spots[graph.index[screen.id, element.behind]].element
        yield element


def _opener(graph: SiteGraph, spot: int) -> str | None:
    return next((opener.id for opener in openers(graph, spot) if not opener.control), None)


def _groups(graph: SiteGraph) -> Iterator[tuple[list[int], list[int]]]:
    """Each form's fields and buttons. Dialogs are apart even where their forms look alike."""
    members: dict[tuple[str, str, str | None], list[int]] = defaultdict(list)
    for spot, (screen, element) in enumerate(graph.spots):
        if not element.record and (element.control or _may_end(element)):
            dialog = next((o.id for o in openers(graph, spot) if _opens_dialog(o, element)), None)
            scope = dialog if element.form else _opener(graph, spot)
            members[screen.id, element.form, scope].append(spot)
    for (screen_id, in_form, scope), spots in members.items():
        # A dialog's buttons often stand below its <form>.
        outside = members.get((screen_id, "", scope), []) if in_form and scope else []
        elements = {spot: graph.spots[spot].element for spot in [*spots, *outside]}
        fields = [spot for spot in spots if elements[spot].control]
        buttons = [spot for spot, element in elements.items() if not element.control]
        if not in_form:  # such a field only belongs with a button that says so
            fields = [spot for spot in fields if not words.SEARCHES.search(elements[spot].name)]
            buttons = [spot for spot in buttons if _saves(elements[spot]) and spot > spots[0]]
        # A button that asks first is not the end: the one that answers is.
        for asker in [spot for spot in buttons if elements[spot].effect == "open"]:
            for spot in graph.usable(View(screen_id, elements[asker].id)):
                answer = graph.spots[spot].element
                if (
                    answer.behind == elements[asker].id
                    and spot not in elements
                    and _may_end(answer)
                ):
                    elements[spot] = answer
                    buttons.append(spot)
        if not (buttons and any(plain_name(elements[spot]) for spot in fields)):
            continue
        buttons.sort(key=lambda spot: _doubts(elements[spot], before=spot < fields[-1]))
        if not _is_search([elements[spot] for spot in fields], elements[buttons[0]]):
            yield fields, buttons


def _opens_dialog(opener: Element, inside: Element) -> bool:
    return opener.modal and opener.form != inside.form


def _may_end(element: Element) -> bool:
    sends = element.effect == "write" or (element.submits and element.effect != "close")
    named = plain_name(element) and not words.BACKS_OUT.match(element.name)
    return bool(sends and named and element.role != "key")


def _saves(button: Element) -> bool:
    return bool(words.CHANGES_STATE.search(button.name) or _MAKES.match(button.name))


def _doubts(button: Element, *, before: bool) -> tuple[object, ...]:
    """Why it may not be the one that ends a job, gravest first."""
    return (
        bool(words.DESTRUCTIVE.search(button.name)),
        bool(words.GOES_ON.search(button.name) and not _saves(button)),
        button.name.endswith(" icon"),
        button.effect != "write",
        not button.submits,
        bool(words.ACTS_AT_ONCE.search(button.name)),
        before,
    )


def _is_search(fields: list[Element], button: Element) -> bool:
    if _saves(button):
        return False
    searching = [bool(words.SEARCHES.search(element.name)) for element in fields]
    if button.effect == "write":
        return bool(words.SEARCHES.search(button.name)) and all(searching)
    return bool(words.SEARCHES.search(button.name)) or any(searching)


def _name(graph: SiteGraph, screen: Screen, button: int, route: tuple[int, ...]) -> str:
    opened = [
        graph.spots[spot].element.label for spot in route if graph.spots[spot].screen is screen
    ]
    return " > ".join(dict.fromkeys([screen.name, *opened, graph.spots[button].element.label]))


def _routes(graph: SiteGraph) -> dict[View, tuple[int, ...]]:
    """The plainest way to each view: by few records, the fullest lists, and named links."""
    order, routes = itertools.count(), {}
    shared = Counter(element.id for _, element in graph.spots)
    # A record that the path leaves again would be a column that only gets in the way.
    depth = {screen.id: screen.address.count(BLANK) for screen in graph.site.screens}
    queue: list[tuple[tuple[int, ...], int, View, tuple[int, ...]]] = [
        ((0, 0, 0, 0), 0, graph.entry, ())
    ]
    while queue:
        cost, _, view, route = heapq.heappop(queue)
        if view in routes:
            continue
        routes[view] = route
        for spot in graph.usable(view):
            element, after = graph.spots[spot].element, graph.after(view, spot)
            blocked = element.enters_record and not (plain_name(element) or element.record)
            if after is None or after in routes or element.effect == "write" or blocked:
                continue
            step = (
                (element.enters_record and not element.record)
                + (depth[after.screen] < depth[view.screen]),
                bool(element.record),
                1000 - element.rank if element.record else 0,
                2 + (shared[element.id] < SHARED_BY),
            )
            total = tuple(a + b for a, b in zip(cost, step, strict=True))
            heapq.heappush(queue, (total, next(order), after, (*route, spot)))
    return routes
