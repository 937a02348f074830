"""Trying a page's buttons, menus, tabs and forms, to see what each does."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rpa_agent.browser.survey import Survey
from rpa_agent.browser.tab import BrowserGone, Covered
from rpa_agent.model import words
from rpa_agent.model.address import local, origin, path_of
from rpa_agent.model.outcome import Stuck
from rpa_agent.recording import caution
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.lists import mark_records
from rpa_agent.recording.memory import Memory
from rpa_agent.recording.pilot import Pilot
from rpa_agent.recording.visits import Route, Sighting, Visit

DEEPEST_OPENER = 5
LONGEST_MENU = 12
"""A menu with more buttons than this holds values to choose from, and not commands."""
_PAGING = re.compile(r"[\d\s«»‹›<>.…]+|(first|last|previous|next) page", re.IGNORECASE)
_SAMPLE = re.compile(r"sample[a-z]{5}")


@dataclass
class Prober:
    pilot: Pilot
    addresses: Addresses
    memory: Memory
    allow_writes: bool
    landed: Callable[[Visit, Visit], Awaitable[None]]
    """Takes a page that a click led to, and the page that it came from."""

    async def explore(self, visit: Visit) -> None:
        """Try everything on the page, which must be showing."""
        await self.pilot.adopt(visit)
        await self._explore(visit, None)

    async def _explore(self, visit: Visit, opener: Sighting | None) -> None:
        level = [sighting for sighting in visit.sightings if sighting.behind is opener]
        items = [
            s
            for s in level
            if s.places and s.node.role == "button" and (s.node.within("menu") or not s.node.form)
        ]
        is_menu = opener is not None and not opener.modal
        tried: list[Sighting] = []
        # Forms come last, since filling one leaves the page changed.
        for sighting in sorted(level, key=lambda one: caution.takes_samples(one.node)):
            if is_menu and sighting in items and not words.COMMAND.match(sighting.node.name):
                dull = sum(s in items and s.effect not in ("open", "goto") for s in tried)
                if len(items) > LONGEST_MENU or dull >= 2:
                    continue
            if not self._worth_trying(visit, sighting) or _repeats(sighting, tried, level):
                continue
            if _is_boilerplate(sighting, tried, visit):
                continue
            if not self.memory.recall(visit, sighting, self.addresses):
                revealed = await self._attempt(visit, sighting)
                mark_records(visit, self.addresses)
                deeper = revealed is not None and not _repeats(sighting, tried, level)
                if deeper and len(sighting.chain) < DEEPEST_OPENER:
                    await self._explore(visit, revealed)
                self.memory.note(visit, sighting, self.addresses)
            tried.append(sighting)
        await self._exercise_the_rest(visit, opener, level)

    async def _exercise_the_rest(
        self, visit: Visit, opener: Sighting | None, level: list[Sighting]
    ) -> None:
        """Fill the forms whose button is elsewhere, such as one tab of several."""
        forms = {s.node.form for s in level if s.node.control and not s.record}
        chain = [*opener.chain, opener] if opener else []
        for form in forms - {s.node.form for s in level if caution.takes_samples(s.node)}:
            searches = any(s.node.form == form and caution.searches(s.node) for s in level)
            if (
                (form or opener)
                and not searches
                and self.pilot.visit is visit
                and self.pilot.opened == chain
            ):
                with suppress(Stuck):
                    await self.pilot.exercise(form)

    def _worth_trying(self, visit: Visit, sighting: Sighting) -> bool:
        """Settles what can be told without a click."""
        node = sighting.node
        stays = path_of(local(node.sends_to)) == path_of(local(visit.url))
        if words.SIGN_OUT.search(node.name) or node.language:
            sighting.effect = "none"
        elif node.submits and not node.posts and stays and caution.searches(node):
            sighting.effect, sighting.lands = "goto", visit
        elif caution.downloads(node) and not node.posts:
            sighting.effect = "download"
        away = node.href and origin(node.href) != origin(visit.url)
        if sighting.effect in ("none", "close", "download") or sighting.lands or away:
            return False
        if node.disabled:  # filling its form may enable it
            return caution.takes_samples(node) and not sighting.record
        return (node.scripted or node.hover) and bool(
            sighting.record or not _PAGING.fullmatch(node.name)
        )

    async def _attempt(self, visit: Visit, sighting: Sighting) -> Sighting | None:
        """Try it, and once more on a fresh page if earlier clicks may have been in its way."""
        pilot, key = self.pilot, sighting.node.key
        for _ in range(2):
            try:
                await pilot.restore(visit, sighting.chain)
                return await self._try(visit, sighting)
            except BrowserGone:
                raise
            except Covered:
                if (
                    pilot.visit is not visit
                    or pilot.clicks <= len(sighting.chain) + 1
                    or key in self.memory.covered
                ):
                    self.memory.covered.add(key)
                    return None
            except Stuck:
                if pilot.clicks <= len(sighting.chain) + 1:
                    pilot.visit = None
                    return None
            pilot.visit = None
        return None

    def _may_write(self, visit: Visit, sighting: Sighting) -> bool:
        node = sighting.node
        if not self.allow_writes or sighting.record or words.DESTRUCTIVE.search(node.name):
            return False
        kinds = {s.node.control for s in visit.sightings if s.node.form == node.form} - {None}
        # A form of passwords alone, or one in a record, could lock the account that is recording.
        locks = "password" in kinds and ("text" not in kinds or bool(self.addresses.ids(visit.url)))
        return bool(kinds & {"text", "password"}) and caution.takes_samples(node) and not locks

    async def _try(self, visit: Visit, sighting: Sighting) -> Sighting | None:
        """Use it and note what happened. Returns the opener, if it revealed anything."""
        if sighting.node.hover and (opener := await self._try_hover(visit, sighting)):
            return opener
        if not sighting.node.scripted:
            return None
        pilot, session = self.pilot, self.pilot.session
        tab, start = session.tab, time.monotonic()
        documents, downloads = tab.documents, len(session.downloads)
        await pilot.use(sighting, for_real=self._may_write(visit, sighting))
        sighting.ms = round(1000 * (time.monotonic() - start))
        sighting.confirm, sighting.prompts = (
            pilot.question,
            bool(pilot.question) and session.prompted,
        )
        writes = [
            w for w in pilot.policy.writes if not self.memory.is_background(w, self.addresses)
        ]
        sent = any(write.writes for write in writes)
        after = await Survey.of(session.tab)
        loaded = session.tab is not tab or tab.documents != documents
        moved = loaded or local(after.url) != local(visit.url)
        shown = {node.key for node in after.nodes}
        if writes:
            sighting.effect, sighting.url = "write", max(writes, key=lambda w: w.may_write).url
            if sent and all(0 < (write.status or 0) < 400 for write in writes):
                await self._follow_write(visit, sighting, after)
        elif len(session.downloads) > downloads:
            sighting.effect = "download"
        elif session.tab is not tab and sighting.node.within("form") and not sighting.record:
            sighting.effect = "none"  # a field's picker, which is its driver's business
        elif moved:
            await self._follow_click(visit, sighting, after, loaded=loaded)
        elif self._reveals(visit, sighting, after):
            return sighting
        elif sighting.effect != "write":
            self._note_quiet(sighting, shown)
        before = {node.key for node in pilot.nodes if not node.href}
        if moved or sent or not before <= shown or len(after.nodes) > len(pilot.nodes) + 5:
            pilot.visit = None
        pilot.nodes = after.nodes
        return None

    @staticmethod
    def _note_quiet(sighting: Sighting, shown: set[tuple[object, ...]]) -> None:
        """It sent nothing and showed nothing new. A form may just have refused the samples."""
        node = sighting.node
        saves = caution.must_be_sealed(node) and not words.SEARCHES.search(node.name)
        if (
            sighting.behind
            and not shown & sighting.behind.reveals
            and not (saves and not sighting.behind.node.form)
        ):
            sighting.effect = "close"
        else:
            sighting.effect = "write" if saves and (node.form or node.within("dialog")) else "none"
        sighting.url = ""

    async def _try_hover(self, visit: Visit, sighting: Sighting) -> Sighting | None:
        # A link that also opens a menu is two elements.
        opener = replace(sighting, url="", effect="unknown") if sighting.node.href else sighting
        opener.hover = True
        with suppress(Covered):
            await self.pilot.use(opener)
            place = visit.sightings.index(sighting)
            if self._reveals(visit, opener, await Survey.of(self.pilot.session.tab)):
                if opener is not sighting:
                    visit.sightings.insert(place + 1, opener)
                return opener
        opener.hover = False
        return None

    def _reveals(self, visit: Visit, opener: Sighting, after: Survey) -> bool:
        if revealed := visit.reveal(opener, self.pilot.nodes, after):
            self.pilot.opened.append(opener)
            self.pilot.nodes = after.nodes
        return revealed

    async def _follow_click(
        self, visit: Visit, sighting: Sighting, after: Survey, *, loaded: bool
    ) -> None:
        if origin(after.url) != origin(visit.url):
            sighting.effect = "none"
            return
        sighting.effect, sighting.url = "goto", after.url
        texts = (
            visit.route.texts | sighting.row_texts if self.addresses.ids(after.url) else frozenset()
        )
        clicks = () if loaded else (*visit.route.clicks, *sighting.chain, sighting)
        landing = Visit.of(
            Route(after.url if loaded else visit.route.url, clicks, texts, sighting), after
        )
        mark_records(landing, self.addresses)
        if path_of(local(after.url)) == path_of(local(visit.url)) and landing.is_variant_of(visit):
            sighting.lands = visit
        else:
            await self.landed(landing, visit)

    async def _follow_write(self, visit: Visit, sighting: Sighting, after: Survey) -> None:
        if not (await self.pilot.session.tab.call("report", False))["errors"]:
            typed = frozenset(_SAMPLE.findall(f"{after.title} {after.url} {after.heading}"))
            self.addresses.learn_typed(after.url, typed)
            sighting.lands = Visit.of(Route(after.url, texts=typed | visit.route.texts), after)
            await self.landed(sighting.lands, visit)


def _is_boilerplate(sighting: Sighting, tried: Sequence[Sighting], visit: Visit) -> bool:
    """Whether three of its namesakes have each shown the same, as a button on every field does."""
    shown = [
        frozenset(s.node.name for s in visit.sightings if s.behind is one)
        for one in tried
        if one.node.name == sighting.node.name and one.effect in ("open", "none") and not one.record
    ]
    return len(shown) >= 3 and len(set(shown)) == 1


def _repeats(sighting: Sighting, tried: Sequence[Sighting], level: Sequence[Sighting]) -> bool:
    """Whether the same element has been tried, in this row or another."""

    def place(one: Sighting) -> object:
        if one.record is None:
            return one.node.key
        name = one.node.name
        is_command = words.COMMAND.match(name) or sum(s.node.name == name for s in level) > 1
        return one.record[0].signature, one.record[1], name if is_command else ""

    return place(sighting) in map(place, tried)
