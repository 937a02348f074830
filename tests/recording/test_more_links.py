from tests.pages import form, redirect


def test_a_back_link_that_the_server_resolves_is_no_shortcut(site):
    site["/"] = "<a href=/back>Back</a> <a href=/people>People</a>"
    site["/back"] = redirect("/people/add")
    site["/people"] = "<a href=/people/add>Add</a>"
    site["/people/add"] = form("<label>Name <input name=name></label>")
    home = site.record().site.screens[0]
    assert [element.name for element in home.elements if element.to] == ["People"]
