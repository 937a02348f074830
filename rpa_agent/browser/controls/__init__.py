"""One driver for each kind of field."""

from __future__ import annotations

from rpa_agent.browser.controls.base import Driver
from rpa_agent.browser.controls.native import Checkbox, Choices, Files, TwoLists
from rpa_agent.browser.controls.scripted import Dropdown
from rpa_agent.browser.controls.typed import Date, Picker, RichText, Text
from rpa_agent.browser.node import Node
from rpa_agent.browser.session import Session
from rpa_agent.model.sitemap import Control
from rpa_agent.model.values import Wanted

__all__ = ["Driver", "driver_for"]

_DRIVERS: dict[Control | None, type[Driver]] = {
    "text": Text,
    "password": Text,
    "autocomplete": Text,
    "date": Date,
    "picker": Picker,
    "richtext": RichText,
    "checkbox": Checkbox,
    "checkboxes": Choices,
    "radio": Choices,
    "select": Choices,
    "multiselect": Choices,
    "twolist": TwoLists,
    "dropdown": Dropdown,
    "file": Files,
}


def driver_for(session: Session, node: Node, wanted: Wanted) -> Driver:
    return _DRIVERS[node.control](session, node, wanted)
