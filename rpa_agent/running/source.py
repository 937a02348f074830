"""A page's HTML as it was sent: its lines of text, and how it is built."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.message import Message
from typing import NamedTuple, cast

from lxml import etree

from rpa_agent.browser.guard import Document
from rpa_agent.model.address import query_of
from rpa_agent.model.text import squeeze

Trait = tuple[int, str]
"""An element's shape, and the name of one of its attributes or `_TEXT` or `_CODE`."""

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
        self.traits: defaultdict[Trait, set[str]] = defaultdict(set)
        self._parts: list[tuple[str, int]] = []
        for name, value in [("", document.url.partition("?")[0]), *query_of(document.url)]:
            self.traits[0, f"?{name}"].add(value)
        for name in ("refresh", "content-disposition", "link"):
            self.traits[0, name].add(document.headers.get(name, ""))
        self._read(root, 0, shown=True)

    def _read(self, element: etree._Element, outer: int, *, shown: bool) -> None:
        tag, attributes = str(element.tag), cast("dict[str, str]", dict(element.items()))
        shape = hash((outer, tag, _DIGITS.sub("0", element.get("class", "")), *attributes))
        self.traits[shape, ""].add("")
        for name, value in attributes.items():
            loads = name == "src" or (name, tag) in (("href", "link"), ("data", "object"))
            self.traits[shape, _CODE if loads or name.startswith("on") else name].add(value)
        if tag in ("script", "style"):
            self.traits[shape, _CODE].add(element.text or "")
        if tag in ("script", "style", "svg"):
            return
        if tag == "textarea" or (tag == "input" and element.get("type") != "hidden"):
            self.values.append(element.get("value") or element.text or "")
        shown = shown and tag not in _NO_TEXT and "hidden" not in attributes
        if breaks := shown and not _INLINE.fullmatch(tag):
            self._end_line()
        self._say(element.text, shape, shown)
        for child in element:
            if isinstance(child.tag, str):
                self._read(child, shape, shown=shown)
            self._say(child.tail, shape, shown)
        if breaks:
            self._end_line()

    def _say(self, text: str | None, shape: int, shown: bool) -> None:
        if text and not text.isspace():
            self.traits[shape, _TEXT].add(text)
        if text and shown:
            self._parts.append((text, shape))

    def _end_line(self) -> None:
        if shapes := tuple(shape for text, shape in self._parts if not text.isspace()):
            self.lines.append(Line(squeeze("".join(text for text, _ in self._parts)), shapes))
        self._parts.clear()


@dataclass
class Mould:
    """What several pages have had in common, and where they have differed."""

    pages: int = 0
    _always: set[Trait] = field(default_factory=set)
    _seen: dict[Trait, set[str]] = field(default_factory=dict)
    _varied: set[Trait] = field(default_factory=set)
    _patterns: defaultdict[Trait, set[str]] = field(default_factory=lambda: defaultdict(set))

    def learn(self, source: Source, typed: Sequence[str]) -> None:
        self._always = set(source.traits) & self._always if self.pages else set(source.traits)
        self.pages += 1
        for trait, values in source.traits.items():
            if self._seen.setdefault(trait, set(values)) != values:
                self._varied.add(trait)
            self._seen[trait] |= values
            self._patterns[trait].update(_pattern(trait, value, typed) for value in values)

    def fits(self, source: Source, typed: Sequence[str]) -> bool:
        """Whether nothing is new or missing, other than contents and ids where those have varied."""
        return self._always <= source.traits.keys() and all(
            self._allows(trait, value, typed)
            for trait, values in source.traits.items()
            for value in values.difference(self._seen.get(trait, ()))
        )

    def _allows(self, trait: Trait, value: str, typed: Sequence[str]) -> bool:
        return trait in self._varied and (
            (trait[1] in _CONTENT and not _ALARMS.search(value))
            or _pattern(trait, value, typed) in self._patterns[trait]
        )


def _pattern(trait: Trait, value: str, typed: Sequence[str]) -> str:
    """In what runs or loads, only a token may change."""
    if trait[1] == _CODE:
        return _TOKEN.sub(lambda word: "0" if _DIGITS.search(word[0]) else word[0], value)
    for text in sorted(filter(None, typed), key=len, reverse=True):
        value = value.replace(text, "0")
    return _DIGITS.sub("0", _TOKEN.sub("0", value))
