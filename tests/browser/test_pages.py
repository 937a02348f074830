"""Pages that are hard to get around in."""

import itertools
import uuid

import pytest

from tests.pages import SAVED, Reply, form

NAME = "<label>Name <input name=name></label>"


def test_a_field_in_a_shadow_root(site):
    page = f"""<x-card></x-card><script>customElements.define("x-card", class extends HTMLElement {{
        connectedCallback() {{ this.attachShadow({{mode: "open"}}).innerHTML = `{form(NAME)}` }} }})
        </script>"""
    assert site.do(page, 'Name = "Dana"') == ["succeeded"]
    assert site.saved == [{"name": "Dana"}]


@pytest.mark.parametrize("cross_origin", [False, True])
def test_a_form_in_nested_frames(site, cross_origin):
    site["/outer"] = f"<iframe title=Inner src='{site.other_origin * cross_origin}/form'></iframe>"
    site["/form"] = form(NAME)
    page = "<iframe title=Outer src=/outer width=600 height=400></iframe>"
    assert site.do(page, 'Name = "Dana"') == ["succeeded"]
    assert site.saved == [{"name": "Dana"}]


def test_no_secret_is_typed_into_another_origin(site, monkeypatch):
    monkeypatch.setenv("RPA_SECRET_PIN", "s3cret-pin")
    site["/form"] = form("<label>PIN <input type=password name=pin></label>")
    page = f"<iframe src='{site.other_origin}/form'></iframe>"
    assert site.do(page, 'PIN = "{secret:PIN}"') == ["failed"]
    assert site.saved == []


def test_generated_ids_and_classes_do_not_matter(site):
    def page(request):
        x = uuid.uuid4().hex[:8]
        return form(
            f"<div class=css-{x}><label for=f{x}>Name</label><input id=f{x} name=name></div>"
        )

    assert site.do(page, 'Name = "{n}"', {"n": "a"}, {"n": "b"}) == ["succeeded"] * 2


@pytest.mark.parametrize("trigger", ["<a href=/more>More</a>", "<span>More</span>"])
def test_a_menu_that_opens_on_hover(site, trigger):
    site["/more"], site["/new"] = "<h1>More</h1>", form(NAME)
    page = f"""<style>li ul {{display: none}} li:hover ul {{display: block}}</style>
        <ul style="margin:50px"><li>{trigger}<ul><li><a href=/new>New person</a></ul></ul>"""
    assert site.do(page, 'Name = "Dana"') == ["succeeded"]


def test_fields_on_a_hidden_tab_and_in_a_collapsed_section(site):
    page = form(f"""<div role=tablist>
        <a role=tab href=# onclick="one.hidden = 0; two.hidden = 1">Main</a>
        <a role=tab href=# onclick="one.hidden = 1; two.hidden = 0">Extra</a></div>
        <div id=one>{NAME}</div><div id=two hidden><label>Floor <input name=floor></label>
        <details><summary>Rarely</summary><label>Desk <input name=desk></label></details></div>""")
    site.do(page, 'Desk = "3"\nFloor = "2"\nName = "Dana"')
    assert site.saved == [{"name": "Dana", "floor": "2", "desk": "3"}]


def test_a_cookie_banner_is_declined_and_an_unknown_question_is_not_answered(site):
    site.do(form(NAME), 'Name = "{n}"', {"n": "a"})
    cover = """<div style="position:fixed;inset:0;background:white">%s
        <button onclick="new Image().src = '/yes'; this.parentNode.remove()">Accept all</button>
        <button onclick="this.parentNode.remove()">Reject all</button></div>"""
    site["/"] = form(NAME) + cover % "We use cookies."
    [outcome] = site.run({"n": "b"})
    assert (outcome.status, "Reject all" in outcome.message) == ("succeeded", True)
    site["/"] = form(NAME) + cover % "Merge these customers?"
    assert site.run({"n": "c"})[0].status == "failed"
    assert [form["name"] for form in site.saved] == ["a", "b"]
    assert "/yes" not in [request.path for request in site.requests]


def test_a_link_that_opens_a_tab_is_followed(site):
    site["/new"] = form(NAME)
    statuses = site.do("<a href=/new target=_blank>New</a>", 'Name = "{n}"', {"n": "a"}, {"n": "b"})
    assert statuses == ["succeeded"] * 2


