"""An imported step's selectors as Playwright's locators."""

from __future__ import annotations

import json
import re

from rpa_agent.exporting.code import call, css_string, text
from rpa_agent.model.sitemap import BLANK

_SELECTOR = re.compile(
    r"((?:aria|text|pierce|xpath)/|(?:id|name|css|xpath|linkText|partialLinkText)=)?(.*)", re.DOTALL
)
_ARIA = re.compile(r'(.*?)(?:\[role="(\w+)"\])?', re.DOTALL)


def locators(scope: str, selector: str, *, field: bool, name: str = "") -> list[str]:
    """The ways to find it, best first. `name` is the expression that BLANK stands for."""
    *outer, last = json.loads(selector) if selector.startswith('["') else [selector]
    for part in outer:
        scope = f"{_ways(scope, part, field=True, name='')[0]}.filter(visible=True)"
    return _ways(scope, last, field=field, name=name)


def _ways(scope: str, selector: str, *, field: bool, name: str) -> list[str]:
    found = _SELECTOR.fullmatch(selector)
    assert found is not None
    prefix, rest = found[1] or "css=", found[2]
    if prefix == "aria/" and (aria := _ARIA.fullmatch(rest)):
        # A row's value is matched as it is, and not as a pattern.
        label = (
            f"{name}, exact=True" if name and aria[1] == BLANK else call("called", text(aria[1]))
        )
        if aria[2]:
            return [call(f"{scope}.get_by_role", text(aria[2]), name=aria[1] and label)]
        if field:
            return [f"{scope}.get_by_label({label})", f"{scope}.get_by_placeholder({label})"]
        by_role = [f'{scope}.get_by_role("{role}", name={label})' for role in ("button", "link")]
        return [
            f"{by_role[0]}.or_({by_role[1]})",
            f"{scope}.get_by_label({label})",
            f"{scope}.get_by_text({label})",
        ]
    if prefix == "text/":
        return [call(f"{scope}.get_by_text", text(rest))]
    if prefix in ("linkText=", "partialLinkText="):
        label = call("called", text(rest)) if prefix == "linkText=" else text(rest)
        return [call(f"{scope}.get_by_role", '"link"', name=label)]
    if prefix in ("id=", "name="):
        return [call(f"{scope}.locator", text(f"[{prefix}{css_string(rest)}]"))]
    return [call(f"{scope}.locator", text(f"xpath={rest}" if "xpath" in prefix else f"css={rest}"))]
