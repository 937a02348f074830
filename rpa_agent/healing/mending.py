"""One row's repairs: an element where that is clear, and else the path."""

from __future__ import annotations

from dataclasses import dataclass, field

from rpa_agent.browser.guard import Policy, Request
from rpa_agent.browser.locate import best_matches, contenders, interchangeable
from rpa_agent.browser.node import Node
from rpa_agent.browser.survey import Survey
from rpa_agent.healing.elements import stand_in
from rpa_agent.healing.sight import Sight
from rpa_agent.model.address import origin
from rpa_agent.model.bot import Step
from rpa_agent.model.outcome import Stuck
from rpa_agent.model.sitemap import Cues, Screen
from rpa_agent.running.performer import Performer

_NOTE = "Repaired the bot, since the site has changed."


@dataclass(eq=False)
class Mending:
    row: Performer
    sight: Sight
    policy: Policy
    """The guard's own, which this stands in front of."""
    rerouted: bool = False
    screens: list[Screen] = field(default_factory=list)
    tried_to_write: Step | None = None
    _healed: set[int] = field(default_factory=set)

    async def __call__(self, request: Request) -> bool:
        """A click that no row has proven, and that is no write, may not send one."""
        row = self.row
        step = row.steps[min(row.at, len(row.steps) - 1)]
        if (
            request.may_write
            and request.kind != "Ping"
            and step.field is None
            and not (step.write or step.action == "submit" or row.gate.is_background(request))
            and all(step.mark != old.mark for old in self.sight.recorded.bot.steps)
        ):
            self.tried_to_write = step
            return False
        return await self.policy(request)

    def is_on_course(self) -> bool:
        row, url = self.row, self.row.session.tab.url
        address = row.steps[row.at].address
        return origin(url) == origin(row.session.url) and (
            not address or row.move.fits(address, url)
        )

    def is_there(self, survey: Survey) -> bool:
        """Whether the step's element is as recorded, so that the trouble is something else."""
        target = self.row.steps[self.row.at].target
        found = best_matches(target, survey.nodes, self.row.move)
        return (
            bool(found)
            and interchangeable(found)
            and not contenders(target, found[0], survey.nodes)
        )

    def element(self, survey: Survey) -> bool:
        """Point the step at the element that it clearly is now, if the page has one."""
        row, recorded = self.row, self.sight.recorded
        step = row.steps[row.at]
        if row.at in self._healed or step.action == "pick" or step.target.role == "key":
            return False
        node = stand_in(step, survey.nodes, survey.url, recorded)
        if node is None or not self._belongs(step, node):
            return False
        cues = self.sight.cues_of(node, survey, step, row.session.url)
        if cues is None or node not in best_matches(cues, survey.nodes, row.move):
            return False
        healed = step.model_copy(update={"target": cues, "via": recorded.via_of(step)})
        self.take([*row.steps[: row.at], healed, *row.steps[row.at + 1 :]])
        self._healed.add(row.at)
        return True

    async def reveal(self, survey: Survey) -> bool:
        """Look behind the page's tabs and closed sections. A half-saved row cannot explore."""
        row = self.row
        steps, at, session = row.steps, row.at, row.session
        await row.form.read_back()
        for node in survey.nodes:
            if (
                node.href
                or node.within("nav", "header")
                or not (node.role == "tab" or node.tag == "summary")
            ):
                continue
            lost = steps[at]
            plain = lost.model_copy(update={"target": Cues(role=node.role)})
            if (cues := self.sight.cues_of(node, survey, plain, session.url)) is None:
                continue
            opener = Step(
                action="click", target=cues, screen=lost.screen, address=lost.address, toggles=True
            )
            self.take([*steps[:at], opener, *steps[at:]])
            await session.click(node.ref)
            await session.settle()
            row.at, now = at + 1, await Survey.of(session.tab)
            if self.is_on_course() and (self.is_there(now) or self.element(now)):
                return True
            row.steps, row.at = steps, at
        return False

    def _belongs(self, step: Step, node: Node) -> bool:
        """What shared a form with the last field still does, and no field takes two values."""
        row, last = self.row, self.row.form.last
        if last is None:
            return True
        earlier = [one for one in row.steps[: row.at] if one.field is not None]
        if node.control and any(
            best_matches(one.target, [node], row.move) and one.target.name != step.target.name
            for one in earlier
        ):
            return False
        forms = {one.field: one.target.form for one in self.sight.recorded.bot.steps}
        together = step.target.form and step.target.form == forms[earlier[-1].field]
        return not together or node.form == last.form

    def take(self, steps: list[Step]) -> None:
        if self.sight.recorded.bot.refuses(steps):
            raise Stuck(
                "the page has changed, and the repair for that was rolled back. "
                "See `rpa versions`, or record and train again."
            )
        self.row.steps = steps
        if _NOTE not in self.row.notes:
            self.row.notes.append(_NOTE)

    def reroute(self, steps: list[Step], screens: list[Screen]) -> None:
        self.take(steps)
        self.rerouted, self.tried_to_write = True, None
        self.screens = screens
        self._healed.clear()
