"""What the live site shows, in the form that a bot may keep: at its own addresses, with no contents."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

from rpa_agent.browser.node import Node
from rpa_agent.browser.survey import Survey
from rpa_agent.healing.elements import Recorded
from rpa_agent.model.address import path_of
from rpa_agent.model.bot import Step
from rpa_agent.model.sitemap import BLANK, Cues, Element, Screen
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.build import Built, build
from rpa_agent.recording.contents import Scrubber
from rpa_agent.recording.visits import Route, Visit

_SHORTEST_CONTENT = 3


class Sight:
    """The site as one row meets it. `values` are that row's, which no repair may hold."""

    def __init__(self, recorded: Recorded, values: Collection[str] = ()) -> None:
        self.recorded, self._values = recorded, values

    @cached_property
    def contents(self) -> frozenset[str]:
        """The values, but for those that are also the site's or the task's own words."""
        bot, site = self.recorded.bot, self.recorded.site
        known = (bot.model_dump_json() + (site.model_dump_json() if site else "")).casefold()
        return frozenset(
            value
            for value in self._values
            if len(value) >= _SHORTEST_CONTENT and value.casefold() not in known
        )

    def atlas(self, entry: str, here: str = "", step: Step | None = None) -> Atlas:
        """An empty one. If the page `here` is the step's, it knows which parts name a record."""
        addresses = Addresses({})
        addresses.learn_typed(here, self.contents)
        if step is not None and self.recorded.move.fits(step.address, here):
            ours, theirs = path_of(step.address).rstrip("/").split("/"), addresses.segments(here)
            shift = len("/".join(theirs).rstrip("/").split("/")) - len(ours)
            for place, segment in enumerate(ours, shift):
                if segment == BLANK:
                    addresses.learn(here, [place])
                elif BLANK in segment:
                    addresses.learn_numbered(here, place)
        sign_in = self.recorded.bot.sign_in
        return Atlas(addresses, entry, sign_in.user if sign_in else "")

    def build(self, atlas: Atlas) -> Built:
        built = build(atlas)
        for screen in built.screens:
            screen.address = self._at_home(screen.address)
            for element in screen.elements:
                element.href, element.action = map(self._at_home, (element.href, element.action))
                self._clean(element)
        return built

    def cues_of(self, node: Node, survey: Survey, step: Step, entry: str) -> Cues | None:
        """One node of the page, as recording would have kept it."""
        atlas = self.atlas(entry, survey.url, step)
        atlas.add(visit := Visit.of(Route(survey.url, texts=self.contents), survey))
        built = self.build(atlas)
        with suppress(StopIteration):
            own = next(built.element_of.get(s) for s in visit.sightings if s.node is node)
            element = next(e for e in built.screens[0].elements if e.id == own and not e.record)
            cues = {name: getattr(element, name) for name in Cues.model_fields}
            # One page alone does not show which of its neighbours are records, or twins.
            return Cues(
                **{**cues, "near": step.target.near, "twin": element.twin or step.target.twin}
            )
        return None

    def is_clean(self, made: Screen | Step) -> bool:
        text = made.model_dump_json()
        return Scrubber(self.contents).name(text) == Scrubber(()).name(text)

    def _clean(self, element: Element) -> None:
        def plain(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(text for text in texts if not any(v in text for v in self.contents))

        if not plain((element.name,)):
            element.name = Scrubber(self.contents).name(element.name)
        if plain(element.trail) != element.trail:
            element.trail = Scrubber(self.contents).trail(element.trail)
        element.aliases, element.near = plain(element.aliases), plain(element.near)

    def _at_home(self, address: str) -> str:
        """Undo `--url`, where that puts the app under another path."""
        move = self.recorded.move
        there = move.apply("")
        tail = urlsplit(move.url).path.rstrip("/").removeprefix(there)
        home = urlsplit(self.recorded.bot.url).path.rstrip("/").removesuffix(tail)
        if not address or not f"{path_of(address)}/".startswith(f"{there}/"):
            return address
        moved = home + address.removeprefix(there)
        return moved if moved.startswith("/") else f"/{moved}"
