"""Cells as the values that controls take, and whether a control holds what was asked."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from dateutil import parser

from rpa_agent.model.outcome import Refused
from rpa_agent.model.task import DateOrder
from rpa_agent.model.text import closest, fold, quoted, squeeze

_YES = {"yes", "y", "true", "1", "on", "x", "checked"}
_NO = {"no", "n", "false", "0", "off", "unchecked"}
_DATE_FORMAT = re.compile(r"(dd|mm|yyyy)([-./])(dd|mm)\2(dd|yyyy)", re.IGNORECASE)
_PARTS = re.compile(r"\s+[-–—|·]\s+|\s*[<>()\[\]]\s*")


@dataclass(frozen=True)
class Wanted:
    texts: tuple[str, ...]
    """Empty to clear the field."""
    replace: bool = False
    """For a field with several values: take out the others."""
    dates: DateOrder | None = None
    folder: Path = Path()
    """Where the names of files start from."""


def as_flag(text: str) -> bool:
    if fold(text) not in _YES | _NO:
        raise Refused(f'"{text}" is neither yes nor no.')
    return fold(text) in _YES


@lru_cache(maxsize=16384)
def readings(text: str) -> dict[DateOrder, datetime.datetime]:
    """What the text means as a whole date, under each order of day and month that it fits."""
    year_first = bool(re.match(r"\d{4}", text))
    if not re.search(r"(?<![\d:])\d{4}(?!\d)|^\d{8}$", text):
        return {}
    found: dict[DateOrder, datetime.datetime] = {}
    order: DateOrder
    for order in ("day-first", "month-first"):
        day_first = order == "day-first" and not year_first
        try:
            # A part that the text lacks comes from the default, so two defaults expose it.
            one, other = (
                parser.parse(text, default=default, dayfirst=day_first, ignoretz=True)
                for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2))
            )
        except (ValueError, OverflowError):
            return {}
        if one == other:
            found[order] = one
    return found


def as_date(text: str, order: DateOrder | None) -> datetime.datetime:
    found = readings(text)
    if not found:
        raise Refused(f'"{text}" is not a date with a four-digit year. Write it as 2027-03-31.')
    if order is None and len(set(found.values())) > 1:
        raise Refused(
            f'"{text}" can be day-first or month-first. Write it as YYYY-MM-DD, or put '
            'dates = "day-first" or "month-first" in the task.'
        )
    return found[order or "day-first"]


def date_format(hint: str) -> str | None:
    """The strftime format that a placeholder such as "dd/mm/yyyy" asks for."""
    match = _DATE_FORMAT.search(hint)
    if match is None:
        return None
    return match[0].lower().replace("dd", "%d").replace("mm", "%m").replace("yyyy", "%Y")


def _numbers(text: str) -> set[Decimal]:
    """The text as a number, under each convention of grouping that it fits."""
    bare = re.sub(r"[\s$€£¥%']", "", text)
    return {
        Decimal(bare.replace(group, "").replace(point, "."))
        for group, point in (",.", ".,")
        if re.fullmatch(
            rf"[-+]?(0|[1-9]\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d+)?", bare
        )
    }


def as_number(text: str) -> str:
    """The text as a number control takes it."""
    if re.fullmatch(r"-?\d*\.?\d+", text):
        return text
    if len(found := _numbers(text)) != 1:
        doubt = "can be read in two ways" if found else "is not a number"
        raise Refused(f'"{text}" {doubt}. Write it as 1234.5.')
    return str(found.pop())


def existing_file(text: str, folder: Path) -> Path:
    if not (path := folder / Path(text).expanduser()).is_file():
        raise Refused(f"there is no file {path}.")
    return path


def same_content(asked: str, shown: str) -> bool:
    """Whether a text control holds what was asked: a change of format is no change of content."""
    asked, shown = (text.replace("\r\n", "\n").strip() for text in (asked, shown))
    if asked == shown:
        return True
    if (wanted := _numbers(asked)) and (got := _numbers(shown)) and not _regrouped(asked, shown):
        # "1.234" for 1234 may as well be a mask that has put in a decimal point.
        return len(wanted) == 1 and wanted <= got and (len(got) == 1 or "," in shown)
    if len(dates := set(readings(asked).values())) == 1 and readings(shown):
        return dates <= set(readings(shown).values())
    return _regrouped(asked, shown)


def _regrouped(asked: str, shown: str) -> bool:
    """A mask groups a code with spaces, dashes and brackets. Signs and points are content."""
    one, other = (re.sub(r"(?<=[\w)])[-/]|[\s()]", "", text) for text in (asked, shown))
    return one == other and any(char.isdigit() for char in one)


def choose(wanted: str, options: Sequence[Sequence[str]]) -> int:
    """The one option that `wanted` names. An option is its whole text, then its parts."""

    def parts(option: Sequence[str]) -> list[str]:
        return [*option, *_PARTS.split(option[0])]

    for same, texts in (
        (squeeze, lambda option: option[:1]),
        (fold, lambda option: option[:1]),
        (squeeze, parts),
        (fold, parts),
    ):
        key = same(wanted)
        found = [n for n, option in enumerate(options) if key in map(same, texts(option))]
        if len(found) == 1:
            return found[0]
        if found:
            raise Several(
                f'"{wanted}" fits several options: {quoted(options[n][0] for n in found[:5])}.'
            )
    near = closest(wanted, (option[0] for option in options), cutoff=0)
    raise NoMatch(
        f'there is no option "{wanted}".' + (f" Closest: {quoted(near)}." if near else "")
    )


class NoMatch(Refused):
    """No option is the wanted one."""


class Several(Refused):
    """More than one option could be the wanted one."""
