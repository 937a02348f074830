"""Trying a page's buttons, menus, tabs and forms, to see what each does."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.browser.survey import Survey
from rpa_agent.browser.tab import BrowserGone, Covered, node_from
from rpa_agent.model import words
from rpa_agent.model.address import local, origin, path_of
from rpa_agent.model.outcome import Stuck
from rpa_agent.recording import caution
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.lists import mark_records
from rpa_agent.recording.memory import Memory
from rpa_agent.recording.visits import Route, Sighting, Visit

DEEPEST_OPENER = 5
LONGEST_MENU = 12
_PAGING = re.compile(r"[\d\s«»‹›<>.…]*|(first|last|previous|next) page", re.IGNORECASE)


@dataclass
class Prober:
    """Works in one session, and knows what state its page is in."""

    session: Session
    policy: caution.ReadOnly
    addresses: Addresses
    memory: Memory
    allow_writes: bool
    landed: Callable[[Visit, Visit], Awaitable[None]]
    """Takes a page that a click led to, and the page that it came from."""

    def __post_init__(self) -> None:
        self._visit: Visit | None = None
        self._opened: list[Sighting] = []
        self._nodes: list[Node] = []
        self._exercised: set[str] = set()
        self._preferences: object = None
        self._question: str | None = None
        self.session.answer = self._agree

    def _agree(self, question: str) -> str | None:
        """Say yes with nothing let out, to see what a yes would send."""
        self._question, self.policy.mode = question, "sealed"
        return "sample"

    async def reach(self, route: Route) -> None:
        self._visit, self.policy.mode = None, "reads"
        if self._preferences is not None:
            with suppress(Stuck):
                await self.session.tab.call("restorePreferences", self._preferences)
        await self.session.open(route.url, timers=self.memory.needs_timers)
        await self.session.dismiss_nuisance()
        self._exercised = set()
        for click in route.clicks:
            self._nodes = await self.session.tab.scan()
            await self._use(click, None)

    async def explore(self, visit: Visit) -> None:
        """Try everything on the page, which must be showing."""
        self._visit, self._opened, self._nodes = visit, [], visit.survey.nodes
        self._exercised = set()
        self._preferences = await self.session.tab.call("preferences")
        await self._explore(visit, None)

    async def _explore(self, visit: Visit, opener: Sighting | None) -> None:
        level = [sighting for sighting in visit.sightings if sighting.behind is opener]
        tried: set[object] = set()
        dull = 0  # items of this menu that led nowhere
        # Forms come last, since filling one leaves the page changed.
        for sighting in sorted(level, key=lambda one: _takes_samples(one.node)):
            node = sighting.node
            if (
                opener
                and sum(one.node.role == "button" for one in level) > LONGEST_MENU
                and not opener.modal
                and sighting.places
            ):
                continue  # these are values to choose from, not commands
            if not self._worth_trying(visit, sighting):
                continue
            if (
                opener
                and not opener.modal
                and dull >= 2
                and not (node.form or words.COMMAND.match(node.name))
            ):
                continue
            place = sighting.record and (
                sighting.record[0].signature,
                sighting.record[1],
                _is_shared(sighting, level) and node.name,
            )
            if (place or node.key) in tried or self.memory.recall(visit, sighting, self.addresses):
                continue
            tried.add(place or node.key)
            try:
                await self._restore(visit, sighting.chain)
                revealed = await self._try(visit, sighting)
                mark_records(visit, self.addresses)
                if revealed is not None and len(revealed.chain) < DEEPEST_OPENER:
                    await self._explore(visit, revealed)
                dull += sighting.effect not in ("open", "goto") and bool(sighting.places)
                self.memory.note(visit, sighting, self.addresses)
            except BrowserGone:
                raise
            except Stuck:
                self._visit = None
        forms = {s.node.form for s in level if s.node.control and not s.record and s.node.form}
        for form in forms - {s.node.form for s in level if s.node.submits}:
            with suppress(Stuck):
                if self._visit is visit and self._opened == (
                    [*opener.chain, opener] if opener else []
                ):
                    await self._exercise(visit, form, opener)

    def _worth_trying(self, visit: Visit, sighting: Sighting) -> bool:
        node = sighting.node
        stays = path_of(local(node.sends_to)) == path_of(local(visit.url))
        if node.submits and not node.posts and stays and caution.searches(node):
            sighting.effect, sighting.lands = "goto", visit
            return False
        if words.SIGN_OUT.search(node.name) or node.language:
            sighting.effect = "none"
        if sighting.effect in ("none", "close", "download"):
            return False
        if node.href and origin(node.href) != origin(self.session.url):
            return False
        if caution.downloads(node) and not node.href and not node.submits:
            sighting.effect = "download"
        paging = bool(node.name and _PAGING.fullmatch(node.name)) and not sighting.record
        return (
            (node.scripted or node.hover) and not paging and not (node.disabled and sighting.record)
        )

    async def _restore(self, visit: Visit, chain: Sequence[Sighting]) -> None:
        """Get the page to where these openers, and no others, are open."""
        while self._visit is visit and self._opened and self._opened != chain[: len(self._opened)]:
            await self._shut(visit)
        if self._visit is not visit:
            await self.reach(visit.route)
            self._visit, self._opened = visit, []
            self._nodes = await self.session.tab.scan()
        for opener in chain[len(self._opened) :]:
            await self._use(opener, visit)
            self._opened.append(opener)
            self._nodes = await self.session.tab.scan()

    async def _shut(self, visit: Visit) -> None:
        """Close the last opener, which is quicker than loading the page again."""
        opener, tab = self._opened.pop(), self.session.tab
        self.policy.mode = "sealed"
        for way in ("escape", "toggle"):
            with suppress(Stuck):
                if way == "escape":
                    await tab.press("Escape")
                    await tab.move_away()
                elif opener.modal:
                    closer = next(
                        (
                            n
                            for n in self._nodes
                            if n.within("dialog") and words.BACKS_OUT.match(n.name)
                        ),
                        None,
                    )
                    await tab.click((closer or self._live(opener, visit)).ref)
                else:
                    await tab.click(self._live(opener, visit).ref)
                await tab.settle(timers=way == "toggle")
                self._nodes = await tab.scan()
                keys = {node.key for node in self._nodes}
                back = all(hidden.node.key in keys for hidden in opener.hides)
                if back and not keys & opener.reveals and tab.url == visit.url:
                    return
        self._visit = None

    def _live(self, sighting: Sighting, visit: Visit | None) -> Node:
        key = sighting.node.key
        alike = [
            s
            for s in (visit.sightings if visit else [sighting])
            if s.node.key == key and not s.hover
        ]
        place = alike.index(sighting) if sighting in alike and not sighting.behind else 0
        found = [node for node in self._nodes if node.key == key] or [
            node
            for node in self._nodes
            if (node.ref, node.name) == (sighting.node.ref, sighting.node.name)
        ]
        if same := [node for node in found if node.ref == sighting.node.ref]:
            return same[0]
        if place >= len(found):
            raise Stuck("it is not there this time.")
        return found[place]

    async def _exercise(self, visit: Visit | None, form: str, behind: Sighting | None) -> None:
        in_dialog = any(node.within("dialog") for node in self._nodes)
        fields = [
            n
            for n in self._nodes
            if n.control and n.form == form and n.within("dialog") == in_dialog
        ]
        records = {s.node.key for s in (visit.sightings if visit else ()) if s.record}
        fields = [
            n for n in fields if n.key not in records and f"{n.ref.number}" not in self._exercised
        ]
        if not fields:
            return
        self._exercised |= {f"{node.ref.number}" for node in fields}
        self.policy.mode, frame = "sealed", fields[0].ref.frame
        listed = [node.ref.number for node in fields if node.ref.frame is frame]
        found = await self.session.tab.call("exercise", listed, frame=frame)
        await self.session.settle(timers=False)
        self._nodes = await self.session.tab.scan()
        if visit is None:
            return
        derived = {node.key for node in fields if node.ref.number in found["derived"]}
        known = {sighting.node.key: sighting for sighting in visit.sightings}
        for key in derived & known.keys():
            known[key].derived = True
        for cause, facts in reversed(found["conditional"]):
            node = node_from(facts, frame, fields[0].frame)
            after = next((known.get(n.key) for n in fields if n.ref.number == cause), None)
            if node.key not in known and after is not None:
                extra = Sighting(node, [], after.behind, "none")
                visit.sightings.insert(visit.sightings.index(after) + 1, extra)

    async def _use(self, sighting: Sighting, visit: Visit | None) -> None:
        node, session = sighting.node, self.session
        if _takes_samples(node):
            await self._exercise(visit, node.form, sighting.behind)
        risky = caution.must_be_sealed(node) or (
            node.href and caution.reason_to_skip(node.name, node.href) == caution.MAY_CHANGE
        )
        self.policy.mode = (
            "writes" if self._may_write(sighting, visit) else "sealed" if risky else "reads"
        )
        self.policy.writes.clear()
        self.policy.left_site, self._question = False, None
        await session.tab.click(self._live(sighting, visit).ref, hover=sighting.hover)
        await session.settle(timers=not node.posts or not self.policy.writes)

    def _may_write(self, sighting: Sighting, visit: Visit | None) -> bool:
        node = sighting.node
        if not self.allow_writes or visit is None or words.DESTRUCTIVE.search(node.name):
            return False
        fields = [s.node for s in visit.sightings if s.node.control and s.node.form == node.form]
        # A form of passwords alone, or one in a record, could lock the account that is recording.
        locks = any(f.control == "password" for f in fields) and (
            self.addresses.ids(visit.url) or not any(f.control == "text" for f in fields)
        )
        return bool(fields) and not locks and not sighting.record

    async def _try(self, visit: Visit, sighting: Sighting) -> Sighting | None:
        """Use it and note what happened. Returns the opener, if it revealed anything."""
        if sighting.node.hover and (opener := await self._try_hover(visit, sighting)):
            return opener
        if not sighting.node.scripted:
            return None
        tab, start = self.session.tab, time.monotonic()
        documents, downloads = tab.documents, len(self.session.downloads)
        try:
            await self._use(sighting, visit)
        except Covered:
            if self._opened or sighting.node.disabled or sighting.node.key in self.memory.covered:
                return None
            self._visit = None  # perhaps by something that an earlier click left behind
            await self._restore(visit, sighting.chain)
            tab, documents = self.session.tab, self.session.tab.documents
            self.memory.covered.add(sighting.node.key)
            await self._use(sighting, visit)
            self.memory.covered.discard(sighting.node.key)
        sighting.ms = round(1000 * (time.monotonic() - start))
        sighting.confirm = self._question
        sighting.prompts = self._question is not None and self.session.prompted
        writes = [w for w in self.policy.writes if not self.memory.is_background(w, self.addresses)]
        wrote = self.policy.mode == "writes" and any(w.writes for w in writes)
        after = await Survey.of(self.session.tab)
        moved = (
            self.session.tab is not tab
            or tab.documents != documents
            or local(after.url) != local(visit.url)
        )
        if writes:
            sighting.effect, sighting.url = "write", writes[-1].url
            if wrote:
                await self._follow_write(
                    visit, sighting, after, accepted=all(0 < (w.status or 0) < 400 for w in writes)
                )
        elif len(self.session.downloads) > downloads:
            sighting.effect = "download"
        elif moved and origin(after.url) == origin(visit.url):
            await self._follow_click(
                visit,
                sighting,
                after,
                loaded=self.session.tab is not tab or tab.documents != documents,
            )
        elif not moved and self._note_revealed(visit, sighting, after):
            return sighting
        elif (
            sighting.effect == "unknown"
            and sighting.behind
            and not {n.key for n in after.nodes} & sighting.behind.reveals
        ):
            sighting.effect = "close"
        elif sighting.effect != "write":
            # The form may have refused the sample values.
            in_form = sighting.node.form or sighting.node.within("dialog")
            unsent = (
                in_form
                and caution.must_be_sealed(sighting.node)
                and not words.SEARCHES.search(sighting.node.name)
            )
            sighting.effect, sighting.url = "write" if unsent else "none", ""
        if (
            moved
            or wrote
            or not {n.key for n in after.nodes} >= {n.key for n in self._nodes if not n.href}
        ):
            self._visit = None
        self._nodes = after.nodes
        return None

    async def _follow_click(
        self, visit: Visit, sighting: Sighting, after: Survey, *, loaded: bool
    ) -> None:
        sighting.effect, sighting.url = "goto", after.url
        texts = (
            visit.route.texts | sighting.row_texts if self.addresses.ids(after.url) else frozenset()
        )
        clicks = (*visit.route.clicks, *sighting.chain, sighting)
        route = (
            Route(after.url, (), texts, sighting)
            if loaded
            else Route(visit.route.url, clicks, texts, sighting)
        )
        landing = Visit.of(route, after)
        mark_records(landing, self.addresses)
        if path_of(local(after.url)) == path_of(local(visit.url)) and landing.is_variant_of(visit):
            sighting.lands = visit
        else:
            await self.landed(landing, visit)

    async def _try_hover(self, visit: Visit, sighting: Sighting) -> Sighting | None:
        # A link that also opens a menu is two elements.
        opener = replace(sighting, url="", effect="unknown") if sighting.node.href else sighting
        opener.hover = True
        with suppress(Covered):
            await self._use(opener, visit)
            place = visit.sightings.index(sighting)
            if self._note_revealed(visit, opener, await Survey.of(self.session.tab)):
                if opener is not sighting:
                    visit.sightings.insert(place + 1, opener)
                return opener
        opener.hover = False
        return None

    async def _follow_write(
        self, visit: Visit, sighting: Sighting, after: Survey, *, accepted: bool
    ) -> None:
        if accepted and not (await self.session.tab.call("report", False))["errors"]:
            texts = frozenset(
                re.findall(r"sample\w+", f"{after.title} {after.url} {after.heading}")
            )
            for place, segment in enumerate(self.addresses.segments(after.url)):
                if segment in texts:
                    self.addresses.learn(after.url, [place])
            sighting.lands = Visit.of(Route(after.url, texts=texts | visit.route.texts), after)
            await self.landed(sighting.lands, visit)

    def _note_revealed(self, visit: Visit, opener: Sighting, after: Survey) -> bool:
        if not visit.reveal(opener, self._nodes, after):
            if len(after.nodes) > len(self._nodes):  # it left something open, such as a calendar
                self._visit = None
            return False
        self._opened.append(opener)
        self._nodes = after.nodes
        return True


def _takes_samples(node: Node) -> bool:
    """Whether to fill its form first. A search is sent as it stands: it may save what it is given."""
    ends_a_form = node.submits or (node.within("dialog") and node.role == "button")
    named = words.GOES_ON.search(node.name) or words.CHANGES_STATE.search(node.name)
    return bool(ends_a_form or named) and not (caution.searches(node) and not node.posts)


def _is_shared(sighting: Sighting, level: Sequence[Sighting]) -> bool:
    """Whether its name is a command that other rows have too, and not its record's own."""
    return (
        bool(words.COMMAND.match(sighting.node.name))
        or sum(s.node.name == sighting.node.name for s in level) > 1
    )
