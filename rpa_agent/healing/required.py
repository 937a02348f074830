"""Telling a form that asks for more than it did from a row that it will not take."""

from __future__ import annotations

from rpa_agent.browser.node import Node
from rpa_agent.browser.tab import Tab
from rpa_agent.healing.elements import Recorded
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
    known = [
        *(e for e in recorded.elements(step) if e.control and (e.required or proven)),
        *(one.target for one in row.steps if one.field is not None),
    ]
    labels, sent_as = {label_key(k.name) for k in known}, {k.html_name for k in known} - {""}
    return [
        node.name
        for node in await tab.scan(fields=True)
        if node.form == last.form
        and (node.required or (node.name and fold(f"{node.name} ") in fold(complaint)))
        and not (node.disabled or label_key(node.name) in labels or node.html_name in sent_as)
        and await _is_empty(tab, node)
    ]


async def _is_empty(tab: Tab, node: Node) -> bool:
    if node.control == "password":
        return not (await tab.call("inspect", node.ref))["value"]
    values = await tab.call("valuesBeside", node.name, frame=node.ref.frame)
    return all(value == ("no" if node.control == "checkbox" else "") for value in values)