def test_a_recorded_confirm_is_accepted_and_another_stops_the_row(site):
    page = form(NAME) + "<script>onsubmit = () => confirm(%r)</script>"
    assert site.do(page % "Save 1 person?", 'Name = "{n}"', {"n": "a"}) == ["succeeded"]
    site["/"] = page % "Overwrite everyone?"
    [outcome] = site.run({"n": "b"})
    assert (outcome.status, "Overwrite everyone?" in outcome.message) == ("failed", True)
    assert site.saved == [{"name": "a"}]


def test_a_prompt_gets_the_tasks_answer(site):
    page = form(NAME + "<input type=hidden name=why id=why>")
    page += "<script>onsubmit = () => Boolean(why.value = prompt('Reason?'))</script>"
    site.do(page, 'Name = "a"\n"Reason?" = "{why}"', {"why": "New hire"})
    assert site.saved == [{"name": "a", "why": "New hire"}]


def test_downloads_values_and_tables_are_extracted(site):
    def table(request):
        n = int(request.query.get("page", 1))
        rows = "".join(f"<tr><td>{n}{k}</td><td>=x</td></tr>" for k in "ab")
        return f"""<h1>Stock</h1><dl><dt>Total:</dt><dd>007</dd></dl><a href=/r.pdf>Report</a>
            <button onclick="location = '/file'">Export all</button>
            <table><tr><th>Code</th><th>Note</th></tr>{rows}</table>
            {f"<a href='?page={n + 1}'>Next</a>" * (n < 3)}"""

    site["/stock"] = table
    site["/r.pdf"] = Reply(b"%PDF-1.4", headers={"Content-Type": "application/pdf"})
    site["/file"] = Reply(
        b"x", headers={"Content-Disposition": 'attachment; filename="../../a.txt"'}
    )
    goal = """text = "Stock"\n[extract]\ntotal = "Total"\nrows = { table = "Code" }
        report = { download = "Report" }\nall = { download = "Export all" }"""
    site.do("<a href=/stock>Stock</a>", "", top='via = ["Stock"]', goal=goal)
    found = site.outcomes[0].extracted
    files = {name: site.folder / found[name] for name in ("rows", "report", "all")}
    assert found["total"] == "007"
    assert files["report"].read_bytes() == b"%PDF-1.4"
    assert files["all"].parent.name == "all"
    lines = files["rows"].read_text("utf-8-sig").split()
    assert lines == ["Code,Note", *(f"{n}{k},'=x" for n in "123" for k in "ab")]


def test_a_neighbour_does_not_stand_in_for_an_element_that_is_gone(site):
    section = "<section><h2>{0}</h2><a href=/{0}/add>Add</a></section>".format
    site["/users/add"], site["/groups/add"] = form(NAME), form(NAME, action="/group")
    site.do(
        section("users") + section("groups"),
        'Name = "{n}"',
        {"n": "a"},
        top='via = ["users > Add"]',
    )
    site["/"] = section("groups")
    assert site.run({"n": "b"})[0].status == "failed"
    assert [request.form for request in site.writes] == [{"name": "a"}]


def test_the_site_policy_leads_back_from_a_known_screen_off_the_path(site):
    news = "<h1>News</h1><a href=/people>People</a>"
    site["/people"], site["/news"], site["/new"] = "<a href=/new>New</a>", news, form(NAME)
    site.do("<a href=/people>Staff</a> <a href=/news>News</a>", 'Name = "{n}"', {"n": "a"})
    site["/"] = Reply(status=302, headers={"Location": "/news"})
    assert site.run({"n": "b"})[0].status == "succeeded"


@pytest.mark.parametrize("routes", ["hash", "history"])
def test_a_single_page_app_with_clickable_divs(site, routes):
    go, where = {
        "hash": ("location.hash = to", "location.hash.slice(1)"),
        "history": ("history.pushState(0, '', to), draw()", "location.pathname"),
    }[routes]
    page = f"""<div id=app></div><script>
        const go = (to) => {{ {go} }};
        const views = {{
          "/people": `<h1>People</h1><span class="icon-plus" onclick="go('/people/new')">　</span>`,
          "/people/new": `<h1>New</h1><label>Name <input id=box></label><div id=send>Create</div>`,
        }};
        async function save() {{
          await fetch("/save", {{method: "POST", body: new URLSearchParams({{name: box.value}})}});
          app.innerHTML = `{SAVED}`;
        }}
        function draw() {{
          app.innerHTML = views[{where}] ?? `<div style="cursor:pointer" id=menu>People</div>`;
          window.menu?.addEventListener("click", () => go("/people"));
          window.send?.addEventListener("click", save);
        }}
        onhashchange = draw; setTimeout(draw, 100)</script>"""
    assert site.do(page, 'Name = "{n}"', {"n": "a"}, {"n": "b"}) == ["succeeded"] * 2
    assert site.saved == [{"name": "a"}, {"name": "b"}]


