import json
import re

from tests.pages import Reply, form


def test_a_slug_of_a_rows_cell_stays_out_of_the_map(site):
    rows = "".join(
        f"<tr><td><a href=/edit/{n}>{title}</a><td><a href=/{slug}/>Live</a>"
        for n, (title, slug) in enumerate([("Owl diets", "owl-diets"), ("Yak hair", "yak-hair")], 1)
    )
    site["/"] = f"<table>{rows}</table>"
    site["/edit/*"] = "<h1>Edit</h1>"
    stored = site.record().path.read_text()
    assert "owl" not in stored.lower()
    assert "yak" not in stored.lower()


def test_a_record_named_in_a_querys_key_stays_out_of_the_map(site):
    rows = "".join(f"<tr><td><a href='/user?edit[{n}]=1'>{n}</a><td>x" for n in ("owl", "yak"))
    site["/"] = f"<table><tr><th>User<th>Group{rows}</table>"
    site["/user"] = "<h1>Edit</h1>"
    stored = site.record().path.read_text()
    assert "owl" not in stored
    assert "yak" not in stored


def test_a_title_or_a_link_that_spells_a_records_id_stays_out_of_the_map(site):
    site["/"] = "<title>Wiki</title><nav><a href=/page?id=owl_diets>owl_diets</a></nav>"
    site["/page"] = "<title>owl_diets</title><h1>Owl diets</h1>"
    assert "owl" not in site.record().path.read_text().lower()


def test_a_records_value_that_links_to_a_search_stays_out_of_the_map(site):
    site["/"] = "<table><tr><td><a href=/ticket/1>One</a><tr><td><a href=/ticket/2>Two</a></table>"
    site["/ticket/*"] = "<h1>Ticket</h1><p>Owner: <a href=/query?owner=owl>owl</a>"
    site["/query"] = "<h1>Query</h1><a href='/query?owner=owl&order=date'>Date</a>"
    assert "owl" not in site.record().path.read_text()


def shop(site):
    """Shops, which hold shelves. Only the list of shelves shows that "owl" is one."""
    shops = "".join(f"<tr><td><a href=/shop/{n}>Shop {n}</a><td>x" for n in (1, 2))
    site["/"] = f"<table><tr><th>Shop<th>Town{shops}</table>"
    site["/shop/*"] = (
        "<h1>Shop</h1><a href=/shop/1/shelves>Shelves</a> <a href=/shop/1/stock/owl>Add stock</a>"
        " <a href=/shop/1/export/owl.zip>Download</a> <a href=/shop/1/settings/hours>Hours</a>"
    )
    shelves = "".join(f"<tr><td><a href=/shop/1/shelf/{n}>{n}</a><td>x" for n in ("owl", "yak"))
    site["/shop/1/shelves"] = f"<h1>Shelves</h1><table><tr><th>Shelf<th>Size{shelves}</table>"
    site["/shop/1/shelf/*"] = "<h1>Shelf</h1>"
    site["/shop/1/settings/hours"] = "<h1>Hours</h1>"


def test_a_records_name_stays_out_of_the_other_addresses_that_spell_it(site):
    shop(site)
    site["/shop/1/stock/*"] = "<h1>Stock</h1>" + form(
        "<input name=count>", action="/shop/1/fill/owl"
    )
    stored = site.record().path.read_text()
    assert "owl" not in stored
    for address in ("stock/{}", "export/{}.zip", "fill/{}", "settings/hours"):
        assert f'"/shop/{{}}/{address}"' in stored


def test_an_inner_record_stays_out_of_headings_and_labels_and_the_bot_still_works(site):
    shop(site)
    site["/shop/1/stock/*"] = "<h1>Stock</h1><h2>yak</h2>" + form(
        '<label>Count <input name=count></label><label>Move "yak" to <input name=to></label>'
    )
    assert "yak" not in site.record().path.read_text()
    site.train('"Count" = "3"', top='via = ["Shop 1", "Add stock"]')
    assert [outcome.status for outcome in site.run()] == ["succeeded"]
    assert site.saved == [{"count": "3", "to": ""}]


def test_a_record_called_like_a_link_or_a_field_leaves_them_their_names(site):
    shop(site)
    rows = "".join(
        f"<tr><td><a href=/shop/1/shelf/{n}>{t}</a>" for n, t in enumerate(["Hours", "Count"], 5)
    )
    site["/shop/1/shelves"] = f"<h1>Shelves</h1><table>{rows}</table>"
    site["/shop/1/settings/hours"] = "<h1>Times</h1>" + form(
        "<label>Count <input name=a></label><label>Count of staff <input name=b></label>"
    )
    site.record()
    site.train('"Count" = "3"\n"Count of staff" = "4"', top='via = ["Shop 1", "Hours"]')
    assert [outcome.status for outcome in site.run()] == ["succeeded"]


def test_a_link_that_copies_a_record_keeps_none_of_its_values(site):
    site["/"] = "<table><tr><td><a href=/ticket/1>One</a><tr><td><a href=/ticket/2>Two</a></table>"
    site["/ticket/*"] = "<h1>Ticket</h1><a href='/new?mode=copy&animal=owl'>Make a copy</a>" + form(
        "<label>Animal <select name=animal><option>owl</select></label>"
    )
    site["/new"] = "<h1>New ticket</h1>"
    stored = site.record().path.read_text()
    assert "owl" not in stored
    assert "mode=copy" in stored


def test_the_user_stays_out_of_headings_and_links(site, monkeypatch):
    monkeypatch.setenv("RPA_SECRET_APP_PASSWORD", "a-long-password")
    people = "".join(
        f"<tr><td><a href=/user/{n}>{login}</a><td>{name}"
        for n, (login, name) in enumerate([("olive", "Olive Owl"), ("yuri", "Yuri Yak")], 1)
    )
    home = (
        "<h2>Welcome back, Ollie</h2><a href=/a>Inbox</a><h2>Tasks for olive</h2><a href=/a>Open</a>"
        f"<h2>Olive Owl</h2><a href=/a>Profile of Olive Owl</a><h2>People</h2><table>{people}</table>"
    )
    challenge = Reply(status=401, headers={"WWW-Authenticate": "Basic"})
    site["/"] = lambda request: home if request.headers["Authorization"] else challenge
    site["/a"] = site["/user/*"] = "<h1>Page</h1>"
    screens = json.dumps(json.loads(site.record(user="olive").path.read_text())["screens"])
    assert not re.search("olive|ollie|owl", screens, re.IGNORECASE)
    assert "Profile of {}" in screens


def test_a_name_that_a_row_quotes_stays_out_of_other_screens(site):
    rows = "".join(f'<tr><td><a href=/device/{len(n)}>Device "{n}"</a>' for n in ("Owl", "Zebra"))
    site["/"] = f"<a href=/status>Status</a><table>{rows}</table>"
    site["/device/*"] = "<h1>Device</h1>"
    site["/status"] = "<h1>Status of Owl</h1><h2>Zebra is offline</h2><a href=/>Back</a>"
    assert not re.search("owl|zebra", site.record().path.read_text(), re.IGNORECASE)
