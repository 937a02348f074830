"""What a recorder's selectors say about an element, and which of them will last."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rpa_agent.model.text import squeeze

_ARIA = re.compile(r'aria/(.*?)(?:\[role="(\w+)"\])?', re.DOTALL)
_TEXT = re.compile(r"(?:text/|linkText=|partialLinkText=)(.+)", re.DOTALL)
_XPATH_TEXT = re.compile(
    r"""xpath.*(?:contains\((?:\.|text\(\)),\s*|(?:text\(\)|normalize-space\(\.?\)|@value)=)"""
    r"""(['"])(.+?)\1\)?\](?:\)\[\d+\])?""",
    re.DOTALL,
)
_WRITTEN = re.compile(r"""(?:^(?:id|name)=|#|\[@?(?:id|name)=['"]?)([\w@.\[\]-]*\w)\]?['"]?\]?$""")
_GENERATED = re.compile(
    r"""(?:\bid=['"]?|#)(?:[\w-]*(?:\d{2,}|\d[a-z]+\d|[-_]\d)|\\?[:«]|\\3\d)|\.(?:css|sc|jss)-?\w*\d""",
    re.IGNORECASE,
)
_BY_PLACE = re.compile(r":nth-|\[\d+\]|^xpath[=/]/*\w+(/\w+)*$")
_DECORATION = re.compile(r'aria/\[role="(generic|img|image|none|paragraph|strong)"\]')


@dataclass(frozen=True)
class Target:
    selectors: tuple[str, ...] = ()
    """Best first. A chain through containers or shadow roots is a JSON list."""
    name: str = ""
    role: str = ""
    written: str = ""
    """Its id or name in the HTML."""
    depth: int = 0
    """How many frames it is inside."""

    @property
    def words(self) -> str:
        """All that the recording says about it, with `camelCase` taken apart."""
        return spaced(" ".join([self.name, *map(_own_part, self.selectors)]))

    def same(self, other: Target) -> bool:
        return self.depth == other.depth and bool(set(self.selectors) & set(other.selectors))


def spaced(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


def _own_part(selector: str) -> str:
    """Without its containers: a field in `#password-form` need not be a password."""
    last: str = json.loads(selector)[-1] if selector.startswith('["') else selector
    if _ARIA.fullmatch(last) or _TEXT.fullmatch(last):
        return last
    parts = re.findall(r"(?:\[[^\]]*\]|\\.|[^\s>/\[\\])+", last)
    return parts[-1] if parts else last


def _rank(chain: Sequence[str]) -> int:
    last, whole = chain[-1], " ".join(chain)
    if (aria := _ARIA.fullmatch(last)) and aria[1]:
        return 0
    if _TEXT.fullmatch(last):
        return 1
    if _XPATH_TEXT.fullmatch(last):
        return 2
    if _GENERATED.search(whole):
        return 6
    return 5 if aria or _BY_PLACE.search(whole) else 4 if last.startswith("xpath") else 3


def target_of(chains: Iterable[Sequence[str]], depth: int = 0, *, field: bool = False) -> Target:
    """A field's text is its value, so for a field it is neither a name nor a selector."""
    kept = []
    for given in chains:
        chain = list(given)
        while len(chain) > 1 and _DECORATION.fullmatch(chain[-1]):
            chain.pop()
        # One part that starts like a chain would be read as one.
        usable = chain and all(part.strip() and not part.startswith('["') for part in chain)
        if usable and not (field and _rank(chain) in (1, 2)):
            kept.append(chain)
    kept.sort(key=_rank)
    lasts = [chain[-1] for chain in kept]
    arias = [match for last in lasts if (match := _ARIA.fullmatch(last))]
    names = [
        *(match[1] for match in arias),
        *(match[1] for last in lasts if (match := _TEXT.fullmatch(last))),
        *(match[2] for last in lasts if (match := _XPATH_TEXT.fullmatch(last))),
    ]
    roles = [match[2] for match in arias] + ["link" for last in lasts if "inkText=" in last]
    written = (_WRITTEN.search(last) for last in lasts if not _GENERATED.search(last))
    selectors = (c[0] if len(c) == 1 else json.dumps(c, ensure_ascii=False) for c in kept)
    return Target(
        selectors=tuple(dict.fromkeys(selectors)),
        name=next(filter(None, map(squeeze, names)), ""),
        role=next(filter(None, roles), ""),
        written=next((match[1] for match in written if match), ""),
        depth=depth,
    )
