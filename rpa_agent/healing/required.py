"""Telling a form that asks for more than it did from a row that it will not take."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rpa_agent.browser.node import Node
from rpa_agent.browser.tab import Tab
from rpa_agent.healing.elements import Recorded
from rpa_agent.model.sitemap import Cues
from rpa_agent.model.text import fold, label_key
from rpa_agent.running.performer import Performer


async def newly_required(
    row: Performer, recorded: Recorded, complaint: str, *, proven: bool
) -> list[str]:
    """The empty fields that the form insists on, and did not when it was recorded.

    Once a row has succeeded (`proven`), a field that the map has may be required by this row alone.
    """
    step, tab, last = row.steps[row.at], row.session.tab, row.form.last
    if last is None or (proven and recorded.screen(step) is None):
        return []
    mapped = [element for element in recorded.elements(step) if element.control]
    ours = [one.target for one in row.steps if one.field is not None]
    expected = [*ours, *(element for element in mapped if element.required or proven)]

    def insists(node: Node) -> bool:
        if node.required:
            return not _is_among(node, expected)
        named = re.search(rf"(?<!\w){re.escape(fold(node.name))}(?!\w)", fold(complaint))
        return bool(mapped and node.name and named) and not _is_among(node, [*ours, *mapped])

    return [
        node.name
        for node in await tab.scan(fields=True)
        if node.form == last.form
        and not node.disabled
        and insists(node)
        and await is_empty(tab, node)
    ]


def _is_among(node: Node, fields: Sequence[Cues]) -> bool:
    return any(
        label_key(field.name) == label_key(node.name) or field.html_name == node.html_name != ""
        for field in fields
    )


async def is_empty(tab: Tab, node: Node) -> bool:
    if node.control == "password":
        return not (await tab.call("inspect", node.ref))["value"]
    values = await tab.call("valuesBeside", node.name, frame=node.ref.frame)
    return all(value == ("no" if node.control == "checkbox" else "") for value in values)
