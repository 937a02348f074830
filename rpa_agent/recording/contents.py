"""Telling records' contents from a site's structure, and keeping them out of the map."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from rpa_agent.model import words
from rpa_agent.model.address import origin, path_of, query_of
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.mentions import Mentions
from rpa_agent.recording.places import Places
from rpa_agent.recording.visits import Sighting, Visit

_QUOTES_A_TITLE = re.compile(r"(?<=\w )[“\"‘'«].+[”\"’'»]$")
_PAGE_NUMBER = re.compile(r"[\d\s.…]+")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")
_QUOTED = re.compile(r"(?<=[“\"‘'«])[^”\"’'»]+(?=[”\"’'»])")
_HASH = re.compile(r"(?<!\w)(?=[a-f]*\d)[0-9a-f]{7,}(?!\w)")
_GREETED = re.compile(
    r"^((?:hello|hi|welcome(?: back)?|good \w+), |(?:signed|logged) in as ).+", re.IGNORECASE
)
_NO_PLAIN_WORD = re.compile(r"\w[._/@#]\w|\d")
_COUNTS = re.compile(r"section:\d+ ")


class Scrubber:
    def __init__(self, texts: Iterable[str]) -> None:
        known = sorted({text for text in texts if len(text) > 1}, key=len, reverse=True)
        self._known = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, known)) or '(?!)'})(?!\w)")

    def name(self, text: str) -> str:
        """Long numbers are ids, dates or counts, and would not be the same next time."""
        text = _GREETED.sub(rf"\1{BLANK}", _HASH.sub(BLANK, text))
        text = re.sub(
            r"#\d+|\d[\d.,:/-]+\d", BLANK, _EMAIL.sub(BLANK, self._known.sub(BLANK, text))
        )
        return re.sub(r"\{\}(\W*\{\})+", BLANK, text)

    def label(self, text: str) -> str:
        """A task names a field by its label, so only what is plainly a value is taken from that."""

        def value(found: re.Match[str]) -> str:
            set_off = text[: found.start()].rstrip().endswith((":", *"“\"‘'«"))
            plainly = set_off or (found[0] != text and _NO_PLAIN_WORD.search(found[0]))
            return BLANK if plainly else found[0]

        return self._known.sub(value, text)

    def question(self, text: str) -> str:
        return re.sub(r"\d+", BLANK, _QUOTED.sub(BLANK, self.name(text)))

    def trail(self, trail: Iterable[str]) -> tuple[str, ...]:
        def part(text: str) -> str:
            kind, _, name = text.partition(":")
            return text if self.name(name) == name else "" if kind in ("section", "row") else kind

        return tuple(filter(None, map(part, trail)))


_PLAIN = Scrubber(())


class Contents:
    def __init__(self, atlas: Atlas) -> None:
        self.addresses = atlas.addresses
        self.commands: set[Sighting] = set()
        """The elements of rows whose names are the list's, such as "Edit"."""
        self.record_names: set[str] = set()
        self.structure: set[object] = set()
        """What screens that show no record have. On a record's screen, it is not its contents."""
        for visit in atlas.visits:
            self._sort_names(visit)
        self._command_names = {sighting.node.name for sighting in self.commands}
        urls = (url for v in atlas.visits for url in (v.url, *(s.url for s in v.sightings)))
        self.places = Places(self.addresses, filter(None, urls))
        self._mentions = Mentions(atlas, self.places.names, self.record_names)
        self._mentioned: dict[Visit, Scrubber] = {}
        self._user, self._everywhere = atlas.user, Scrubber(self._mentions.everywhere)

    def _sort_names(self, visit: Visit) -> None:
        in_rows = [(s, s.record[0]) for s in visit.sightings if s.record and not s.node.control]
        counts = Counter(
            (row.box, name) for row, name in {(row, s.node.name) for s, row in in_rows}
        )
        sizes = Counter(row.box for row in {row for _, row in in_rows})
        for sighting, row in in_rows:
            name = sighting.node.name
            verb = any(
                p.match(name) for p in (words.COMMAND, words.DESTRUCTIVE, words.CHANGES_STATE)
            )
            repeated = counts[row.box, name] == sizes[row.box] > 1 and not sighting.node.href
            if (
                (verb and (len(name.split()) == 1 or counts[row.box, name] > 1))
                or repeated
                or name.endswith(" icon")
            ):
                self.commands.add(sighting)
            elif name:
                self.record_names |= {name, *(row.cells[1:2] if sighting.node.tag == "tr" else ())}
        self.record_names |= {
            s.node.name for s in visit.sightings if s.node.name in self.addresses.ids(s.url)
        }
        if not self.addresses.ids(visit.url):
            self.structure |= {s.node.key for s in visit.sightings if not s.record}
            return
        # A record's value may link to a search for that value.
        self.record_names |= {
            value
            for s in visit.sightings
            for _, value in query_of(s.url)
            if value == s.node.name
            and not (s.in_chrome or words.COMMAND.match(value))
            and self.addresses.path(s.url) != self.addresses.path(visit.url)
        }

    def address(self, url: str) -> str:
        return self._without_values(url, lambda key, value: value in self.record_names)

    def link(self, url: str, visit: Visit) -> str:
        """A link out of a record, such as "Make a copy", may carry the values of its fields."""
        leaves = self.addresses.ids(visit.url) - self.addresses.ids(url)
        fields = {s.node.html_name for s in visit.sightings if s.node.control} if leaves else ()
        return self._without_values(
            url, lambda key, value: value in self.record_names or key in fields
        )

    def _without_values(self, url: str, is_contents: Callable[[str, str], bool]) -> str:
        def pair(found: re.Match[str]) -> str:
            return f"{found[1]}={BLANK}" if is_contents(found[1], found[2]) else found[0]

        return re.sub(r"(?<=[?&])([^=&]*)=([^&]+)", pair, self.places.pattern(url))

    def mentioned(self, visit: Visit) -> Scrubber:
        """For the user, and for what other pages showed of the page's record."""
        if visit not in self._mentioned:
            texts = self._mentions.on(visit) - self._command_names
            self._mentioned[visit] = Scrubber(texts | self._mentions.everywhere)
        return self._mentioned[visit]

    def scrubber(self, visit: Visit) -> Scrubber:
        """For what is known of the record that the page shows, if it shows one."""
        ids, route, survey = self.addresses.ids(visit.url), visit.route, visit.survey
        if not (ids or route.texts):
            return _PLAIN
        row = route.link.row_texts if route.link and route.link.record else ()
        title = self.record_names & {survey.heading}
        return Scrubber({*route.texts, *row, *title, *survey.values, *ids} - self._command_names)

    def _row_scrubber(self, sighting: Sighting) -> Scrubber:
        rows = [one.record[0] for one in [*sighting.chain, sighting] if one.record]
        texts = {cell for row in rows for cell in row.cells} - self._command_names
        return Scrubber(texts) if texts else _PLAIN

    def texts(
        self, sighting: Sighting, visit: Visit, scrub: Scrubber
    ) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        """Its name, aliases and trail, as the map may keep them."""
        node, in_row = sighting.node, self._row_scrubber(sighting)
        shared = node.key in self.structure
        own, others = (_PLAIN, self._everywhere) if shared else (scrub, self.mentioned(visit))
        trail = others.trail(in_row.trail(own.trail(node.trail)))
        trail = tuple(part for part in trail if shared or not _COUNTS.match(part))
        if sighting.record:
            name = node.name if sighting in self.commands else ""
            return name, (), tuple(part for part in trail if not part.startswith("row"))
        aliases = tuple(
            a
            for a in node.aliases
            if others.name(scrub.name(a)) == a and a not in self.record_names
        )
        if node.control == "dropdown" and others.name(node.name) == BLANK:
            name = BLANK  # having no label, it went by its value
        elif node.control:
            name = others.label(own.label(node.name))
        elif node.name == self._user and sighting.reveals:
            name = node.name  # the only way to find the account's menu, and the map names the user
        else:
            name = _QUOTES_A_TITLE.sub(BLANK, others.name(in_row.name(own.name(node.name))))
        return name, aliases, trail

    def question(self, sighting: Sighting, scrub: Scrubber) -> str:
        return scrub.question(self._row_scrubber(sighting).name(sighting.confirm or ""))

    def leaves_out(self, sighting: Sighting, visit: Visit, variants: Counter[str]) -> bool:
        """Whether the element is there because of some record, or is of no use to a path."""
        node = sighting.node
        if node.language or words.SIGN_OUT.search(node.name):
            return True
        if node.href and origin(node.href) != origin(visit.url):
            return True
        if sighting.record:
            return bool(node.control)
        if node.control:
            per_row = (
                any(row.table for row, _ in sighting.places)
                and sum(s.node.html_name == node.html_name for s in visit.sightings) > 2
            )
            return node.control == "checkbox" and (per_row or node.name in self.record_names)
        if _PAGE_NUMBER.fullmatch(node.name):
            return True
        pattern = self.addresses.pattern(sighting.url) if sighting.effect == "goto" else ""
        if variants[pattern] > 1:  # a filter with a link for each value
            return True
        mention = bool(pattern and self.addresses.ids(sighting.url) - self.addresses.ids(visit.url))
        if node.name in self.record_names and not sighting.reveals:
            return mention or "?" in pattern or not (pattern or sighting.in_chrome or node.submits)
        ends_in_id = path_of(pattern).rstrip("/").endswith(BLANK) or "?" in pattern
        return mention and ends_in_id and not (sighting.in_chrome or words.COMMAND.match(node.name))
