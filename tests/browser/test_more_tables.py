from tests.pages import SAVED, form


def test_a_button_across_a_table_is_no_records(site):
    page = """<form method=post action=/save><table>
        <tbody><tr><td><label for=n>Name</label><td><input id=n name=name></tbody>
        <tbody><tr><td colspan=2><button>Add</button></tbody></table></form>"""
    site["POST /save"] = SAVED
    assert site.do(page, 'Name = "Bo"', goal='press = "Add"\ntext = "was saved"') == ["succeeded"]


def test_a_list_in_a_dialog_is_not_searched_from_the_page_behind_it(site):
    page = """<form action=/found><input type=search name=q></form>
        <button onclick="box.show()">People</button><dialog id=box><ul>
        <li><a href=/people/1>Ann</a><li><a href=/people/2>Bo</a></ul></dialog>"""
    site["/found"] = "<p>Nothing"
    site["/people/*"] = form("<label>Name <input name=name></label>")
    assert site.do(page, 'Name = "x"', {"n": "Bo"}, top='via = ["People", "{n}"]') == ["succeeded"]
