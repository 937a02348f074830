"""How text from pages, tasks and rows is compared."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable

_QUOTES = str.maketrans("“”„«»‘’", '"""""\'\'')


def squeeze(text: str) -> str:
    """The text as a page shows it: one space for any run of white space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The text without case, spacing or styles of quotation mark."""
    if text.isascii():
        return " ".join(text.lower().split())
    return squeeze(text).translate(_QUOTES).casefold()


def label_key(label: str) -> str:
    """Labels are equal whatever their case, their spacing and a trailing `:`, `*` or `…`."""
    return re.sub(r"^\*|([:*…]|\.\.\.)+$", "", fold(label).replace(" ", ""))


def closest(label: str, known: Iterable[str], *, limit: int = 3, cutoff: int = 60) -> list[str]:
    from rapidfuzz import fuzz, process

    def plain(text: str) -> str:
        return re.sub(r"[^\w ]", "", fold(text))

    names = sorted({name for name in known if len(plain(name)) > 1})
    found = process.extract(
        label, names, scorer=fuzz.WRatio, processor=plain, limit=limit, score_cutoff=cutoff
    )
    return [name for name, _, _ in found]


def digest(*parts: object, length: int = 10) -> str:
    """A short, stable id for plain values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


def slug(text: str, joint: str = "-") -> str:
    return joint.join(re.findall(r"[^\W_]+", text.casefold()))


def quoted(texts: Iterable[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
