"""Changes to what things are called: on the page, and in its markup, styles and scripts."""

from __future__ import annotations

import re

from bs4 import Tag

from .design import Design
from .phrases import REWORDED, TWIN_WORDS

_POINTERS = ("id", "for", "aria-controls", "aria-labelledby", "aria-describedby")
_WORDED = "label, legend, button, h1, h2, th, a:not(tbody a, .tile a)"
_SCRIPTS_USE = frozenset({"step", "progress", "done", "forward", "back", "field", "remove"})
_SUBMITTER = {
    "send(form)": "send(form, button)",
    "fetch(form.action,": 'fetch(button.getAttribute("formaction") ?? form.action,',
    "new FormData(form)": "new FormData(form, Object.assign(button, { disabled: false }))",
    """form.querySelector('[type="submit"]')""": "event.submitter",
}
_ADDED = """
.tile { display: flex; gap: 24px; padding: 10px 20px; border-top: 1px solid var(--line); }
.tile > * { flex: 1; }
ul { margin: 0; padding: 0; }
.topbar nav [role="menu"], .actions [role="menu"] { right: auto; left: 0; color: var(--ink); }
.topbar nav [role="menu"] a { color: var(--ink); }
"""
_THEME = """
:root { --accent: #0f766e; --accent-soft: #d9f2ee; --paper: #faf7f2; --line: #e7e0d4; }
body { padding-left: 220px; font-family: Georgia, serif; }
.topbar { position: fixed; inset: 0 auto 0 0; z-index: 1; flex-flow: column; align-items: start;
  width: 220px; padding: 20px; background: #123c39; }
.card, dialog, button, .button, input { border-radius: 2px; }
"""


def _new_id(design: Design, old: str) -> str:
    if "ids" in design.kinds:
        return design.code(f"#{old}")
    return design.names.get(old, old) if "swapped" in design.kinds else old


def _new_class(design: Design, old: str) -> str:
    hashed = "classes" in design.kinds and old not in _SCRIPTS_USE
    return f"css-{design.code(f'.{old}')}" if hashed else old


def reword(design: Design, page: Tag) -> None:
    """About half of the phrases, each in the same way wherever it stands."""

    def other(phrase: str) -> str:
        dice = design.dice("wording", phrase)
        return (
            dice.choice(REWORDED[phrase]) if phrase in REWORDED and dice.random() < 0.5 else phrase
        )

    for element in page.select(_WORDED):
        if element.string:
            element.string = other(element.string)
    for title in page.select("title"):
        title.string = " · ".join(map(other, title.text.split(" · ")))


def as_twin(page: Tag) -> None:
    """The page of a real section, as its decoy shows it."""
    for element in page.select("title, main :is(h1, h2, a, button)"):
        if element.string:
            element.string = re.sub(
                "|".join(TWIN_WORDS), lambda m: TWIN_WORDS[m[0]], element.string
            )


def recode(design: Design, page: Tag) -> None:
    for element in page.select("body *"):
        for pointer in filter(element.has_attr, _POINTERS):
            element[pointer] = _new_id(design, str(element[pointer]))
        if element.has_attr("name"):
            element["name"] = design.names.get(name := str(element["name"]), name)
        if classes := element.get_attribute_list("class"):
            words = " ".join(classes).split()
            element["class"] = " ".join(_new_class(design, word) for word in words)


def restyle(design: Design, css: str) -> str:
    css += _ADDED + _THEME * design.theme
    return re.sub(r"\.([a-z][\w-]*)", lambda m: f".{_new_class(design, m[1])}", css)


def rescript(design: Design, script: str) -> str:
    for old, new in _SUBMITTER.items():
        script = script.replace(old, new)
    script = re.sub(r'(?<=ById\(")[\w-]+', lambda m: _new_id(design, m[0]), script)
    script = script.replace('.get("document").name', '.get("document")?.name')
    return re.sub(
        r'(data\.(?:get|getAll|has)\(")(\w+)', lambda m: m[1] + design.names[m[2]], script
    )
