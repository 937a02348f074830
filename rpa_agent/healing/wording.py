"""Whether a control's new wording can still mean what the old one did."""

from __future__ import annotations

import re

from rpa_agent.model import words
from rpa_agent.model.text import fold

_OTHER_DEEDS = re.compile(
    r"\b(drafts?|preview|test|cancel|close|another|copy|all|later|schedule|templates?|export"
    r"|import|print|as new|continue editing|undo|revert|clear|transfer|forward|delegate|pay)\b"
)
_NEGATIONS = re.compile(
    r"\b(no|not|never|without|don't|off|out|hide|hidden|skip|stop|mute|exclude|suppress|block"
    r"|blocked|(un|in|de|dis|non-?)(active|activated?|abled?|subscribed?|listed|published|read"
    r"|verified|public|visible|available|allow|agree))\b"
)
_SAVES = frozenset(
    {"save", "submit", "update", "apply", "store", "confirm", "finish", "done", "ok"}
)
_STEM = 4
_EMPTY = frozenset(
    {
        "a",
        "an",
        "the",
        "this",
        "to",
        "of",
        "for",
        "your",
        "my",
        "all",
        "and",
        "index",
        "html",
        "php",
    }
    | {"add", "new", "create", "edit", "change", "view", "show", "list", "select", "record", "icon"}
)


def _found(pattern: re.Pattern[str], text: str) -> set[str]:
    return {match[0] for match in pattern.finditer(fold(text))}


def words_of(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W\d_]+", fold(spaced))


def nouns(*texts: str) -> list[str]:
    """What names or addresses are about, in order and in the singular."""
    found = (word for text in texts for word in words_of(text) if word not in _EMPTY)
    stems = (re.sub(r"(?<=\w{3})(ies|es|s|e|y)$", "", word) for word in found)
    return [stem for stem in stems if len(stem) > 1]


def negated(old: str, new: str) -> bool:
    """As "Do not send reminders" is to "Send reminders"."""
    return bool(_found(_NEGATIONS, old)) != bool(_found(_NEGATIONS, new))


def does_more(old: str, new: str, *, writes: bool) -> bool:
    """Whether the new name tells of a deed that the old one did not."""
    deeds = [words.DESTRUCTIVE, words.ACTS_AT_ONCE, words.SIGN_OUT, *[_OTHER_DEEDS] * writes]
    backs_out = words.BACKS_OUT.match(new) and not words.BACKS_OUT.match(old)
    return bool(backs_out) or any(_found(kind, new) - _found(kind, old) for kind in deeds)


def says_the_same(old: str, new: str) -> bool:
    """One name is the other with words added, as "Approve" and "Approve order"."""
    ours, theirs = set(words_of(old)), set(words_of(new))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours) and not negated(old, new)


def keeps_its_deed(old: str, new: str, subject: str) -> bool:
    """For a button whose name may tell a record's state, or the server what to do.

    Its verb stays, unless that only said "save". Each new word says "save", or names the subject.
    """
    ours, theirs = (
        [word for word in words_of(name) if word not in {"a", "the", "this", "now"}]
        for name in (old, new)
    )
    known = {word[:_STEM] for word in [*ours, *words_of(subject)]}
    stays = bool(ours) and (ours[0] in _SAVES or ours[0][:_STEM] in {w[:_STEM] for w in theirs})
    return stays and bool(theirs) and all(w in _SAVES or w[:_STEM] in known for w in theirs)
