"""What speaks for and against a live element being a recorded one, cue by cue."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from rpa_agent.browser.node import Node
from rpa_agent.healing.matcher_wording import (
    Words,
    code_words,
    likeness,
    overlap,
    renumbered,
    words_in,
    words_of,
)
from rpa_agent.model.address import Move, blanks_pattern, path_of
from rpa_agent.model.sitemap import BLANK, Cues
from rpa_agent.model.text import label_key

FAR = math.log(2)
"""A move down or up that doubles or halves an element's depth."""
_LANDMARKS = frozenset({"nav", "header", "footer", "aside", "form", "dialog"})
_ANY_BUTTON = re.compile(r"\W*_?(action|op|cmd|do|intent|submit|commit|button)", re.IGNORECASE)
"""Buttons that do different things share these names, and differ in their values."""
_HALF_A_SCREEN = 500
_A_WORD_ACROSS = 100
_A_LINE = 20
_UNKNOWN_MOVE = (0.2, 0.7)
"""How far down and across an element is taken to have moved, if its place was not recorded."""


class Evidence(NamedTuple):
    """How far each cue speaks for the element (to 1) or against it (below 0). 0 says nothing."""

    name_same: float
    name_alike: float
    name_within: float
    nameless: float
    reworded: float
    """It has the same address under another name."""
    href_alike: float
    href_differs: float
    id_alike: float
    html_name: float
    role: float
    tag: float
    landmark: float
    section: float
    form: float
    near: float
    is_neighbour: float
    down: float
    across: float

    @property
    def same_address(self) -> bool:
        return self.href_alike == 1 and not self.href_differs

    @property
    def in_company(self) -> bool:
        """It is in the same form, under the same heading or among the same neighbours."""
        return self.form > 0 or self.section > 0 or self.near >= 0.5


def _landmarks(trail: Sequence[str]) -> Words:
    return _LANDMARKS.intersection(part.partition(":")[0] for part in trail)


def _sent_as(wanted: Cues, node: Node) -> float:
    if not (wanted.html_name and node.html_name) or wanted.role == "link":
        return 0.0
    if wanted.html_name != node.html_name:
        return -0.5
    return float(bool(wanted.control) or not _ANY_BUTTON.fullmatch(wanted.html_name))


def _after_origin(url: str) -> str:
    return url.partition("//")[2].partition("/")[2]


