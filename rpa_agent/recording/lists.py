"""Telling a list of records from a menu, so that its rows fold into one element."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from rpa_agent.browser.survey import ListRow
from rpa_agent.model import words
from rpa_agent.model.text import fold, slug
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.visits import Sighting, Visit

_AGREEING_SHARE = 0.6
_ADDS = re.compile(r"(add|new|create)\b", re.IGNORECASE)
_MENU = re.compile(r"menu|nav|tabs|breadcrumb|pagina", re.IGNORECASE)


@dataclass
class _List:
    depth: int = 0
    rows: dict[ListRow, list[tuple[str, Sighting]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @property
    def first(self) -> ListRow:
        return next(iter(self.rows))

    def columns(self) -> list[list[Sighting]]:
        """Its unclaimed elements by their place in the row. A place filled twice is an inner list."""
        found: dict[str, dict[ListRow, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
        for row, members in self.rows.items():
            for column, sighting in members:
                if not (sighting.record or sighting.node.control):
                    found[column][row].append(sighting)
        return [[one[0] for one in rows.values() if len(one) == 1] for rows in found.values()]


def _lists(sightings: Sequence[Sighting]) -> list[_List]:
    """Inner lists come before the ones around them, and lists of one row come last."""
    lists: dict[int, _List] = defaultdict(_List)
    for sighting in sightings:
        opened_from = {row.box for opener in sighting.chain for row, _ in opener.places}
        for depth, (row, column) in enumerate(sighting.places):
            if row.box not in opened_from and not (
                sighting.node.control and sighting.node.within("dialog")
            ):
                lists[row.box].rows[row].append((column, sighting))
                lists[row.box].depth = max(lists[row.box].depth, depth)
    return sorted(
        lists.values(), key=lambda one: (len(one.rows) == 1 and not one.first.table, one.depth)
    )


def learn_named_records(visit: Visit, addresses: Addresses) -> None:
    """A link whose text is spelled out in its address, letter for letter, names a record."""
    links = {
        s.url for s in visit.sightings if s.effect == "goto" and not re.search(r"\d", s.node.name)
    }
    stems = Counter(re.sub(r"\d+", "", url) for url in links if "?" not in url)
    named = {(s.url, s.node.name) for s in visit.sightings}
    for sighting in visit.sightings:
        node = sighting.node
        if (
            sighting.effect != "goto"
            or not sighting.places
            or node.within("nav", "header", "footer")
        ):
            continue
        segments = [unquote(segment) for segment in addresses.segments(sighting.url.rstrip("/"))]
        parts = [part.strip() for part in node.name.rpartition(": ")[2].split("/")]
        styled = node.within("aside") or all(
            _MENU.search(row.signature) for row, _ in sighting.places
        )
        bare = node.name.isalpha() and all(
            len(row.cells) < 2 or row.cells[0] == node.name for row, _ in sighting.places
        )
        # A site's index may be a table of plain words. A record's own table is not an index.
        owned = addresses.ids(visit.url) and any(row.table for row, _ in sighting.places)
        in_menu = (styled or (bare and not owned)) and len(parts) == 1
        command = words.COMMAND.match(node.name) or words.DESTRUCTIVE.fullmatch(node.name)
        # A breadcrumb may spell in lower case what the menu calls by a plain word.
        plain_word = node.name.isalpha() and (sighting.url, node.name.title()) in named
        if node.name and not command and any(row.table for row, _ in sighting.places):
            addresses.learn_keyed(sighting.url, node.name)
        if (
            node.name
            and segments[-len(parts) :] == parts
            and not (in_menu or command or plain_word)
        ):
            addresses.learn(sighting.url, range(len(segments) - len(parts), len(segments)))
        elif re.fullmatch(r"[^\W\d]+\d+", segments[-1]) and (
            any(row.table for row, _ in sighting.places)
            or (stems[re.sub(r"\d+", "", sighting.url)] > 1 and not styled)
        ):
            addresses.learn_numbered(sighting.url, len(segments) - 1)


def learn_slugs(visit: Visit, addresses: Addresses) -> None:
    """A part of a record's link that spells one of its cells, and no other row's, names it."""
    rows = {s.record[0] for s in visit.sightings if s.record}
    spelled = Counter((row.box, word) for row in rows for word in set(map(slug, row.cells)))
    for sighting in visit.sightings:
        if sighting.record and sighting.url and not addresses.ids(sighting.url):
            row = sighting.record[0]
            own = [cell for cell in row.cells if spelled[row.box, slug(cell)] == 1]
            if sum(other.box == row.box for other in rows) > 1:
                addresses.learn_typed(sighting.url, set(own) - {sighting.node.name})


def learn_from_siblings(source: Visit, one: Visit, other: Visit, addresses: Addresses) -> None:
    """Two links of one list that lead to the same screen, but for its title, lead to records."""
    links = [visit.route.link for visit in (one, other)]
    if links[0] is None or links[1] is None or links[0].in_chrome:
        return
    ours, theirs = (addresses.segments(visit.url) for visit in (one, other))
    places = [n for n, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]

    def shape(visit: Visit, link: Sighting) -> set[tuple[str, str]]:
        both = visit.shape(fields=True) | visit.shape(fields=False)
        return {(role, name.replace(re.sub(r"\d+", "", link.node.name), "")) for role, name in both}

    def titled(visit: Visit, link: Sighting) -> bool:
        shown = fold(" ".join([visit.survey.heading, visit.survey.title, *visit.survey.values]))
        return any(fold(cell) in shown for row, _ in link.places[:1] for cell in row.cells)

    alike = (
        shape(one, links[0]) == shape(other, links[1])
        and one.survey.columns == other.survey.columns
    )
    own = shape(one, links[0]) - source.shape(fields=True) - source.shape(fields=False)
    # Any two sections of a site may have a "New" and a search in common.
    has_its_own = [
        name
        for _, name in own
        if not (_ADDS.match(name) or words.SEARCHES.search(name) or name == "q")
    ]
    if (
        len(ours) != len(theirs)
        or not places
        or not alike
        or len(has_its_own) < 1 + bool(_MENU.search(links[0].places[0][0].signature))
    ):
        return
    if titled(one, links[0]) and titled(other, links[1]):
        for sighting in siblings(source, links[0]):
            if len(addresses.segments(sighting.url)) == len(ours):
                addresses.learn(sighting.url, places)


def siblings(visit: Visit, link: Sighting) -> list[Sighting]:
    """The links that stand in the same place in each row of its list, itself included."""
    for row, column in link.places:
        found = [
            other
            for other in visit.sightings
            if other.effect == "goto"
            and any(there.box == row.box and place == column for there, place in other.places)
        ]
        if len(found) > 1:
            return found
    return [link]


def mark_records(visit: Visit, addresses: Addresses) -> None:
    for sighting in visit.sightings:
        sighting.record = None
    for found in _lists(visit.sightings):
        if _holds_records(found, visit, addresses):
            # One card that links to other records may be the page's own, with its "Edit".
            lone = len(found.rows) == 1 and not found.first.table
            own = addresses.ids(visit.url) if lone else set()
            for row, members in found.rows.items():
                for column, sighting in members:
                    if not (own and sighting.url and addresses.ids(sighting.url) == own):
                        sighting.record = sighting.record or (row, column)


def _holds_records(found: _List, visit: Visit, addresses: Addresses) -> bool:
    members = [sighting for row in found.rows.values() for _, sighting in row]
    typed_in = any(s.node.control not in (None, "checkbox", "checkboxes", "radio") for s in members)
    rows, table = len(found.rows), found.first.table
    if not table and (
        typed_in or (rows == 1 and members[0].node.within("nav", "header", "footer"))
    ):
        return False
    own = addresses.ids(visit.url)
    for column in found.columns():
        targets: dict[object, set[object]] = defaultdict(set)
        for sighting in column:
            if sighting.url and (ids := addresses.ids(sighting.url) - own):
                targets[addresses.path(sighting.url)].add(ids)
            elif sighting.reveals:
                shown = frozenset(
                    s.node.name
                    for s in visit.sightings
                    if s.behind is sighting and (s.node.role == "button" or not s.node.href)
                )
                targets[shown] |= {sighting} if rows > 1 and len(shown) > 1 else set()
        agreeing = max(map(len, targets.values()), default=0)
        tried = (
            rows if all(s.node.href for s in column) else sum(s.effect != "unknown" for s in column)
        )
        if agreeing >= max(min(rows, 2), _AGREEING_SHARE * tried):
            return True
        scripted = [sighting for sighting in column if not sighting.node.href]
        texts = {tuple(row.cells) for row in found.rows}
        repeated = (
            len(scripted) == rows == len(texts) > 1 and len({s.node.name for s in scripted}) == 1
        )
        if (
            scripted
            and not typed_in
            and (
                table or (repeated and not members[0].in_chrome and all(len(t) > 1 for t in texts))
            )
        ):
            return True
    return False
