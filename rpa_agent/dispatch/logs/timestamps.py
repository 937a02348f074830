"""Times as people and programs spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from rpa_agent.dispatch.logs.layout import Layout
from rpa_agent.model.errors import InputError

NUMBER = re.compile(r"\d+([.,]\d+)?")
ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?", re.ASCII)
COMPACT = re.compile(r"\d{8}|\d{14}")
YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
# fromisoformat would read the minutes of "13.05" as a fraction of a second.
DOTTED_TIME = re.compile(r"(?<=\d[ T])\d\d?\.\d\d(\.\d\d)?(?!\d)")
# dateutil reads "GMT+2" the POSIX way, as two hours behind.
ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[+-]\d)", re.IGNORECASE)
SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)
LONGEST = 64


def read_times(
    cells: Iterable[tuple[int, str]], layout: Layout, source: str
) -> dict[str, datetime]:
    """The time in UTC that each spelling means. The whole file settles which number is the day."""
    lines: dict[str, int] = {}
    for line, text in cells:
        lines.setdefault(text, line)

    def fault(text: str, problem: str) -> InputError:
        return InputError(f'{source}, line {lines[text]}: "{text[:LONGEST]}" {problem}')

    zone = _zone(layout.timezone)
    day_first = layout.day_first
    if day_first is None:
        dates = {text: found for text in lines if (found := YEAR_LAST.match(text))}
        pairs = {text: (int(found[1]), int(found[3])) for text, found in dates.items()}
        day_first = next((a > 12 for a, b in pairs.values() if max(a, b) > 12), None)
        unclear = next((text for text, (a, b) in pairs.items() if a != b), None)
        if day_first is None and unclear:
            raise fault(unclear, "can be read in two ways. Pass --day-first or --month-first.")

    times = {}
    first_by_offset: dict[bool, str] = {}
    for text in lines:
        try:
            time = _parse(text, day_first=bool(day_first))
            first_by_offset.setdefault(time.tzinfo is not None, text)
            times[text] = (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
        except (ValueError, ArithmeticError):
            order = f" with the {'day' if day_first else 'month'} first"
            raise fault(
                text,
                f"is not a clear date and time{order if YEAR_LAST.match(text) else ''}. "
                "Write it like 2024-01-31 14:05:00+01:00.",
            ) from None
    if len(first_by_offset) == 2 and not layout.timezone:
        raise fault(
            first_by_offset[False],
            f"has no time zone, but line {lines[first_by_offset[True]]} has one. "
            "Name its zone with --timezone.",
        )
    return times


def _zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise InputError(f'"{name}" is not a time zone. Use a name like Europe/Paris.') from None


def _parse(text: str, *, day_first: bool) -> datetime:
    if len(text) > LONGEST:
        raise ValueError(text)
    if ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    if NUMBER.fullmatch(text) and not COMPACT.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    if found := YEAR_LAST.match(text):
        first, separator, second, year = found.groups()
        day, month = (first, second) if day_first else (second, first)
        iso = f"{parser.parserinfo().convertyear(int(year)):04}-{month:0>2}-{day:0>2}"
        # In 24-01-15 the year could as well be first.
        if int(month) > 12 or (separator == "-" and len(year) == 2):
            raise ValueError(text)
        text = iso + text[found.end() :]
    text = DOTTED_TIME.sub(lambda time: time[0].replace(".", ":"), text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(ZONE_BEFORE_OFFSET.sub("", text))


def _from_number(number: float) -> datetime:
    """The ranges cannot overlap, so a number's size tells its unit."""
    if 20_000 < number < 80_000:
        return SPREADSHEET_DAY_ZERO + timedelta(milliseconds=round(number * 86_400_000))
    for ticks in (1, 1000):
        if 5e8 < number / ticks < 5e9:
            return datetime.fromtimestamp(number / ticks, UTC)
    raise ValueError(number)


def _from_words(text: str) -> datetime:
    # dateutil guesses what is missing or unclear, which shows as two different answers.
    one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_offset)
    day_first = not text[:4].isdigit()
    other = parser.parse(text, default=datetime(2004, 3, 3), tzinfos=_offset, dayfirst=day_first)
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    """Refuses abbreviations such as IST, which name several zones."""
    if name and seconds is None:
        raise ValueError(name)
    return seconds
