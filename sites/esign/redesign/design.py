"""Which changes a design makes."""

from __future__ import annotations

import hashlib
import random
from dataclasses import dataclass
from functools import cached_property

HARMLESS = (
    "ids",
    "classes",
    "names",
    "wrappers",
    "order",
    "wording",
    "buttons",
    "cards",
    "menu",
    "pages",
    "detour",
    "tabs",
    "swapped",
    "decoys",
)
FATAL = ("removed", "required")
"""With one of these, none of the forms can be filled in and sent as before."""
KINDS = (*HARMLESS, *FATAL)

FORMS = {
    "publish": ("title", "signer_name", "signer_email", "message", "due_date", "reminders"),
    "sign": ("full_name", "consent"),
    "contact": ("email", "company", "kind"),
}
"""The fields that a design may move or remove."""
TWINS = {"/quotes": "/requests", "/leads": "/contacts"}
"""Decoy sections, and the real ones that they copy."""

_FIELD_NAMES = (*(name for names in FORMS.values() for name in names), "document", "name")
_SWAPS = (("signer_name", "signer_email"), ("title", "message"), ("email", "company"))
_MOVES = (
    {"/requests": "/app/requests", "/contacts": "/app/contacts"},
    {"/requests": "/signing/requests", "/contacts": "/directory/contacts"},
    {"/requests": "/envelopes", "/contacts": "/people"},
    {"/requests/new": "/requests/create", "/contacts": "/address-book"},
    {"/requests/new": "/send", "/requests": "/v2/requests", "/contacts": "/v2/contacts"},
)


@dataclass(frozen=True)
class Design:
    seed: int
    kinds: frozenset[str]
    theme: bool = False
    """It also has other colours, and a sidebar."""

    @classmethod
    def drawn(cls, seed: int) -> Design:
        """One to four harmless kinds of change. One design in five also has a fatal one."""
        draw = random.Random(seed)
        kinds = draw.sample(HARMLESS, draw.randint(1, 4))
        if draw.random() < 0.2:
            kinds.append(draw.choices(FATAL, [3, 1])[0])
        return cls(seed, frozenset(kinds))

    @classmethod
    def skin(cls) -> Design:
        kinds = {"ids", "classes", "wrappers", "order", "wording", "cards", "menu", "pages", "tabs"}
        return cls(0, frozenset(kinds), theme=True)

    @property
    def possible(self) -> bool:
        return self.kinds.isdisjoint(FATAL)

    def dice(self, *about: object) -> random.Random:
        """The same throws on every page, and on every load of it."""
        return random.Random(repr((self.seed, about)))

    def code(self, word: str) -> str:
        return f"x{hashlib.sha256(f'{self.seed} {word}'.encode()).hexdigest()[:6]}"

    def removed(self, form: str) -> str | None:
        """What the form has lost: a field's name, its "button" or its whole "page"."""
        if "removed" not in self.kinds:
            return None
        part = self.dice("removed").choice(["field", "field", "button", "button", "page"])
        return self.dice("removed", form).choice(FORMS[form]) if part == "field" else part

    @property
    def has_twins(self) -> bool:
        return "decoys" in self.kinds or self.removed("sign") == "page"

    @cached_property
    def names(self) -> dict[str, str]:
        """What the fields are sent as."""
        names = {name: self.code(name) if "names" in self.kinds else name for name in _FIELD_NAMES}
        for one, other in _SWAPS if "swapped" in self.kinds else ():
            names[one], names[other] = names[other], names[one]
        return names

    @cached_property
    def moves(self) -> dict[str, str]:
        """Old addresses and new ones, the longest first."""
        return self.dice("pages").choice(_MOVES) if "pages" in self.kinds else {}

    @property
    def redirects(self) -> bool:
        """Whether an old address leads to the new one."""
        return self.dice("redirects").random() < 0.5


def carried(address: str, moves: dict[str, str]) -> str:
    for old, new in moves.items():
        if address == old or address.startswith((f"{old}/", f"{old}?")):
            return new + address.removeprefix(old)
    return address
