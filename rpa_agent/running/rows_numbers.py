"""A spreadsheet's number as its format shows it, with "." for decimals and "," for thousands."""

from __future__ import annotations

import functools
import math
import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[Ee][+-]0+|general|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class _Section:
    """One of a format's parts between semicolons."""

    tokens: tuple[str, ...]
    condition: tuple[str, Decimal] | None


def format_number(value: float, code: str | None) -> str:
    if not math.isfinite(value):
        return str(value)
    # Spreadsheets show 15 digits, which is what hides the noise in 0.1 + 0.2.
    exact = value == int(value) and abs(value) <= 2**53
    number = Decimal(int(value)) if exact else Decimal(f"{value:.15g}")
    if not code:
        return f"{number:f}"
    sections = _sections(code)
    section = _section_for(number, sections)
    tokens = section.tokens
    # Fractions, and formats that hide the number or put a dash for it, give the number itself.
    if ("/" in tokens and "?" in tokens) or not {"0", "#", "general"}.intersection(tokens):
        return f"{number:f}"
    shown = _show(abs(number), tokens).strip()
    has_own_sign = section is not sections[0] and any(
        mark in _literal(token) for token in tokens for mark in "-(\u2212"
    )
    is_negative = number < 0 and re.search("[1-9]", shown)
    return f"-{shown}" if is_negative and not has_own_sign else shown or f"{number:f}"


@functools.lru_cache(maxsize=256)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append("general" if token.lower() == "general" else token)
    sections = []
    for tokens in parts[:3]:
        test = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        sections.append(_Section(tuple(tokens), (test[1], Decimal(test[2])) if test else None))
    return sections


def _section_for(number: Decimal, sections: list[_Section]) -> _Section:
    if sections[0].condition is None:
        place = 0 if number > 0 else 1 if number < 0 else 2
        return sections[place if place < len(sections) else 0]
    for section in sections:
        if not section.condition or _COMPARE[section.condition[0]](number, section.condition[1]):
            return section
    return _Section((), None)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def _show(number: Decimal, tokens: tuple[str, ...]) -> str:
    if "general" in tokens:
        return "".join(f"{number:f}" if t == "general" else _literal(t) for t in tokens)
    point = tokens.index(".") if "." in tokens else len(tokens)
    slots = [place for place, token in enumerate(tokens) if token in _DIGITS]
    whole_slots = [place for place in slots if place < point]
    decimal_slots = slots[len(whole_slots) :]
    shown = ["" if token == "," else _literal(token) for token in tokens]

    # Each comma after the last digit divides by a thousand.
    after = "".join(tokens[slots[-1] + 1 :])
    number = number.scaleb(2 * tokens.count("%") - 3 * (len(after) - len(after.lstrip(","))))
    step = Decimal(1).scaleb(-len(decimal_slots))
    for place, token in enumerate(tokens):
        if token[:2].upper() in ("E+", "E-"):
            rounded = Context(len(decimal_slots) + 1, ROUND_HALF_UP).plus(number)
            power = rounded.adjusted() if number else 0
            number, shown[place] = number.scaleb(-power), f"E{power:+0{len(token) - 1}}"
    whole, _, decimals = f"{number.quantize(step, context=_ROUNDING):f}".partition(".")

    whole = whole.lstrip("0").zfill(sum(tokens[place] == "0" for place in whole_slots))
    if whole_slots and "," in tokens[whole_slots[0] : whole_slots[-1]]:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    for place in reversed(whole_slots[1:]):
        shown[place], whole = whole[-1:], whole[:-1]
    if whole_slots:
        shown[whole_slots[0]] = whole
    else:
        shown[point] = f"{whole}."

    decimals = decimals.rstrip("0")
    for index, place in enumerate(decimal_slots):
        shown[place] = decimals[index : index + 1] or ("0" if tokens[place] == "0" else "")
    if whole_slots and decimal_slots and not any(shown[place] for place in decimal_slots):
        shown[point] = ""
    return "".join(shown)
