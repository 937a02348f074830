"""Steering one of the crawler's tabs: to a page, into its menus and dialogs, and back out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.browser.tab import node_from
from rpa_agent.model import words
from rpa_agent.model.outcome import Stuck
from rpa_agent.recording import caution
from rpa_agent.recording.visits import Route, Sighting, Visit

MOST_SAMPLES = 40
"""Past this many fields of one form, only the required ones are filled."""


class Pilot:
    def __init__(self, session: Session, policy: caution.ReadOnly) -> None:
        self.session, self.policy = session, policy
        self.visit: Visit | None = None
        """The visit whose page is showing, in a known state. None if it must be loaded again."""
        self.opened: list[Sighting] = []
        self.nodes: list[Node] = []
        self.question: str | None = None
        """What the last click asked through confirm() or prompt()."""
        self.clicks = 0
        """Since the page was loaded."""
        self._exercised: set[int] = set()
        self._preferences: object = None
        session.answer = self._agree

    def _agree(self, question: str) -> str:
        """Say yes with nothing let out, to see what a yes would send."""
        self.question, self.policy.mode = question, "sealed"
        return "sample"

    async def reach(self, route: Route) -> None:
        self.visit, self.policy.mode = None, "reads"
        if self._preferences is not None:
            with suppress(Stuck):
                await self.session.tab.call("restorePreferences", self._preferences)
        await self.session.open(route.url, timers=True)
        await self.session.dismiss_nuisance()
        self._exercised.clear()
        for click in route.clicks:
            self.nodes = await self.session.tab.scan()
            await self.use(click)
        self.opened, self.clicks = [], 0

    async def adopt(self, visit: Visit) -> None:
        """The page that was just reached is this visit's."""
        self.visit, self.nodes = visit, visit.survey.nodes
        self._preferences = await self.session.tab.call("preferences")

    async def restore(self, visit: Visit, chain: Sequence[Sighting]) -> None:
        """Get the page to where these openers, and no others, are open."""
        while self.visit is visit and self.opened != chain[: len(self.opened)]:
            await self._shut(visit, self.opened.pop())
        if self.visit is not visit:
            await self.reach(visit.route)
            self.visit, self.nodes = visit, await self.session.tab.scan()
        for opener in chain[len(self.opened) :]:
            await self.use(opener)
            self.opened.append(opener)
            self.nodes = await self.session.tab.scan()

    async def _shut(self, visit: Visit, opener: Sighting) -> None:
        """Close a menu, a dialog or a tab, which is quicker than loading the page again."""
        tab, self.policy.mode = self.session.tab, "sealed"
        for closer in self._closers(visit, opener):
            with suppress(Stuck):
                if closer is None:
                    await tab.press("Escape")
                    await tab.move_away()
                else:
                    await tab.click(self.live(closer).ref)
                await tab.settle()
                self.nodes = await tab.scan()
                keys = {node.key for node in self.nodes}
                back = all(hidden.node.key in keys for hidden in opener.hides)
                if back and not keys & opener.reveals and tab.url == visit.url:
                    return
        self.visit = None

    @staticmethod
    def _closers(visit: Visit, opener: Sighting) -> list[Sighting | None]:
        """What to click, in turn. None is the Escape key."""
        inside = [s for s in visit.sightings if s.behind is opener]
        cancel = [s for s in inside if words.BACKS_OUT.match(s.node.name) and not s.node.href]
        if opener.modal:
            return [None, *cancel[:1]]
        if opener.hides:  # a tab, whose neighbour that did nothing is the one that was showing
            near = (s for s in visit.sightings if s.behind is opener.behind and s.effect == "none")
            alike = (opener.node.role, opener.node.trail)
            return [
                *[s for s in near if (s.node.role, s.node.trail) == alike][:1],
                *cancel[:1],
            ] or [opener]
        return [opener] if opener.node.within("dialog") else [None, opener]

    def live(self, sighting: Sighting) -> Node:
        node = sighting.node
        if same := [one for one in self.nodes if (one.ref, one.name) == (node.ref, node.name)]:
            return same[0]
        seen = self.visit.sightings if self.visit and not sighting.behind else []
        alike = [s for s in seen if s.node.key == node.key and not s.hover]
        place = alike.index(sighting) if sighting in alike else 0
        found = [one for one in self.nodes if one.key == node.key]
        if place >= len(found):
            raise Stuck("it is not there this time.")
        return found[place]

    async def use(self, sighting: Sighting, *, for_real: bool = False) -> None:
        """Click it, having filled its form. `for_real` lets its writes out."""
        node, session = sighting.node, self.session
        if caution.takes_samples(node):
            await self.exercise(node.form)
        self.policy.mode = (
            "writes" if for_real else "sealed" if caution.must_be_sealed(node) else "reads"
        )
        self.policy.writes.clear()
        self.policy.left_site, self.question = False, None
        self.clicks += 1
        await session.tab.click(self.live(sighting).ref, hover=sighting.hover)
        await session.settle(timers=not (node.posts and self.policy.writes))

    async def exercise(self, form: str) -> None:
        """Fill a form with samples, noting the fields that the page derives or brings up."""
        in_dialog = any(node.within("dialog") for node in self.nodes)
        known = {s.node.key: s for s in (self.visit.sightings if self.visit else ())}
        fields = [
            node
            for node in self.nodes
            if node.control
            and (node.form == form or (in_dialog and not form))
            and node.within("dialog") == in_dialog
            and node.ref.number not in self._exercised
            and not (node.key in known and known[node.key].record)
        ]
        fields = [node for n, node in enumerate(fields) if n < MOST_SAMPLES or node.required]
        if not fields:
            return
        self.policy.mode, frame = "sealed", fields[0].ref.frame
        keys = {node.ref.number: node.key for node in fields if node.ref.frame is frame}
        self._exercised |= keys.keys()
        found = await self.session.tab.call("exercise", list(keys), frame=frame)
        await self.session.settle(timers=False)
        self.nodes = await self.session.tab.scan()
        for number in found["derived"]:
            if sighting := known.get(keys.get(number, ())):
                sighting.derived = True
        for cause, facts in reversed(found["conditional"]):
            node, after = node_from(facts, frame, fields[0].frame), known.get(keys[cause])
            if self.visit and after and node.key not in known:
                extra = Sighting(node, [], after.behind, "none")
                self.visit.sightings.insert(self.visit.sightings.index(after) + 1, extra)
