"""Bots are trained once on a small app. Each test changes the app, and reads what it received."""

import shutil
import subprocess
import sys

import pytest

import rpa_agent
from rpa_agent.healing.checking import check
from rpa_agent.healing.versions import history
from rpa_agent.model.sitemap import SiteMap
from rpa_agent.model.workspace import Workspace
from tests.pages import SAVED, Site, redirect

USERS = "<h2>Users</h2><a href=/users/add>Add</a>"
NAME = "<p><label>Name <input name=name></label>"
EMAIL = "<p><label>Email <input name=email></label>"
INVITE = "<p><label><input type=checkbox name=invite> Send invitation</label>"
SAVE = "<button>Save</button>"
CITY = "<p><label>City <input name=city></label>"
START = "<button id=switch>Start</button>"
ANN = {"name": "Ann Quill", "email": "ann@example.test"}
BO = {"name": "Bo Marsh", "email": "bo@example.test"}
SENT = {**ANN, "invite": "on"}


def page(title, action, inside):
    return (
        f"<title>{title}</title><h1>{title}</h1><form method=post action={action}>{inside}</form>"
    )


PAGES = {
    "/": f"<h1>Office</h1>{USERS}<h2>Groups</h2><a href=/groups/add>Add</a>"
    "<h2>More</h2><a href=/pumps>Pumps</a> <a href=/guests/add>Invite a guest</a>",
    "/users/add": page("Add user", "/users/save", NAME + EMAIL + INVITE + SAVE),
    "/groups/add": page("Add group", "/groups/save", NAME + EMAIL + INVITE + SAVE),
    "/guests/add": page(
        "Add guest", "/guests/save", "<label>Guest <input name=guest></label><button>Next</button>"
    ),
    "/guests/41": page("Guest", "/guests/41/save", CITY + SAVE),
    "/pumps": "<h1>Pumps</h1><table><tr><th>Pump<th>Owner<tr><td><a href=/pumps/1>North</a><td>Ola"
    "<tr><td><a href=/pumps/2>South</a><td>Kim</table>",
    "/pumps/1": page("North", "/pumps/1/toggle", START),
    "/pumps/2": page("South", "/pumps/2/toggle", START),
}
TASKS = {
    "user": 'via = ["Users > Add"]\n[fields]\nName = "{name}"\nEmail = "{email}"\n'
    '"Send invitation" = "yes"\n[goal]\npress = "Save"',
    "pump": 'via = ["Pumps", "{pump}"]\n[goal]\npress = "Start"',
    "guest": '[fields]\nGuest = "{name}"\nCity = "Oslo"\n[goal]\npress = "Save"',
}


