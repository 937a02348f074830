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


def test_a_record_named_in_a_querys_key_has_a_screen_of_its_own(site):
    site["/"] = "<a href=/people?id=7>People</a>"
    rows = "".join(f"<tr><td><a href='?id=7&edit[{n}]=1'>{n}</a><td>x" for n in ("ann", "bo"))
    page = f"<h1>People</h1><table><tr><th>Name<th>Group{rows}</table>"
    name = "<label>Name <input name=name></label>"
    site["/people"] = lambda r: page + form(name, "Save" if len(r.query) > 1 else "Add")
    buttons = [{e.name for e in s.elements if e.submits} for s in site.record().site.screens]
    assert {"Add"} in buttons
    assert {"Save"} in buttons


def test_a_pages_own_menu_is_opened_where_it_has_other_items(site):
    def page(item):
        return (
            "<nav><a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a></nav>"
            "<button onclick='menu.hidden = !menu.hidden'>Actions</button>"
            f"<ul id=menu hidden><li><a href=/a>{item}</a></ul>"
        )

    site["/"] = site["/a"] = site["/b"] = page("Print")
    site["/c"] = page("Countersign")
    assert "Countersign" in site.record().path.read_text()


def test_a_section_that_was_open_on_other_screens_is_opened_where_it_is_shut(site):
    def page(state):
        return (
            "<nav><a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a></nav>"
            f"<details {state}><summary>Tools</summary><ul><li><a href=/a>Backups</a></ul></details>"
        )

    site["/"] = site["/a"] = site["/b"] = page("open")
    site["/c"] = page("")
    [shut] = [screen for screen in site.record().site.screens if screen.address == "/c"]
    assert "Backups" in [element.name for element in shut.elements]
