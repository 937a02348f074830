"""How far two wordings say the same thing. Nothing here knows a particular site."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from rpa_agent.model import words
from rpa_agent.model.text import fold

Words = frozenset[str]

_WORD = re.compile(r"[^\W_]+")
_CODE_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_FILLERS = frozenset({"a", "an", "the", "this", "your", "my", "now", "please", "icon", "changes"})
_PHRASES = {
    "email": r"e-?mail(?: address)?",
    "phone": r"(?:tele)?phone(?: number)?",
    "username": r"user ?name",
    "forename": r"(?:first|given) name",
    "surname": r"(?:last|family) name",
    "postcode": r"(?:zip|postal|post) code",
    "login": r"(?:log|sign) ?(?:in|on)",
    "logout": r"(?:log|sign) ?(?:out|off)",
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(f'(?P<{k}>{v})' for k, v in _PHRASES.items())})\b")
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "save submit apply update store",
        "add new create",
        "edit change modify",
        "delete remove",
        "next continue proceed",
        "back previous",
        "search find",
        "view show open",
        "setting preference",
        "company organisation organization",
    )
    for word in group.split()
}
_NEGATIONS = frozenset({"no", "not", "don", "never", "without"})


def _stem(word: str) -> str:
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s":
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    return _SYNONYMS.get(word, word)


@lru_cache(maxsize=8192)
def words_of(text: str) -> Words:
    """The words that carry a name's meaning, each in one spelling."""
    plain = text.lower() if text.isascii() else fold(text)
    found = _WORD.findall(_PHRASE.sub(lambda phrase: phrase.lastgroup or "", plain))
    return frozenset(map(_stem, [word for word in found if word not in _FILLERS] or found))


def words_in(texts: Iterable[str]) -> Words:
    return frozenset().union(*map(words_of, texts))


def code_words(text: str) -> Words:
    """The words of an id or an address. Numbers are left out: they count places and records."""
    return frozenset(word.lower() for word in _CODE_WORD.findall(text))


def overlap(ours: Words, theirs: Words) -> float:
    """Dice's coefficient: 1 for the same words, 0 for none in common."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours and theirs else 0.0


def renumbered(ours: Words, theirs: Words) -> bool:
    """ "Line 1" is not "Line 2", however alike they read."""
    numbers = [set(filter(str.isdigit, one)) for one in (ours, theirs)]
    return all(numbers) and numbers[0].isdisjoint(numbers[1])


def likeness(ours: Words, theirs: Words) -> float:
    return 0.0 if renumbered(ours, theirs) else overlap(ours, theirs)


def opposed(ours: str, theirs: str) -> bool:
    """Whether the new wording destroys, backs out or denies where the old did not, or the reverse."""
    return negates(ours, theirs) or any(
        bool(sense.search(ours)) != bool(sense.search(theirs))
        for sense in (words.DESTRUCTIVE, words.BACKS_OUT, words.SIGN_OUT)
    )


def negates(ours: str, theirs: str) -> bool:
    changed = words_of(ours) ^ words_of(theirs)
    return bool(changed & _NEGATIONS) or any(
        prefix + word in changed for word in changed for prefix in ("un", "de", "dis", "in")
    )
