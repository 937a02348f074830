import json
import signal
import threading

import pytest

import rpa_agent
from tests.pages import SAVED, Reply, form, redirect

NAME = "<label>Name <input name=name></label>"


def addresses(recording):
    return {screen.address for screen in recording.site.screens}


def test_recording_sends_nothing_that_could_change_the_site(site):
    site["/"] = f"""
        <a href=/a/delete/1>Tidy</a> <a href=/x1>Remove all</a> <a href=/x2>Approve</a>
        <a href=/logout>Bye</a> <a href="/x3?csrf_token=0123456789">Go on</a> <a href="/x4?lang=de">de</a>
        <a href=/away>Partner</a> <a href={site.other_origin}/x5>Elsewhere</a>
        {form(NAME)} <form action=/x6>{NAME}<button>Store</button></form>
        <button onclick="fetch('/x7')">Archive</button>
        <button onclick="confirm('Sure?') && fetch('/x8')">Hmm</button>
        <button onclick="fetch('/x9', {{method: 'PUT'}}); navigator.sendBeacon('/x10')">Plain</button>
        <label><input type=checkbox onchange="fetch('/x11')"> Live</label>
        <script>fetch('/x12', {{method: 'POST'}})</script>"""
    site["/away"] = redirect(f"{site.other_origin}/x13")
    recording = site.record()
    assert {request.path for request in site.requests} - {"/favicon.ico"} == {"/", "/away"}
    assert "/a/delete/{}" in recording.skipped["may change or destroy data"]
    assert recording.blocked == ["POST /x12"]
    writes = {e.name for e in recording.site.screens[0].elements if e.effect == "write"}
    assert {"Save", "Store", "Archive", "Hmm", "Plain", "Approve"} <= writes


def test_a_graphql_query_and_what_allow_read_names_are_reads(site):
    site["/"] = """<script>const post = (to, query) => fetch(to, {method: "POST",
        headers: {"Content-Type": "application/json"}, body: JSON.stringify({query})});
        post("/q", "query { me { id } }"); post("/m", "mutation { wipe }"); post("/rpc/list", "x")
        </script><p>Home"""
    site.record(allow_read=["/rpc/list"])
    assert {request.path for request in site.writes} == {"/q", "/rpc/list"}


def test_allow_writes_learns_where_a_form_leads(site):
    site["/"] = form(NAME, "Create", "/create") + form("", "Delete everything", "/wipe")
    site["POST /create"] = redirect("/items/7")
    site["/items/*"] = form("<label>Colour <input name=colour></label>")
    site.record(allow_writes=True)
    site.pages["/"] += "<table><tr><th>Name<th>Id<tr><td><a href=/items/7>a</a><td>7</table>"
    site.record()  # what was learned of the write is kept
    site.train('Name = "a"\nColour = "red"')
    assert site.run()[0].status == "succeeded"
    assert site.saved[-1] == {"colour": "red"}
    assert "/wipe" not in {request.path for request in site.requests}


def test_a_rehearsal_finds_the_later_pages_of_a_wizard(site):
    site["/"] = form(NAME, "Next", "/step")
    site["POST /step"] = form("<label>Shoe size <input name=size></label>", "Finish")
    site.record()
    training = site.train('Name = "{n}"\n"Shoe size" = "9"', rehearse=[{"n": "a"}])
    assert (training.steps, training.rehearsal.ok) == (4, True)
    assert [outcome.status for outcome in site.run({"n": "a"}, {"n": "b"})] == ["succeeded"] * 2
    assert [request.path for request in site.writes] == ["/step", "/save"] * 2


def test_a_rehearsal_with_an_unknown_label_sends_nothing(site):
    site["/"] = form(NAME)
    site.record()
    with pytest.raises(rpa_agent.InputError, match='no field "Shoe size"'):
        site.train('Name = "a"\n"Shoe size" = "9"', rehearse=[{}])
    assert site.writes == []


