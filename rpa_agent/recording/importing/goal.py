"""What a recording's last checks say about success, without what is true of one record only."""

from __future__ import annotations

import re

from rpa_agent.model import template
from rpa_agent.model.address import local, path_of
from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.task import Extract
from rpa_agent.model.text import slug, squeeze
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.importing.script import Event
from rpa_agent.recording.importing.values import Values

_COLUMN = r"(?<!\{)\{\w+\}"


def goal_text(shown: str, values: Values) -> str | None:
    """The longest stretch of the text that has no id, count, date or secret in it."""
    stretches: list[str] = []
    for line in map(squeeze, re.split(r"[\n*]", shown)):
        if not values.tells_secret(line):
            tokens = re.findall(rf"{_COLUMN}|\S+?(?={_COLUMN}|\s|$)|\s", values.templated(line))
            lasting = (
                t if re.fullmatch(_COLUMN, t) or not re.search(r"\d", t) else "\n" for t in tokens
            )
            stretches += map(squeeze, "".join(lasting).split("\n"))
    best = max(stretches, key=lambda text: len(template.literal(text)), default="")
    return best if re.search(r"\w", best) else None


def goal_url(reached: str, before: str, values: Values) -> str | None:
    """The address up to the first part that is another record's each time."""
    path = path_of(local(reached))
    if path == path_of(local(before)):
        return None
    typed = {slug(text) for text in values.row.values() if text} - {""}
    kept = []
    for segment, pattern in zip(
        path.split("/"), Addresses({}).path(reached).split("/"), strict=False
    ):
        as_column = values.templated(segment)
        if re.fullmatch(_COLUMN, as_column):
            kept.append(as_column)
        elif (
            pattern == BLANK
            or re.search(r"\d", segment)
            or values.tells_secret(segment)
            or any(f"-{text}-" in f"-{slug(segment)}-" for text in typed)
        ):
            kept.append("")
            break
        else:
            kept.append(as_column)
    return "/".join(kept) if any(kept) else None


def extract_of(store: Event, values: Values) -> Extract | None:
    """A pattern for a text that looks like the recorded one. It needs some fixed words."""
    if not store.target.selectors:
        return Extract(url="")
    text = values.templated(store.target.name)
    if values.tells_secret(store.target.name) or not re.search(
        r"[^\W\d]{2}", template.literal(text)
    ):
        return None
    parts = re.split(rf"({_COLUMN}|\d+)", text)
    return Extract(
        pattern="".join(
            (r"\d+" if part.isdigit() else ".+") if n % 2 else re.escape(template.literal(part))
            for n, part in enumerate(parts)
        )
    )