def serve(site, changes=()):
    """The app, with each text replaced wherever it stands, addresses included."""

    def changed(text):
        for old, new in dict(changes).items():
            text = text.replace(old, new)
        return text

    site.pages = {changed(path): changed(html) for path, html in PAGES.items()}
    for folder in ("users", "groups", "guests/41", "pumps/1", "pumps/2"):
        site[changed(f"POST /{folder}/*")] = SAVED
    site[changed("POST /guests/save")] = redirect(changed("/guests/41"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("trained")) as site:
        serve(site)
        site.record()
        for name, task in TASKS.items():
            (file := site.folder / f"{name}.toml").write_text(
                f'site = "app"\n{task}\ntext = "was saved"'
            )
            rows = [{"name": "First guest"}] if name == "guest" else None
            rpa_agent.train(file, rehearse=rows, workspace=site.folder)
    return site.folder


@pytest.fixture
def app(site, trained, monkeypatch):
    monkeypatch.setenv("RPA_PATIENCE", "0.4")
    for folder in ("sites", "policies"):
        shutil.copytree(trained / folder, site.folder / folder)
    return site


def run(app, bot, *rows, **options):
    return rpa_agent.run(bot, rows, url=app.url, workspace=app.folder, **options)


def sent(app):
    return [(request.path, request.form) for request in app.writes]


def test_reworded_controls_are_found_and_the_repair_holds_nothing_of_the_row(app):
    serve(app, {"Email <": "Where to write <", SAVE: "<button>Finish</button>"})
    result = run(app, "user", ANN, BO)
    assert sent(app) == [("/users/save", SENT), ("/users/save", {**BO, "invite": "on"})]
    assert ["Repaired" in row.outcome.message for row in result.rows] == [True, False]
    _, repair = history(Workspace(app.folder), "user")
    assert [(change.before, change.after) for change in repair.changes] == [
        ('Set "Email" to {email}', 'Set "Where to write" to {email}'),
        ('Press "Save"', 'Press "Finish"'),
    ]
    files = [*app.folder.glob("policies/**/*.json"), *app.folder.glob("sites/**/*.json")]
    assert not any(value in file.read_text() for file in files for value in ANN.values())


def test_fields_that_swapped_their_names_are_filled_by_their_labels(app):
    serve(app, {"name=name": "name=X", "name=email": "name=name", "name=X": "name=email"})
    run(app, "user", ANN)
    assert sent(app) == [("/users/save", {**SENT, "name": ANN["email"], "email": ANN["name"]})]


NEWSLETTER = "<p><label>Email <input name=newsletter></label>"
TRAPS = {
    "a label that has passed to another field": (
        {EMAIL: NEWSLETTER + EMAIL.replace("Email", "Work address")},
        '"Email"',
    ),
    "a checkbox that now says the opposite": ({"Send inv": "Do not send inv"}, '"Send invitation"'),
    "a button that sends somewhere else": (
        {SAVE: "<button formaction=/users/propose>Save proposal</button>"},
        '"Save"',
    ),
    "a button of the same name in another form": (
        {SAVE: "</form><form method=post action=/users/feedback>" + SAVE},
        '"Save"',
    ),
    "only the twin's form is left": (
        {USERS: "", "/users/add": "/nowhere"},
        'no page is "Add user"',
    ),
    "a new form that looks the same": ({"user": "supplier", "User": "Supplier"}, '"Add user"'),
}


@pytest.mark.parametrize(("changes", "cause"), TRAPS.values(), ids=TRAPS)
def test_a_look_alike_is_never_used(app, changes, cause):
    serve(app, changes)
    [row] = run(app, "user", ANN).rows
    assert (sent(app), row.outcome.status) == ([], "failed")
    assert cause in row.outcome.message


def test_a_button_that_shows_its_records_state_is_not_taken_for_its_opposite(app):
    serve(app)
    app["/pumps/1"] = PAGES["/pumps/1"].replace("Start", "Halt")
    result = run(app, "pump", {"pump": "North"}, {"pump": "South"})
    assert [row.outcome.status for row in result.rows] == ["failed", "succeeded"]
    assert sent(app) == [("/pumps/2/toggle", {})]
    assert len(history(Workspace(app.folder), "pump")) == 1


def test_a_healed_click_cannot_send_a_write(app):
    script = "fetch('/pumps/1/toggle', {method: 'POST'}).finally(() => location = '/pumps')"
    serve(app, {"<a href=/pumps>Pumps</a>": f'<button onclick="{script}">Pumps</button>'})
    [row] = run(app, "pump", {"pump": "South"}).rows
    assert (sent(app), row.outcome.status) == ([], "failed")


def test_a_moved_form_is_found_with_the_form_after_it_and_a_field_behind_a_section(app):
    hidden = f"<details><summary>Address</summary>{CITY}</details>"
    serve(app, {"/guests/": "/desk/visitors/", CITY: hidden})
    result = run(app, "guest", ANN)
    assert sent(app) == [
        ("/desk/visitors/save", {"guest": "Ann Quill"}),
        ("/desk/visitors/41/save", {"city": "Oslo"}),
    ], result.rows[0].outcome
    assert not (app.folder / "policies" / "guest" / "detours.json").exists()
    assert "/guests/add" not in [
        screen.address for screen in SiteMap.named(Workspace(app.folder), "app").screens
    ]


def test_a_new_required_field_stops_the_run_and_a_check_names_it_first(app):
    serve(app, {INVITE: f"{INVITE}<p><label>Cost centre <input name=cc required></label>"})
    drift = check(Workspace(app.folder), "user", url=app.url)
    assert (drift.status, drift.problems) == ("broken", ('"Cost centre" is a new required field.',))
    result = run(app, "user", ANN, BO)
    assert sent(app) == []
    assert 'new required field: "Cost centre"' in result.stopped
    assert [row.outcome.status for row in result.rows] == ["failed", "failed"]


def test_a_field_that_only_the_server_requires_costs_one_row(app):
    centre = f"{INVITE}<p><label>Cost centre <input name=cc></label>"
    serve(app, {INVITE: centre})
    app["POST /users/save"] = (
        "<p class=error>Cost centre is required.</p>" + app.pages["/users/add"]
    )
    result = run(app, "user", ANN, BO)
    assert [row.outcome.status for row in result.rows] == ["rejected", "failed"]
    assert (len(sent(app)), "Cost centre" in result.stopped) == (1, True)


def test_an_unchanged_site_loads_nothing_that_a_repair_needs(app):
    serve(app)
    script = f"import rpa_agent, sys; rpa_agent.run('user', [{ANN}], url='{app.url}'); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=app.folder, text=True
    ).split()
    assert sent(app) == [("/users/save", SENT)]
    assert "rpa_agent.healing.healer" in loaded
    assert not {"torch", "rpa_agent.recording", "rpa_agent.healing.matcher"} & set(loaded)
