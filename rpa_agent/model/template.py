"""Text with `{column}` and `{secret:NAME}` in it. `{{` and `}}` are plain braces."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

_PART = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_SECRET = "secret:"


@lru_cache(maxsize=4096)
def _names(template: str) -> tuple[str, ...]:
    return tuple(match[1].strip() for match in _PART.finditer(template) if match[1] is not None)


def check(template: str) -> str:
    for match in _PART.finditer(template):
        if match[0] in "{}" or (match[1] is not None and not match[1].strip()):
            raise ValueError("write {column} for a column, and {{ or }} for a brace")
    for name in secrets(template):
        if not re.fullmatch(r"[A-Za-z0-9_]+", name):
            raise ValueError("a secret's name has only letters, digits and _")
    return template


def columns(template: str) -> list[str]:
    return [name for name in _names(template) if not name.startswith(_SECRET)]


def secrets(template: str) -> list[str]:
    return [n.removeprefix(_SECRET).strip() for n in _names(template) if n.startswith(_SECRET)]


def literal(template: str) -> str:
    """What is left without the columns and secrets."""
    return _PART.sub(lambda match: "" if match[1] else match[0][0], template)


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def render(template: str, row: Mapping[str, str], secret: Callable[[str], str]) -> str:
    """Fill the template in one pass, so that braces in a cell stay text."""

    def part(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        name = match[1].strip()
        return secret(name.removeprefix(_SECRET).strip()) if name.startswith(_SECRET) else row[name]

    return _PART.sub(part, template)
