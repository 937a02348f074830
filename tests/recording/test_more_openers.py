from tests.pages import form


def test_a_field_that_two_buttons_reveal_is_one_field(site):
    buttons = "".join(
        f'<button type=button onclick="box.hidden = !box.hidden">{name}</button>'
        for name in ("Modify", "Properties")
    )
    page = form(f"{buttons}<div id=box hidden><label>Name <input name=name></label></div>")
    assert site.do(page, 'Name = "Bo"') == ["succeeded"]
    assert site.saved == [{"name": "Bo"}]
