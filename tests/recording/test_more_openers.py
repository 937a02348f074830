import pytest

import rpa_agent
from tests.pages import form


def test_a_field_that_two_buttons_reveal_is_one_field(site):
    buttons = "".join(
        f'<button type=button onclick="box.hidden = !box.hidden">{name}</button>'
        for name in ("Modify", "Properties")
    )
    page = form(f"{buttons}<div id=box hidden><label>Name <input name=name></label></div>")
    assert site.do(page, 'Name = "Bo"') == ["succeeded"]
    assert site.saved == [{"name": "Bo"}]


def test_a_list_that_turns_its_add_form_into_an_edit_form_is_two_screens(site):
    rows = "".join(f"<tr><td><a href=/?id={n}>Person {n}</a>" for n in (1, 2))
    name = "<label>Name <input name=name></label>"
    page = f"<h1>People</h1><table>{rows}</table>"
    site["/"] = lambda request: page + form(name, "Save changes" if request.query else "Add")
    names = {e.name for screen in site.record().site.screens for e in screen.elements}
    assert {"Add", "Save changes"} <= names


def test_an_unknown_name_is_named_though_it_could_follow_a_next_button(site):
    site["/"] = form("<label>Name <input name=name></label>", "Next")
    site.record()
    with pytest.raises(rpa_agent.InputError, match=r'no field "Colour".*--rehearse'):
        site.train('Name = "Bo"\nColour = "red"')
