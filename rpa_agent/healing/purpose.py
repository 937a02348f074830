"""Whether a screen that exploring found is one that a bot used. Two forms can look the same."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from rpa_agent.healing.elements import Recorded
from rpa_agent.healing.wording import nouns
from rpa_agent.model.address import fits, local, path_of
from rpa_agent.model.bot import Step
from rpa_agent.model.sitemap import BLANK, Screen
from rpa_agent.model.text import fold
from rpa_agent.recording.visits import Visit


def same_address(old: str, new: str) -> bool:
    return fits(old, new) and path_of(old).count(BLANK) == path_of(new).count(BLANK)


def stayed(step: Step, screen: Screen, visits: Sequence[Visit], recorded: Recorded) -> bool:
    """Whether the step's address still leads to this screen, be it through a redirect."""
    if BLANK in step.address:
        shown = any(recorded.move.fits(step.address, visit.url) for visit in visits)
        return shown and (
            screen.record or BLANK in screen.address or not _is_mapped(screen, recorded)
        )
    asked = (visit.route.url for visit in visits if not visit.route.clicks)
    return same_address(step.address, screen.address) or (
        BLANK not in screen.address
        and not _is_another(step, screen, recorded)
        and any(recorded.move.fits(step.address, url) and "?" not in local(url) for url in asked)
    )


def moved(step: Step, screen: Screen, recorded: Recorded) -> bool:
    """Whether this screen, at another address, is clearly the step's."""
    # After another bot's repair or a rollback, the map has the screen at its new address only.
    remapped = recorded.screen(step) is None and _is_mapped(screen, recorded)
    if (BLANK in step.address) != (BLANK in screen.address) or (
        not remapped and _is_another(step, screen, recorded)
    ):
        return False
    old, new = nouns(step.screen), nouns(screen.name)
    if fold(step.screen) == fold(screen.name) and old:
        return True
    if screen.record and any(one.action == "pick" for one in recorded.bot.steps):
        return True  # it is known by the list that leads to it
    ours, theirs = nouns(path_of(step.address)), nouns(path_of(screen.address))
    subject = set(old or ours[-1:])
    return bool(subject) and (subject == set(new) or subject <= set(theirs[-len(subject) :]))


def _is_mapped(screen: Screen, recorded: Recorded) -> bool:
    """Whether the map has a screen at just this address."""
    return any(
        old.address == screen.address for old in (recorded.site.screens if recorded.site else ())
    )


def _is_another(step: Step, screen: Screen, recorded: Recorded) -> bool:
    """Whether it has more of another of the map's screens than of the step's."""
    own = recorded.screen(step)
    there = path_of(screen.address)

    def likeness(name: str, address: str) -> tuple[bool, bool, bool, int]:
        """Addresses are compared from their ends, since a whole site can move under a prefix."""
        ends = zip(path_of(address).split("/")[::-1], there.split("/")[::-1], strict=False)
        return (
            same_address(address, screen.address),
            fold(name) == fold(screen.name),
            nouns(path_of(address))[-1:] == nouns(there)[-1:] != [],
            len(list(takewhile(lambda pair: pair[0] == pair[1], ends))),
        )

    return any(
        likeness(other.name, other.address) > likeness(step.screen, step.address)
        for other in (recorded.site.screens if recorded.site else ())
        if other is not own and (BLANK in other.address) == (BLANK in screen.address)
    )