@pytest.mark.parametrize("path", ["/item/{n}", "/item/{slug}", "/item/x?id={n}"])
def test_the_map_and_the_crawl_do_not_grow_with_the_records(site, path):
    def crawl(count):
        names = {n: f"Secret {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(1, count + 1)}
        links = {
            path.format(n=n, slug=name.lower().replace(" ", "-")): name for n, name in names.items()
        }
        site["/"] = "<ul>" + "".join(f"<li><a href={to}>{name}</a>" for to, name in links.items())

        def page(request):
            name = links[request.path + "".join(f"?id={n}" for n in request.query.values())]
            return f"<h1>{name}</h1><p>{count} views</p><a href=/>Back from {name}</a>{form(NAME)}"

        site["/item/*"] = page
        site.requests.clear()
        return site.record().path.read_text("utf-8"), len(site.requests)

    (small, few), (large, many) = crawl(4), crawl(40)
    sizes = [[len(s["elements"]) for s in json.loads(text)["screens"]] for text in (small, large)]
    assert (sizes[0], few) == (sizes[1], many)
    assert "secret" not in large.lower()


def test_endless_pages_and_days_are_one_screen_each(site):
    site["/"] = "<a href=/log>Log</a> <a href=/day/2027-01-01>Day</a>"
    site["/log"] = lambda r: (
        f"<h1>Log</h1><a href='?page={int(r.query.get('page', 0)) + 1}'>Older</a>"
    )
    site["/day/*"] = lambda r: f"<h1>Day</h1><a href={r.path}1>Tomorrow</a>"
    assert addresses(site.record()) == {"/", "/log", "/day/{}"}


def test_a_shared_link_keeps_its_edge_on_every_screen(site):
    for path in ("/", "/a", "/b"):
        site[path] = f"<nav><a href=/a>A</a> <a href=/b>B</a></nav><h1>Page {path}</h1>"
    screens = site.record(tabs=2).site.screens
    ids = {screen.address: screen.id for screen in screens}
    assert [[e.to for e in screen.elements] for screen in screens] == [[ids["/a"], ids["/b"]]] * 3


def test_budgets_and_scope_are_reported_and_a_map_can_be_extended(site):
    site["/"] = "<a href=/a>A</a> <a href=/private>P</a> <a href=/gone>G</a>"
    site["/a"], site["/b"], site["/private"] = "<a href=/b>B</a>", "<p>B", form(NAME)
    first = site.record(exclude=["private"], max_depth=1)
    assert first.skipped == {
        "answered 404": ["/gone"],
        "is out of scope": ["/private"],
        "is past --max-depth": ["/b"],
    }
    assert len(site.record(max_screens=2).site.screens) == 2
    rpa_agent.record(
        f"{site.url}private", name="app", extend=True, max_depth=0, workspace=site.folder
    )
    site.train('Name = "a"')
    assert site.run()[0].status == "succeeded"


def test_ctrl_c_keeps_what_was_seen(site, rpa):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    release = threading.Event()
    site["/"], site["/a"] = "<a href=/a>A</a>", "<a href=/slow>Slow</a>"
    site["/slow"] = lambda request: (
        process.send_signal(signal.SIGINT) or (release.wait(20) and Reply(SAVED))
    )
    with rpa.start("record", site.url, "--name", "app", "--tabs", 1) as process:
        process.communicate()
    release.set()
    screens = json.loads((site.folder / "sites" / "app" / "map.json").read_bytes())["screens"]
    assert (process.returncode, [screen["address"] for screen in screens]) == (1, ["/", "/a"])


def test_a_title_after_a_colon_or_in_quotes_stays_out_of_the_map(site):
    rows = "".join(f"<li><a href=/goal/apollo{n}>Goal: apollo{n}</a> due soon" for n in (1, 2))
    site["/"] = f"<ul>{rows}</ul><a href=/edit>Edit 'Gemini'</a>"
    site["/goal/*"] = lambda request: (
        f"<h1>Goal</h1><a href={request.path}/log>{request.path[6:]} log</a>"
    )
    site["/edit"] = form(NAME)
    text = site.record().path.read_text("utf-8")
    assert ("apollo" in text, "Gemini" in text) == (False, False)
    site.train('Name = "a"')
    assert site.run()[0].status == "succeeded"
