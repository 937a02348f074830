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
