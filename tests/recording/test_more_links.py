from tests.pages import form, redirect


def test_a_back_link_that_the_server_resolves_is_no_shortcut(site):
    site["/"] = "<a href=/back>Back</a> <a href=/people>People</a>"
    site["/back"] = redirect("/people/add")
    site["/people"] = "<a href=/people/add>Add</a>"
    site["/people/add"] = form("<label>Name <input name=name></label>")
    home = site.record().site.screens[0]
    assert [element.name for element in home.elements if element.to] == ["People"]


def test_a_breadcrumb_in_lower_case_does_not_make_a_section_a_record(site):
    site["/"] = "<ul><li><a href=/wiki>Wiki</a></ul><ol><li><a href=/wiki>wiki</a></ol>"
    site["/wiki"] = "<h1>Pages</h1>"
    assert {screen.address for screen in site.record().site.screens} == {"/", "/wiki"}
