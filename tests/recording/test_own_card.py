from tests.pages import form


def test_a_records_own_card_keeps_its_links_though_it_names_another_record(site):
    rows = (f'<tr><td><a href="/books/{n}">Book {"ABC"[n - 1]}</a><td>{n}' for n in (1, 2, 3))
    site["/"] = f"<h1>Books</h1><table><tr><th>Title<th>Price{''.join(rows)}</table>"
    site["/books/*"] = lambda request: (
        '<h1>Details</h1><div class=row><div><div class=card><p>By <a href="/authors/7">Ann</a></p>'
        f'<div><a href="/edit/{request.path[-1]}">Edit</a></div></div></div></div>'
    )
    site["/authors/*"] = "<h1>Author</h1>"
    site["/edit/*"] = lambda request: form(
        '<label>Price <input name="price"></label>', action=f"/save?of={request.path[-1]}"
    )
    site.record()
    site.train('"Price" = "9"', top='via = ["{book}"]')
    site.run({"book": "Book B"})
    assert [(write.query, write.form) for write in site.writes] == [({"of": "2"}, {"price": "9"})]
