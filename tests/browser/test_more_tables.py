from tests.pages import SAVED


def test_a_button_across_a_table_is_no_records(site):
    page = """<form method=post action=/save><table>
        <tbody><tr><td><label for=n>Name</label><td><input id=n name=name></tbody>
        <tbody><tr><td colspan=2><button>Add</button></tbody></table></form>"""
    site["POST /save"] = SAVED
    assert site.do(page, 'Name = "Bo"', goal='press = "Add"\ntext = "was saved"') == ["succeeded"]
