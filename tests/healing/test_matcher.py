"""Each case records a page, changes it, and looks for one element in a real browser."""

import asyncio
from dataclasses import replace

import pytest

from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.browser.survey import Survey
from rpa_agent.healing.matcher import refind
from rpa_agent.model.address import Move
from rpa_agent.model.settings import Settings
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.atlas import Atlas
from rpa_agent.recording.build import build
from rpa_agent.recording.visits import Route, Visit
from tests.pages import Site

EMAIL = "<p><label>Email <input name=email></label>"
PHONE = "<p><label>Phone <input name=phone></label>"
SAVE, DRAFT = "<button>Save</button>", "<button>Keep as draft</button>"
PEOPLE = "<a href=/people>Contacts</a>"
MENU = f"<a href=/>Home</a> {PEOPLE} <a href=/reports>Reports</a>"
USERS = "<h2>Users</h2><a href=/users/add>Add</a>"
GROUPS = "<h2>Groups</h2><a href=/groups/add>Add</a>"
LINES = [f"<p><label>Line {n} <input name=line{n}></label>" for n in (1, 2)]
NOTE = "<p><label>Note <input></label>"
PAGE = (
    f"<nav>{MENU}</nav>{USERS}{GROUPS}<h2>New contact</h2><form method=post id=contact>"
    f"<p><label>Name <input name=name></label>{EMAIL}{PHONE}{''.join(LINES)}{NOTE}"
    f"<p>{SAVE} {DRAFT}</form>"
)
MOVED = {"<nav>": "<body style='margin: 200px 0 0 300px'><nav>"}

# What is looked for (a name, or a twin's address), and the changes. `class=it` marks the answer.
FOUND = {
    "a relabelled field": (
        "Email",
        {EMAIL: "<p><label>Write to <input name=email class=it></label>"},
    ),
    "a relabelled field in a form that moved and has a new id": (
        "Email",
        {
            EMAIL: "<p><label>Write to <input name=email class=it></label>",
            "id=contact": "",
            **MOVED,
        },
    ),
    "a field with a new name and a longer label": (
        "Email",
        {EMAIL: "<p><label>Your e-mail address <input name=mail class=it></label>"},
    ),
    "a field that swapped places": (
        "Email",
        {EMAIL + PHONE: PHONE + "<p><label>Mail <input name=email class=it></label>"},
    ),
    "a field beside a new look-alike": (
        "Email",
        {
            EMAIL: "<p><label>Email 2 <input name=cc></label>"
            "<p><label>Mail <input name=email class=it></label>"
        },
    ),
    "a button with a synonym": ("Save", {SAVE: "<button class=it>Submit</button>"}),
    "a button that now names its form": (
        "Save",
        {SAVE: "<button class=it>Save contact</button>", **MOVED},
    ),
    "a button that is now given twice": ("Save", {SAVE: "<button class=it>Submit</button>" * 2}),
    "a reworded link": ("Contacts", {PEOPLE: "<a href=/people class=it>Address book</a>"}),
    "a reworded link that moved": (
        "Contacts",
        {PEOPLE: "<a href=/people class=it>Address book</a>", **MOVED},
    ),
    "a link turned into a button": (
        "Contacts",
        {PEOPLE: "<button class=it>Contacts</button>", **MOVED},
    ),
    "a twin by its heading": (
        "/users/add",
        {
            USERS
            + GROUPS: "<h2>Groups</h2><a href=/g>New</a><h2>Users</h2><a href=/u class=it>New</a>"
        },
    ),
}
REFUSED = {
    "a removed field": ("Email", {EMAIL: ""}),
    "a look-alike in a field's place": (
        "Email",
        {EMAIL: "<p><label>Backup email <input name=cc></label>"},
    ),
    "a look-alike with no name to send": (
        "Note",
        {NOTE: "<p><label>Internal note <input></label>"},
    ),
    "a field that now asks the opposite": ("Phone", {">Phone": ">Do not phone"}),
    "another number": ("Line 1", {LINES[0]: ""}),
    "a password in a text field's place": ("Email", {"name=email": "name=email type=password"}),
    "a label and a name that disagree": (
        "Email",
        {EMAIL + PHONE: "<p><label>Phone <input name=email></label>"},
    ),
    "the other button": ("Save", {SAVE: ""}),
    "a button that does more": ("Save", {SAVE: "<button>Save and send</button>"}),
    "the opposite button": ("Save", {SAVE: "<button>Don't save</button>"}),
    "another form's button": (
        "Save",
        {
            SAVE: "",
            "</form>": f"</form><h2>Newsletter</h2><form id=news><input name=to>{SAVE}</form>",
        },
    ),
    "a new link in the old one's place": ("Contacts", {PEOPLE: "<a href=/billing>Billing</a>"}),
    "the other twin": ("/users/add", {USERS: ""}),
}


@pytest.fixture(scope="module")
def look(tmp_path_factory):
    """Gives the recorded element, the changed page's nodes, and those of them that are marked."""

    async def browse(site):
        pages = {}
        async with launcher(Settings()) as browsers, Session(browsers, site.url) as session:
            site["/"] = PAGE
            await session.open(site.url)
            atlas = Atlas(Addresses({}), site.url)
            atlas.add(Visit.of(Route(site.url), await Survey.of(session.tab)))
            recorded = build(atlas).screens[0].elements
            for case, (called, changes) in {**FOUND, **REFUSED}.items():
                site["/"] = PAGE
                for old, new in changes.items():
                    site["/"] = site.pages["/"].replace(old, new)
                await session.open(site.url)
                nodes = await session.tab.scan(placed=True)
                marked = await session.tab.page.evaluate(
                    "[...document.querySelectorAll('.it')].map(el => __rpa('refOf', [el]))"
                )
                [wanted] = [e for e in recorded if called in (e.name, e.href)]
                pages[case] = wanted, nodes, [n for n in nodes if n.ref.number in marked]
        return pages

    with Site(tmp_path_factory.mktemp("pages")) as site:
        return asyncio.run(browse(site)).__getitem__


def answer(wanted, nodes):
    return refind(wanted, nodes, Move("http://127.0.0.1/"), strict=wanted.role != "link")


@pytest.mark.parametrize("case", FOUND)
def test_it_finds(look, case):
    wanted, nodes, marked = look(case)
    assert answer(wanted, nodes) in marked


@pytest.mark.parametrize("case", REFUSED)
def test_it_refuses(look, case):
    wanted, nodes, _ = look(case)
    assert answer(wanted, nodes) is None


def test_a_record_is_never_found_by_its_looks(look):
    wanted, nodes, _ = look("a reworded link")
    assert answer(wanted.model_copy(update={"record": "table"}), nodes) is None


def test_two_equally_good_fields_are_no_answer(look):
    wanted, nodes, [right] = look("a relabelled field")
    assert answer(wanted, [*nodes, replace(right, name="Mail to")]) is None


def test_it_is_found_at_the_end_of_a_crowded_page(look):
    wanted, nodes, [right] = look("a reworded link")
    crowd = [
        replace(
            right, name=f"Report {n}", href=f"{right.href}s/{n}", near=(), at=(10, 500 + 20 * n)
        )
        for n in range(2000)
    ]
    assert answer(wanted, [*crowd, *nodes]) is right
