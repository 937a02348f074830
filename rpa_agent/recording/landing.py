"""Adding to a map the page that a rehearsed write led to."""

from __future__ import annotations

from collections.abc import Sequence

from rpa_agent.browser.session import Session
from rpa_agent.browser.survey import Survey
from rpa_agent.model import words
from rpa_agent.model.sitemap import Samples, SiteMap
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.build import build
from rpa_agent.recording.merge import merge, merge_samples
from rpa_agent.recording.visits import Route, Visit


async def add_landing(
    session: Session, site: SiteMap, samples: Samples, typed: Sequence[str]
) -> str:
    """Returns the screen's id. The page is only looked at, since a row is half way through it."""
    await session.settle()
    survey = await Survey.of(session.tab)
    addresses = Addresses(samples.prefixes)
    addresses.learn_typed(survey.url, typed)
    visit = Visit.of(Route(survey.url, texts=frozenset(typed)), survey)
    for sighting in visit.sightings:
        name = sighting.node.name
        if sighting.effect == "unknown" and (
            words.CHANGES_STATE.search(name) or words.GOES_ON.search(name)
        ):
            sighting.effect = "write"
    atlas = Atlas(addresses, site.url, site.sign_in.user if site.sign_in else "")
    atlas.add(visit)
    built = build(atlas)
    ids = merge(site, built.screens)
    merge_samples(samples, built.samples, ids)
    return ids[built.screen_of[visit]]