class Comparison:
    """One recorded element, made ready to be held against many live ones."""

    def __init__(self, wanted: Cues, move: Move) -> None:
        self.wanted, self.move = wanted, move
        self.names = [name for name in (wanted.name, *wanted.aliases) if words_of(name)]
        self.neighbours = set(map(words_of, wanted.near)) - set(map(words_of, self.names))
        self._near = words_in(wanted.near)
        self._id, self._href = code_words(wanted.html_id), code_words(wanted.href)
        folder, _, last = path_of(wanted.href).rstrip("/").rpartition("/")
        self._last_segment = last.partition(BLANK)[0] if folder else ""
        self._landmarks = _landmarks(wanted.trail)
        self._section = words_in(wanted.sections[-1:])
        self._by_name: dict[tuple[str, ...], tuple[float, float, float, float]] = {}
        self._by_trail: dict[tuple[str, ...], tuple[float, float]] = {}

    def glance(self, node: Node) -> float:
        """A rough likeness, at a tenth of the cost of `of`."""
        wanted, name = self.wanted, node.name.lower()
        alike = [ratio(old.lower(), name) / 100 for old in self.names] or [not name]
        return (
            2 * max(alike)
            + (ratio(wanted.href, _after_origin(node.href)) / 100 if wanted.href else 0)
            + 2 * (bool(wanted.html_name) and wanted.html_name == node.html_name)
            + 2 * (bool(wanted.html_id) and wanted.html_id == node.html_id)
            + (wanted.trail == tuple(node.trail))
            + (wanted.near == tuple(node.near))
            + sum(self._moved(node)) / 2
        )

    def of(self, node: Node) -> Evidence:
        wanted = self.wanted
        names, trail = (node.name, *node.aliases), tuple(node.trail)
        if names not in self._by_name:
            self._by_name[names] = self._names(names)
        if trail not in self._by_trail:
            self._by_trail[trail] = self._containers(node)
        named = self._by_name[names]
        sent_as = _sent_as(wanted, node)
        same_address, href_alike, href_differs = self._address(node.href)
        evidence = Evidence(
            *named,
            same_address * (1 - named[2]),
            href_alike,
            href_differs,
            overlap(self._id, code_words(node.html_id)) if self._id else 0.0,
            sent_as,
            float(wanted.role == node.role and wanted.control == node.control),
            float(wanted.tag == node.tag),
            *self._by_trail[trail],
            float(wanted.form == node.form and wanted.form not in ("", "form")),
            overlap(self._near, words_in(node.near)) if self._near else 0.0,
            -float(not named[0] and self._is_neighbour(node.name)),
            *self._moved(node),
        )
        # The server knows it by its name in its form, wherever it is drawn.
        identified = sent_as > 0 and evidence.in_company
        # If its neighbours and its container came along, it is the layout that changed.
        carried = max(self._by_trail[trail]) > 0 and evidence.near > 0.75 and evidence.down > -FAR
        return evidence._replace(down=0.0, across=0.0) if identified or carried else evidence

    def _names(self, names: Sequence[str]) -> tuple[float, float, float, float]:
        pairs = [(old, new) for old in self.names for new in names if words_of(new)]
        if not pairs:
            any_name = self.wanted.name == BLANK  # it was called after a record, or the user
            return 0.0, 0.0, 0.0, float(any_name or not (self.names or any(map(words_of, names))))
        same, alike, within = zip(*(self._name(old, new) for old, new in pairs), strict=True)
        return max(same), max(alike) - 0.5, max(within), 0.0

    @staticmethod
    def _name(old: str, new: str) -> tuple[float, float, float]:
        ours, theirs = words_of(old), words_of(new)
        blanked = BLANK in old and blanks_pattern(label_key(old)).fullmatch(label_key(new))
        if ours == theirs or blanked:
            return 1.0, 1.0, 1.0
        if renumbered(ours, theirs):
            return 0.0, 0.0, 0.0
        spelled = ratio(old.lower(), new.lower()) / 50 - 1
        shared = overlap(ours, theirs)
        return 0.0, max(shared, spelled), float(shared > 0.25 and (ours < theirs or theirs < ours))

    def _address(self, href: str) -> tuple[float, float, float]:
        pattern = self.wanted.href
        if not (pattern and href):
            return 0.0, 0.0, 0.0
        same_path = self._last_segment in href and self.move.fits(path_of(pattern), href)
        if same_path and self.move.fits(pattern, href):
            return 1.0, 1.0, 0.0
        return 0.0, overlap(self._href, code_words(_after_origin(href))), same_path - 1.0

    def _containers(self, node: Node) -> tuple[float, float]:
        ours, theirs = self._landmarks, _landmarks(node.trail)
        # A footer repeats what the rest of the page offers.
        crossed = ours and theirs and "footer" in ours ^ theirs
        landmark = -1.0 if crossed else overlap(ours, theirs)
        if not (self._section and node.sections):
            return landmark, 0.0
        return landmark, 2 * max(likeness(self._section, words_of(s)) for s in node.sections) - 1

    def _is_neighbour(self, name: str) -> bool:
        """Whether its name was read beside the recorded element, and so is another's."""
        theirs = words_of(name)
        return bool(theirs) and any(theirs <= other for other in self.neighbours)

    def _moved(self, node: Node) -> tuple[float, float]:
        """A page grows downwards, so a move down counts in proportion to the depth."""
        if self.wanted.at is None or node.at is None:
            return -_UNKNOWN_MOVE[0], -_UNKNOWN_MOVE[1]
        (left, top), (x, y) = self.wanted.at, node.at
        down = math.log((max(y, 0) + _HALF_A_SCREEN) / (max(top, 0) + _HALF_A_SCREEN))
        off_the_page = y < -_A_LINE < top
        return -abs(down) - off_the_page, -math.log1p(abs(x - left) / _A_WORD_ACROSS)
