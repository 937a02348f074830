"""Python source for texts, templates and calls. Whatever a text holds, it stays a string."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rpa_agent.model import template

_MARK = "\0"


def text(value: str) -> str:
    """A string literal. `repr` spells out line breaks and invisible characters."""
    written = repr(value)
    return f'"{written[1:-1]}"' if '"' not in value else written


def listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def call(function: str, *arguments: str, **options: str) -> str:
    """Empty options are left out."""
    given = [f"{name}={value}" for name, value in options.items() if value not in ("", '""')]
    return f"{function}({', '.join([*arguments, *given])})"


def filled(value: str, *, cell: str = "{}") -> str:
    """An expression for a template. Each column and secret is put through the format `cell`."""
    sources = [f"row[{text(name)}]" for name in template.columns(value)]
    marks = {name: f"{_MARK}{n}{_MARK}" for n, name in enumerate(template.columns(value))}

    def secret(name: str) -> str:
        sources.append(call("secret", text(name)))
        return f"{_MARK}{len(sources) - 1}{_MARK}"

    pieces = template.render(value.replace(_MARK, ""), marks, secret).split(_MARK)
    terms = [cell.format(sources[int(p)]) if n % 2 else p and text(p) for n, p in enumerate(pieces)]
    return " + ".join(filter(None, terms)) or '""'


def value(given: str) -> str:
    """A field's value, which is blank if all of its columns are."""
    cells = [f"row[{text(name)}]" for name in dict.fromkeys(template.columns(given))]
    whole = filled(given)
    return whole if not cells or [whole] == cells else f'({whole} if {" or ".join(cells)} else "")'


def css_string(value: str) -> str:
    return "'" + re.sub(r"['\\\n\r\f]", lambda found: f"\\{ord(found[0]):x} ", value) + "'"
