"""What a person did, as screens of the site map and as the facts of a job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from rpa_agent.browser.person import Act
from rpa_agent.browser.survey import Survey
from rpa_agent.model import words
from rpa_agent.model.address import local, origin
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.lists import mark_records
from rpa_agent.recording.visits import Route, Sighting, Visit

Used = tuple[Visit, Sighting]


@dataclass
class Job:
    """The part of a demonstration that matters. Forms that were left unsent are not in it."""

    clicks: list[Used] = field(default_factory=list)
    """All of them, up to the last write."""
    fields: list[tuple[Used, list[str]]] = field(default_factory=list)
    """Each field that a write sent, with its value in each of its repeats."""
    notices: list[str] = field(default_factory=list)
    landing: str = ""


class Replay:
    """Goes through the acts in order, as the crawler would have if it had made them."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._clicks: list[Used] = []
        self._pending: dict[Sighting, dict[int, str]] = {}
        self._opened: Sighting | None = None
        self._job = Job()

    def job(self, acts: Sequence[Act], site: str) -> Job:
        acts = [act for act in acts if origin(act.survey.url) == origin(site)]
        self._typed = [
            v["value"] for act in acts for v in act.values if len(v["value"]) > 2 and v["touched"]
        ]
        self._arrive(acts[0].survey, frozenset())
        for act, following in zip(acts, [*acts[1:], None], strict=True):
            self._take(act, following.survey if following else act.after)
        if not self._job.clicks:  # it wrote nothing
            self._job.clicks = self._clicks
        return self._job

    def _arrive(self, survey: Survey, texts: frozenset[str], *, wrote: bool = False) -> Visit:
        if wrote:
            self._atlas.addresses.learn_typed(survey.url, self._typed)
            texts |= frozenset(self._typed)
        self._visit = Visit.of(Route(survey.url, texts=texts), survey)
        self._atlas.add(self._visit)
        self._visit.same_as = None  # what was done on it must be kept
        self._pending, self._opened = {}, None
        return self._visit

    def _sighting(self, survey: Survey, ref: int) -> Sighting:
        node = next(node for node in survey.nodes if node.ref.number == ref)
        alike = [s for s in self._visit.sightings if s.node.key == node.key]
        if known := [s for s in alike if s.node.ref == node.ref and not node.control] or alike:
            return known[0]
        self._visit.sightings.append(Sighting.of(node, survey, self._opened))
        return self._visit.sightings[-1]

    def _take(self, act: Act, after: Survey | None) -> None:
        if local(act.survey.url) != local(
            self._visit.url
        ):  # by the back button, or a typed address
            self._arrive(act.survey, self._visit.route.texts)
        visit = self._visit
        for changed in act.values:
            sighting = self._sighting(act.survey, changed["ref"])
            sighting.derived |= not changed["touched"]
            if changed["touched"]:
                self._pending.setdefault(sighting, {})[changed["ref"]] = changed["value"]
        if act.used is None:
            return
        used = self._sighting(act.survey, act.used)
        moved = after is not None and local(after.url) != local(visit.url)
        if act.writes:
            self._wrote(act, used, after)
        elif moved and after is not None:
            used.effect, used.url = "goto", after.url
            mark_records(visit, self._atlas.addresses)
            self._clicks.append((visit, used))
            texts = (
                visit.route.texts | used.row_texts
                if self._atlas.addresses.ids(after.url)
                else frozenset()
            )
            used.lands = self._arrive(after, texts)
        elif after is not None and not act.enter:
            self._clicks.append((visit, used))
            self._revealed(used, act.survey, after)

    def _wrote(self, act: Act, used: Sighting, after: Survey | None) -> None:
        visit, job = self._visit, self._job
        if not act.enter:
            used.effect, used.url, used.confirm = "write", act.writes[-1].url, act.question
        if any(not 0 < (write.status or 200) < 400 for write in act.writes):
            return  # the person was refused, and tries again
        mark_records(visit, self._atlas.addresses)
        self._clicks.append((visit, used))
        sent = [((visit, s), list(values.values())) for s, values in self._pending.items()]
        labels = {s.node.key for (_, s), _ in sent}
        # A form that came back and was sent again counts once.
        job.fields = [one for one in job.fields if one[0][1].node.key not in labels] + sent
        job.clicks, job.notices = list(self._clicks), act.notices
        if (landing := act.after or after) is not None:
            job.landing = landing.url
            used.lands = self._arrive(landing, visit.route.texts, wrote=True)

    def _revealed(self, opener: Sighting, before: Survey, after: Survey) -> None:
        if (
            opener.effect != "open" and self._visit.reveal(opener, before.nodes, after)
        ) or opener.effect == "open":
            self._opened = opener
        elif opener.behind is not None and not {n.key for n in after.nodes} & opener.behind.reveals:
            opener.effect, self._opened = "close", opener.behind.behind
            if words.BACKS_OUT.match(opener.node.name) and opener.behind.modal:
                self._pending = {
                    s: v for s, v in self._pending.items() if s.behind is not opener.behind
                }
