"""A page's HTML as it was sent: its lines of text, and how it is built."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, cast

from lxml import etree

from rpa_agent.browser.guard import Document
from rpa_agent.model.address import query_of
from rpa_agent.model.text import squeeze

Trait = tuple[int, str, str]
"""An element's shape, the name of one of its attributes or `_TEXT` or `_CODE`, and the value."""

_TEXT, _CODE = " text", " code"
_INLINE = re.compile(
    "a|abbr|b|bdi|cite|code|em|font|i|label|mark|q|s|small|span|strong|su[bp]|time|u"
)
_NO_TEXT = {"head", "noscript", "template", "select", "textarea", "datalist", "iframe"}
_TOKEN = re.compile(r"[\w+/=-]{20,}")
_DIGITS = re.compile(r"\d+")
_CONTENT = {_TEXT, "href", "action", "value", "title", "alt", "aria-label", "content", "datetime"}
_ALARMS = re.compile(r"error|valid|require|must|already|not\b|n't|fail|incorrect|too |wrong", re.I)


class Line(NamedTuple):
    text: str
    shapes: tuple[int, ...]
    """Of the elements that hold its parts."""


@lru_cache(maxsize=4096)
def _kind(tag: str, classes: str | None, *names: str) -> tuple[int, list[str], bool, bool]:
    """An element's part of a shape, its traits' names, and whether it ends a line or has no text."""
    loads = {"src", {"link": "href", "object": "data"}.get(tag)}
    return (
        hash((tag, _DIGITS.sub("0", classes or ""), names)),
        [_CODE if name in loads or name.startswith("on") else name for name in names],
        not _INLINE.fullmatch(tag),
        tag in _NO_TEXT or "hidden" in names,
    )


class Source:
    """An element's shape stands for the tags, classes and attribute names from the root to it."""

    def __init__(self, document: Document) -> None:
        """Raises ValueError for a page that cannot be read with certainty."""
        kind = Message()
        kind["content-type"] = document.headers["content-type"]
        try:
            self.html = document.body.decode(kind.get_content_charset("utf-8"))
            root = etree.HTML(self.html.encode(), etree.HTMLParser(encoding="utf-8"))
        except (LookupError, etree.LxmlError) as error:
            raise ValueError(error) from None
        if root is None:
            raise ValueError("the page is empty")
        self.url, self.lines = document.url, list[Line]()
        self.values: list[str] = []
        self.traits: set[Trait] = set()
        self._parts: list[tuple[str, int]] = []
        for name, value in [("", document.url.partition("?")[0]), *query_of(document.url)]:
            self.traits.add((0, f"?{name}", value))
        for name in ("refresh", "content-disposition", "link"):
            self.traits.add((0, name, document.headers.get(name, "")))
        self._read(root, 0, True)

    def _read(self, element: etree._Element, outer: int, shown: bool) -> None:
        tag, text, note = element.tag, element.text, self.traits.add
        names, values = cast("tuple[list[str], list[str]]", (element.keys(), element.values()))
        kind, roles, breaks, wordless = _kind(tag, element.get("class"), *names)
        shape = hash((outer, kind))
        note((shape, "", ""))
        self.traits.update(zip(repeat(shape), roles, values))
        if tag in ("script", "style"):
            note((shape, _CODE, text or ""))
        if tag in ("script", "style", "svg"):
            return
        if tag == "textarea" or (tag == "input" and element.get("type") != "hidden"):
            self.values.append(element.get("value") or text or "")
        shown = shown and not wordless
        if breaks and shown and self._parts:
            self._end_line()
        for child in (None, *element):
            if child is not None:
                if isinstance(child.tag, str):
                    self._read(child, shape, shown)
                text = child.tail
            if text and not text.isspace():
                note((shape, _TEXT, text))
            if text and shown and (self._parts or not text.isspace()):
                self._parts.append((text, shape))
        if breaks and shown and self._parts:
            self._end_line()

    def _end_line(self) -> None:
        shapes = tuple(shape for text, shape in self._parts if not text.isspace())
        self.lines.append(Line(squeeze("".join(text for text, _ in self._parts)), shapes))
        self._parts.clear()


@dataclass
class Mould:
    """What several pages have had in common, and where they have differed."""

    pages: int = 0
    _always: set[Trait] = field(default_factory=set)
    _seen: set[Trait] = field(default_factory=set)
    _varied: set[tuple[int, str]] = field(default_factory=set)
    _patterns: set[Trait] = field(default_factory=set)

    def learn(self, source: Source, typed: Sequence[str]) -> None:
        traits, known = source.traits, {trait[:2] for trait in self._seen}
        both = known & {trait[:2] for trait in traits}
        self._varied |= both & {trait[:2] for trait in traits ^ self._seen}
        self._always = self._always & traits if self.pages else set(traits)
        self._patterns |= {_pattern(trait, typed) for trait in traits - self._seen}
        self._seen |= traits
        self.pages += 1

    def fits(self, source: Source, typed: Sequence[str]) -> bool:
        """Whether nothing is new or missing, other than contents and ids where those have varied."""
        return all(trait[:2] in self._varied for trait in self._always - source.traits) and all(
            self._allows(trait, typed) for trait in source.traits - self._seen
        )

    def _allows(self, trait: Trait, typed: Sequence[str]) -> bool:
        _, name, value = trait
        return trait[:2] in self._varied and (
            (name in _CONTENT and not _ALARMS.search(value))
            or _pattern(trait, typed) in self._patterns
        )


def _pattern(trait: Trait, typed: Sequence[str]) -> Trait:
    """In what runs or loads, only a token may change."""
    shape, name, value = trait
    if name == _CODE:
        return (
            shape,
            name,
            _TOKEN.sub(lambda word: "0" if _DIGITS.search(word[0]) else word[0], value),
        )
    for text in sorted(filter(None, typed), key=len, reverse=True):
        value = value.replace(text, "0")
    return shape, name, _DIGITS.sub("0", _TOKEN.sub("0", value))