def people(names, *, search):
    def page(request):
        found = [(n, name) for n, name in enumerate(names) if request.query.get("q", "") in name]
        at = int(request.query.get("page", 0))
        rows = "".join(
            f"<tr><td><a href=/person/{n}>{name}</a><td>x" for n, name in found[2 * at :][:2]
        )
        more = f"<a href='?q={request.query.get('q', '')}&page={at + 1}'>Next</a>"
        box = "<form><input type=search name=q></form>" * search
        return f"{box}<table><tr><th>Name<th>Team{rows}</table>{more * (2 * at + 2 < len(found))}"

    return page


@pytest.mark.parametrize("search", [False, True])
def test_a_record_is_picked_by_whole_cell_across_pages(site, search):
    names = ["bobby", "ann", "bob", "bobcat", "bobo", "ann"]
    site["/person/*"] = lambda request: form(
        f"{NAME}<input type=hidden name=at value={request.path}>"
    )
    rows = [{"who": who} for who in ("bob", "ann", "bo")]
    statuses = site.do(people(names, search=search), 'Name = "x"', *rows, top='via = ["{who}"]')
    assert statuses == ["succeeded", "rejected", "rejected"]
    assert site.saved == [{"name": "x", "at": "/person/2"}]


def test_a_rows_own_button_is_pressed_in_that_row(site):
    rows = "".join(
        f"<tr><td>{name}<td>" + form(f"<input type=hidden name=who value={name}>", "Approve")
        for name in ("ann", "bob")
    )
    goal = 'press = "Approve"\ntext = "was saved"'
    site.do(
        f"<table><tr><th>Name<th>{rows}</table>", "", {"w": "bob"}, top='via = ["{w}"]', goal=goal
    )
    assert site.saved == [{"who": "bob"}]


def test_a_record_is_checked_again_before_the_write(site):
    site["/person/*"] = form(NAME)
    site.do(people(["ann", "bob"], search=False), 'Name = "x"', {"w": "ann"}, top='via = ["{w}"]')
    site["/person/1"] = Reply(status=302, headers={"Location": "/person/0"})
    assert site.run({"w": "bob"})[0].status == "failed"
    assert len(site.saved) == 1


def test_the_browser_is_replaced_during_a_long_run(site, monkeypatch):
    monkeypatch.setattr("rpa_agent.running.lane.ROWS_PER_BROWSER", 2)
    numbers = itertools.count()

    def page(request):
        known = request.headers.get("Cookie")
        return Reply(form(NAME), headers={"Set-Cookie": known or f"browser={next(numbers)}"})

    site.do(page, 'Name = "{n}"', *({"n": n} for n in range(5)))
    assert len({request.headers["Cookie"] for request in site.writes}) == 3


def test_of_two_paths_of_one_length_the_one_that_failed_in_a_run_is_dropped(site, monkeypatch):
    monkeypatch.setattr("rpa_agent.fleet.sending.FIRST_PAUSE_S", 0)
    site["/a"], site["/b"] = "<h1>A</h1><a href=/new>New</a>", "<h1>B</h1><a href=/new>New</a>"
    site["/"], site["/new"] = "<a href=/a>a</a> <a href=/b>b</a>", form(NAME)
    site.record()
    first = site.train('Name = "{n}"').bot.steps[0].target.name
    assert site.run({"n": "a"})[0].status == "succeeded"
    site[f"/{first}"] = Reply("", 503)
    assert site.run({"n": "b"})[0].status == "failed"
    assert site.train('Name = "{n}"').bot.steps[0].target.name != first


def test_a_button_of_another_open_row_does_not_stand_in(site):
    def panel(name, state=0):
        buttons = form(f"<input type=hidden name=who value={name}><a href=#>Log</a>", "Restart")
        opener = f"<button onclick='nextSibling.hidden = {state}'>{name}</button>"
        return f"<li>{opener}<div hidden>{buttons}</div>"

    goal, top = 'press = "Restart"\ntext = "was saved"', 'via = ["{w}"]'
    site.do(
        f"<ul>{panel('ann')}{panel('bob')}{panel('cy')}</ul>", "", {"w": "cy"}, top=top, goal=goal
    )
    site["/"] = f"<ul>{panel('ann').replace('div hidden', 'div')}{panel('bob', 1)}</ul>"
    assert site.run({"w": "bob"})[0].status == "failed"
    assert site.saved == [{"who": "cy"}]
