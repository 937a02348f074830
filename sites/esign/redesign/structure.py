"""Changes to where things are on a page, and to what is there."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator
from html import escape

from bs4 import BeautifulSoup, Tag

from .design import FORMS, TWINS, Design
from .phrases import DECOY_BUTTONS, DECOY_FIELDS, NEW_REQUIRED

DETOUR = "/before"
DECOY = "/decoy"
"""Whatever is sent here, or under a name that starts with this word, was sent by mistake."""

_FORM_SELECTORS = {
    "publish": "#wizard",
    "sign": "#sign form[action$=sign]",
    "contact": "main > form:has(#kind, #decoy_kind)",
}
_MENU = """<div class="menu">
<button type="button" aria-haspopup="menu" aria-expanded="false" aria-controls="{0}-menu">{0}</button>
<div id="{0}-menu" role="menu" hidden></div></div>"""
_TABS = """<div><div class="tabs" role="tablist">
<button type="button" role="tab" aria-controls="basic" aria-selected="true">Basics</button>
<button type="button" role="tab" aria-controls="extra" aria-selected="false">Further details</button>
</div><div id="basic" role="tabpanel"></div><div id="extra" role="tabpanel" hidden></div></div>"""


def made(html: str) -> Tag:
    return one(BeautifulSoup(html, "html.parser"), "*")


def one(root: Tag, selector: str) -> Tag:
    return root.select(selector)[0]


def _forms(page: Tag) -> Iterator[tuple[str, Tag]]:
    for name, selector in _FORM_SELECTORS.items():
        for form in page.select(selector):
            yield name, form


def _field(form: Tag, name: str) -> Tag:
    return one(form, f".field:has(> #{name})")


def _decoy_field(design: Design, form: Tag, name: str, label: str | None = None) -> Tag:
    field, new = copy.copy(_field(form, name)), f"decoy_{name}{'_too' * bool(label)}"
    caption, control = one(field, "label"), one(field, f"#{name}")
    caption.string = label or design.dice("decoy", name).choice(DECOY_FIELDS[name])
    caption["for"] = control["id"] = control["name"] = new
    for attribute in ("required", "value", "checked", "aria-describedby"):
        del control[attribute]
    for part in field.select("small, option[selected]"):
        part.attrs.clear()
    if control.name == "select":
        control.insert(0, made("<option></option>"))
    return field


def _decoy_button(design: Design, name: str) -> Tag:
    dice = design.dice("decoy button", name)
    workings = dice.choice(
        [
            f'type="submit" formaction="{DECOY}"',
            'type="submit" name="decoy_intent" value="other"',
            f"""type="button" onclick="fetch('{DECOY}', {{method: 'POST'}})" """,
        ]
    )
    return made(f'<button class="primary" {workings}>{dice.choice(DECOY_BUTTONS[name])}</button>')


def twins(design: Design, page: Tag) -> None:
    """Links to the sections that copy the real ones."""
    for link in page.select("header nav a, .actions a"):
        for twin, real in TWINS.items():
            if link["href"] in (real, f"{real}/new"):
                name = twin[1:].capitalize() if link["href"] == real else "New quote"
                other = copy.copy(link)
                other["href"], other.string = str(link["href"]).replace(real, twin), name
                link.insert_before(other)


def decoys(design: Design, page: Tag) -> None:
    for name, form in _forms(page):
        dice = design.dice("decoys", name)
        for field in dice.sample(FORMS[name], 2):
            _field(form, field).insert_before(_decoy_field(design, form, field))
        button = one(form, "[type=submit]")
        other = made(
            f'<form class="card padded" method="post" action="{DECOY}"><h2>Feedback</h2></form>'
        )
        first = FORMS[name][0]
        other.append(_decoy_field(design, form, first, one(_field(form, first), "label").text))
        other.append(made(f'<button type="submit">{escape(button.text)}</button>'))
        (form.insert_before if dice.random() < 0.5 else form.insert_after)(other)
        button.insert_before(_decoy_button(design, name))


def removed(design: Design, page: Tag) -> None:
    """A look-alike takes its place."""
    if design.removed("sign") == "page":
        for link in page.select(", ".join(f'a[href^="{real}"]' for real in TWINS.values())):
            link.unwrap()
        return
    for name, form in _forms(page):
        if (lost := design.removed(name)) == "button":
            form.select("[type=submit]")[-1].replace_with(_decoy_button(design, name))
        elif lost is not None:
            stand_in = _decoy_field(design, form, lost)
            if form.select(f"#decoy_{lost}"):
                stand_in.clear()
            _field(form, lost).replace_with(stand_in)


def required(design: Design, page: Tag) -> None:
    for name, form in _forms(page):
        label = new_required(design, name)
        after = _field(form, design.dice("required at", name).choice(FORMS[name]))
        after.insert_after(
            made(
                f'<div class="field"><label for="extra_code">{label}</label>'
                '<input id="extra_code" name="extra_code" required></div>'
            )
        )


def new_required(design: Design, form: str) -> str:
    return design.dice("required", form).choice(NEW_REQUIRED)


def tabs(design: Design, page: Tag) -> None:
    """A field goes to another tab, into a closed section, or to another step of the wizard."""
    for name, form in _forms(page):
        dice = design.dice("tabs", name)
        present = [field for field in FORMS[name] if form.select(f"#{field}")]
        field = _field(form, dice.choice([f for f in present if not f.startswith("signer")]))
        way = dice.choice(["tab", "section", "step"][: 2 + (name == "publish")])
        if way == "section":
            field.wrap(made("<details><summary>More options</summary></details>"))
        elif way == "step":
            steps = [step for step in form.select(".step") if field not in step.descendants]
            one(dice.choice(steps), ".buttons").insert_before(field)
        else:
            assert field.parent is not None
            others = field.parent.select(":scope > .field")
            field.insert_before(box := made(_TABS))
            one(box, "#basic").extend(others)
            one(box, "#extra").append(field)


def order(design: Design, page: Tag) -> None:
    groups = {
        "header nav": "a",
        ".actions": "*",
        ".buttons": "*",
        "form:not(:has(#password)), .step, .signer": ".field",
    }
    for boxes, members in groups.items():
        for box in page.select(boxes):
            shuffled = box.select(f":scope > {members}")
            places = [member.wrap(made("<slot></slot>")) for member in shuffled]
            design.dice("order", boxes, len(shuffled)).shuffle(shuffled)
            for place, member in zip(places, shuffled, strict=True):
                place.insert_before(member)
            for place in places:
                place.decompose()
    for row in page.select("tr"):
        cells = row.select(":scope > *")
        row.extend(design.dice("columns").sample(cells, len(cells)))


def swapped(design: Design, page: Tag) -> None:
    """Neighbours change places here. `Design.names` swaps their names and ids as well."""
    for first, second in (
        ("signer_name", "signer_email"),
        ("email", "company"),
        ("full_name", "consent"),
    ):
        if page.select(f"#{first}") and page.select(f"#{second}"):
            _field(page, first).insert_before(_field(page, second))


def wrappers(design: Design, page: Tag) -> None:
    for selector in (".field", "header nav > a", "table", "td > a", ".buttons > *", ".actions > *"):
        for depth in range(design.dice("wrappers", selector).randint(0, 2)):
            for element in page.select(selector if depth == 0 else f".wrap{len(selector)}"):
                element.wrap(made(f'<div class="wrap{len(selector)}"></div>'))


def cards(design: Design, page: Tag) -> None:
    """Tables become lists of cards."""
    for table in page.select("table"):
        one(table, "thead").decompose()
        table.name, one(table, "tbody").name = "div", "ul"
        for row in table.select("tr"):
            row.name, row["class"] = "li", "tile"
        for cell in table.select("td"):
            cell.name = "div"


def menu(design: Design, page: Tag) -> None:
    """The main links, and a page's own, go into menus."""
    for selector, names in (("header nav", ("Menu", "Browse")), (".actions", ("Actions", "More"))):
        for box in page.select(selector):
            if items := box.select(":scope > a, :scope > button"):
                box.append(
                    holder := made(_MENU.format(design.dice("menu", selector).choice(names)))
                )
                one(holder, "[role=menu]").extend(items)
                for item in items:
                    item["role"] = "menuitem"


def detour(design: Design, page: Tag) -> None:
    for link in page.select(
        'a[href="/requests/new"], header a[href="/requests"], header a[href="/contacts"]'
    ):
        link["href"] = f"{DETOUR}{link['href']}"


def detour_page(page: Tag, onward: str) -> None:
    main = one(page, "main")
    main.clear()
    one(page, "title").string = "Service notice"
    main.append(made("<h1>Service notice</h1>"))
    main.append(made("<p>The site will be down for an hour on Sunday.</p>"))
    main.append(made(f'<a class="button" href="{escape(onward)}">Continue</a>'))


def buttons(design: Design, page: Tag) -> None:
    """Links become buttons with a script."""
    for selector in ("header nav a", ".actions a", ".buttons a", "tbody a:not(.danger)"):
        if selector != "tbody a:not(.danger)" or design.dice("buttons").random() < 0.3:
            for link in page.select(selector):
                link.name, link["type"] = "button", "button"
                link["onclick"] = f"location.assign({json.dumps(link.attrs.pop('href'))})"
