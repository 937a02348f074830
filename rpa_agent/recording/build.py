"""From visits to a site map, which holds structure only."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from rpa_agent.model import words
from rpa_agent.model.address import path_of, query_of
from rpa_agent.model.sitemap import BLANK, Effect, Element, Samples, Screen
from rpa_agent.model.text import digest, label_key, slug
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.contents import Contents, Scrubber
from rpa_agent.recording.visits import Sighting, Visit

MOST_SAMPLES = 200
_TITLE_PARTS = re.compile(r"\s+[-–—|·:]\s+")


@dataclass
class Built:
    screens: list[Screen]
    samples: Samples
    screen_of: dict[Visit, str]
    element_of: dict[Sighting, str]


def build(atlas: Atlas) -> Built:
    return _Builder(atlas).build()


class _Builder:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas, self.addresses = atlas, atlas.addresses
        self.groups = atlas.screens()
        self.samples: dict[str, dict[str, None]] = defaultdict(dict)
        self.element_of: dict[Sighting, str] = {}
        self.contents = Contents(atlas)

    def build(self) -> Built:
        paths = Counter(self.contents.places.path(group[0].url) for group in self.groups)
        screens: list[Screen] = []
        self.screen_of: dict[Visit, str] = {}
        for group in self.groups:
            address = self.contents.address(group[0].url)
            alone = paths[path_of(address)] == 1
            address = path_of(address) if alone else self._common_query(address, group)
            taken = sum(screen.address == address for screen in screens)
            screen = Screen(
                id=digest(address, taken),
                name="",
                address=address,
                record=bool(self.addresses.ids(group[0].url)),
            )
            screens.append(screen)
            self.screen_of |= dict.fromkeys(group, screen.id)
        self.leads_to: dict[object, str] = {}
        for visit in self.atlas.visits:
            self.screen_of[visit] = self.screen_of[visit.same_as or visit]
            for url in [visit.url] if visit.route.clicks else [visit.url, visit.route.url]:
                self.leads_to.setdefault(self.addresses.pattern(url), self.screen_of[visit])
                if visit.same_as:
                    self.leads_to.setdefault(self.atlas.query_kind(url), self.screen_of[visit])
        titles = Counter(
            part for g in self.groups for part in set(_TITLE_PARTS.split(g[0].survey.title))
        )
        for screen, group in zip(screens, self.groups, strict=True):
            screen.name = self._name(screen, group[0], titles)
            screen.elements = self._elements(screen, group)
        names = {key: list(rows)[:MOST_SAMPLES] for key, rows in self.samples.items()}
        samples = Samples(names=names, prefixes=self.addresses.prefixes)
        return Built(screens, samples, self.screen_of, self.element_of)

    def _common_query(self, address: str, group: list[Visit]) -> str:
        """Only the part of the query that tells this screen from others at its path."""
        variants = [visit for visit in self.atlas.visits if visit.same_as in group]
        pairs = set(query_of(address)).intersection(
            *(query_of(self.addresses.pattern(v.url)) for v in variants)
        )
        query = "&".join(f"{key}={value}" for key, value in sorted(pairs) if value != BLANK)
        return path_of(address) + (f"?{query}" if query else "")

    def _name(self, screen: Screen, visit: Visit, titles: Counter[str]) -> str:
        scrub, survey = self.contents.scrubber(visit), visit.survey
        common = max(2, len(self.groups) // 2)
        parts = [part for part in _TITLE_PARTS.split(survey.title) if titles[part] < common]
        ids = set(map(slug, self.addresses.ids(visit.url)))
        mentioned = self.contents.mentioned(visit)
        names = [
            BLANK if slug(name) in ids else mentioned.name(scrub.name(name))
            for name in [survey.heading, *parts]
        ]
        if (
            titles[survey.heading] >= common
            or sum(g[0].survey.heading == survey.heading for g in self.groups) > 2
        ):
            names = names[1:]
        # A record's title is only kept if the record's part of it was recognised.
        trusted = not screen.record or any(BLANK in name for name in names)
        numbered = r"\{\}|\d" if screen.record else r"\{\}"
        clean = [
            name for name in names if re.search(r"\w\w", name) and not re.search(numbered, name)
        ]
        if trusted and clean:
            return clean[0][:60]
        spelled = re.findall(r"[^\W\d_]+", path_of(screen.address))
        return (
            " ".join(
                spelled[-2:] + ["record"] * screen.address.rstrip("/").endswith(BLANK)
            ).capitalize()
            or "Home"
        )

    def _elements(self, screen: Screen, group: list[Visit]) -> list[Element]:
        elements: dict[str, Element] = {}
        for visit in group:
            scrub = self.contents.scrubber(visit)
            names = Counter(
                (bool(s.node.control), label_key(s.node.name))
                for s in visit.sightings
                if not s.record
            )
            variants = Counter(
                self.addresses.pattern(url)
                for url in {s.url for s in visit.sightings if s.places and "?" in s.url}
            )
            for sighting in visit.sightings:
                orphan = sighting.behind is not None and sighting.behind not in self.element_of
                if orphan or self.contents.leaves_out(sighting, visit, variants):
                    continue
                element = self._element(sighting, visit, screen, scrub)
                element.twin = (
                    not element.record
                    and names[bool(element.control), label_key(sighting.node.name)] > 1
                )
                self.element_of[sighting] = element.id
                if sighting.prompts:
                    question = _prompt_field(element)
                    elements.setdefault(question.id, question)
                known = elements.setdefault(element.id, element)
                if known.effect == "unknown" or (known.to is None and element.to is not None):
                    elements[element.id] = element
                elements[element.id].derived |= known.derived or element.derived
            for sighting in visit.sightings:
                if sighting.hides and not sighting.modal and sighting in self.element_of:
                    hidden = {self.element_of[s] for s in sighting.hides if s in self.element_of}
                    elements[self.element_of[sighting]].hides = tuple(sorted(hidden))
        # A neighbour is named only as the map names it anyway.
        kept = {element.name for element in elements.values()}
        for element in elements.values():
            element.near = tuple(name for name in element.near if name in kept)
        return [*elements.values(), *_enter_keys(list(elements.values()))]

    def _element(
        self, sighting: Sighting, visit: Visit, screen: Screen, scrub: Scrubber
    ) -> Element:
        node, addresses = sighting.node, self.addresses
        name, aliases, trail = self.contents.texts(sighting, visit, scrub)
        signature, column = (
            (sighting.record[0].signature, sighting.record[1]) if sighting.record else ("", "")
        )
        href = self.contents.link(node.href, visit) if node.href else ""
        behind = self.element_of[sighting.behind] if sighting.behind else None
        effect, to = self._outcome(sighting, visit, screen)
        identity = (node.role, name, trail, node.frame, node.html_name, href, node.form, signature)
        element = Element(
            id=digest(*identity, "" if name else column, behind, sighting.hover, length=8),
            role=node.role,
            name=name,
            control=node.control,
            aliases=aliases,
            trail=trail,
            frame=node.frame,
            tag=node.tag,
            html_id="" if signature else node.html_id,
            html_name=node.html_name,
            href=href,
            form=node.form,
            record=signature,
            column=column,
            near=() if signature else tuple(node.near),
            at=None if signature or node.at is None else (node.at[0], node.at[1]),
            behind=behind,
            effect=effect,
            to=to,
            action=self.contents.places.path(sighting.url)
            if effect == "write" and sighting.url
            else "",
            modal=sighting.modal,
            hover=sighting.hover,
            submits=node.submits,
            required=node.required,
            derived=sighting.derived,
            confirm=sighting.confirm and self.contents.question(sighting, scrub),
            ms=round(sighting.ms, -2),
        )
        picked = any(one.record for one in [*sighting.chain, sighting])
        if effect == "goto" and sighting.url and not picked:
            element.enters_record = bool(addresses.ids(sighting.url) - addresses.ids(visit.url))
        if sighting.record:
            element.rank = self._rank(sighting, visit)
            self.samples[element.id] |= dict.fromkeys(sighting.record[0].cells)
        return element

    def _rank(self, sighting: Sighting, visit: Visit) -> int:
        """A table with a search or a pager is the whole list. A row's first link is its own."""
        assert sighting.record is not None
        row = sighting.record[0]
        first = next(
            s for s in visit.sightings if s.record and s.record[0] is row and not s.node.control
        )
        aside = sighting.node.within("aside", "nav", "menu") or sighting.behind is not None
        return 8 * (not aside) + 4 * visit.survey.browsable + 2 * row.table + (first is sighting)

    def _outcome(
        self, sighting: Sighting, visit: Visit, screen: Screen
    ) -> tuple[Effect, str | None]:
        if sighting.lands in self.screen_of:
            return sighting.effect, self.screen_of[sighting.lands]
        if sighting.effect != "goto":
            return sighting.effect, None
        pattern = self.addresses.pattern(sighting.url)
        if pattern in self.atlas.files:
            return "download", None
        exact = self.atlas.redirects.get(sighting.url)
        redirected = exact and self.addresses.path(exact.url) != path_of(pattern)
        if redirected and words.BACKS_OUT.match(sighting.node.name):
            return "none", None  # the server sends it to wherever the person was before
        to = (
            (exact and self.screen_of[exact])
            or self.leads_to.get(pattern)
            or self.leads_to.get(self.atlas.query_kind(sighting.url))
        )
        return "goto", to or None


def _prompt_field(button: Element) -> Element:
    """What a prompt() asks for is a field of the button's form, with the question as its label."""
    name = button.confirm or ""
    return Element(
        id=digest(button.id, length=8),
        role="prompt",
        name=name,
        control="text",
        effect="none",
        form=button.form,
        behind=button.behind,
    )


def _enter_keys(elements: list[Element]) -> list[Element]:
    """A text field with no button anywhere near it is sent with the Enter key."""
    keys = {}
    for field in elements:
        buttons = (
            e
            for e in elements
            if e.role == "button"
            and e.form in (field.form, "")
            and (e.submits or e.effect == "write")
        )
        if field.control == "text" and field.tag == "input" and not any(buttons):
            searches = words.SEARCHES.search(" ".join([field.name, *field.aliases]))
            key = Element(
                id=digest("Enter", field.form, field.behind, length=8),
                role="key",
                name="Enter",
                form=field.form,
                behind=field.behind,
                trail=field.trail,
                submits=True,
                effect="none" if searches else "write",
            )
            keys[key.id] = key
    return list(keys.values())
