"""Listing a map's forms, and starting a task for one."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rpa_agent.model import template
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.sitemap import Element, Samples, Screen, SiteMap
from rpa_agent.model.task import Task
from rpa_agent.model.text import label_key
from rpa_agent.planning.forms import form_named, forms_of
from rpa_agent.planning.meaning import plan_task
from rpa_agent.planning.starter import starter_for, task_toml


def link(name, to, **more):
    return Element(id=f"to {to}", role="link", name=name, effect="goto", to=to, **more)


def field(name, control="text", form="main", **more):
    key = f"{form} {name} {more.get('trail')}"
    return Element(id=key, role="textbox", name=name, control=control, form=form, **more)


def button(name, action, form="main", effect="write"):
    return Element(
        id=name, role="button", name=name, form=form, effect=effect, action=action, submits=True
    )


def screen(name, address, *elements):
    everywhere = [
        link("Customers", "Customers"),
        link("Suppliers", "Suppliers"),
        field("Search", form="q"),
        button("Go", "", form="q", effect="goto"),
        field("Comment", form="feedback"),
        button("Send", "/feedback", form="feedback"),
    ]
    return Screen(
        id=name,
        name=name,
        address=address,
        record="{}" in address,
        elements=[*everywhere, *elements],
    )


def person(action):
    return [
        field("Name", required=True),
        field("Street", trail=("group:Billing",), twin=True),
        field("Street", trail=("group:Delivery",), twin=True),
        field("Tags", "multiselect"),
        field("Password", "password"),
        field("Repeat password", "password"),
        field("", "file"),
        button("Delete", f"{action}/delete"),
        button("Save", action),
    ]


SITE = SiteMap(
    name="shop",
    url="https://shop.example/",
    entry="Home",
    screens=[
        screen("Home", "/"),
        screen(
            "Customers",
            "/c",
            link("New", "New customer"),
            link("", "Customer", record="rows", enters_record=True),
        ),
        screen("Suppliers", "/s", link("New", "New supplier")),
        screen("New customer", "/c/new", *person("/c/new")),
        screen("New supplier", "/s/new", *person("/s/new")),
        screen("Customer", "/c/{}", *person("/c/{}")),
    ],
)
GRAPH = SiteGraph(SITE)
FORMS = forms_of(GRAPH)


def starter(name):
    return starter_for(GRAPH, Samples(), form_named(FORMS, name))


def test_searches_are_left_out_and_site_wide_forms_folded():
    assert [form.name for form in FORMS] == [
        "Home > Send",
        "New customer > Save",
        "New supplier > Save",
        "Customer > Save",
    ]
    assert len(FORMS[0].also_on) == 5


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name)
def test_a_starter_needs_its_goal_and_then_ends_on_its_form(tmp_path, form):
    starter(str(form.number)).write(path := tmp_path / "job.toml")
    with pytest.raises(InputError, match="needs text or url"):
        Task.load(path)
    path.write_text(path.read_text().replace('text = ""', 'text = "Saved"'))
    task = Task.load(path)
    assert plan_task(task, GRAPH, Samples()).goal == form.buttons[0]
    assert path.with_suffix(".csv").read_text().split() == [",".join(task.columns)]


def test_twins_get_sections_and_passwords_one_secret():
    made = starter("New supplier")
    assert {label: entry.templates[0] for label, entry in made.task.fields.items()} == {
        "Name": "{name}",
        "Billing > Street": "{billing_street}",
        "Delivery > Street": "{delivery_street}",
        "Tags": "{tags}",
        "Password": "{secret:SHOP_NEW_PASSWORD}",
        "Repeat password": "{secret:SHOP_NEW_PASSWORD}",
    }
    assert "(file) has no label" in task_toml(made.task, made.comments)


def test_a_records_form_picks_by_a_column_and_leaves_its_password_alone():
    task = starter("Customer").task
    assert (task.via, task.secrets, task.goal.press) == (("Customers", "{customer}"), [], "Save")


def test_a_button_that_asks_first_gives_way_to_the_one_that_answers():
    asks = button("Send", "", effect="open").model_copy(update={"modal": True})
    answers = button("Yes", "/send", form="").model_copy(update={"behind": "Send"})
    home = Screen(id="Home", name="Home", address="/", elements=[field("Note"), asks, answers])
    graph = SiteGraph(SITE.model_copy(update={"screens": [home]}))
    made = starter_for(graph, Samples(), *forms_of(graph))
    assert (made.task.goal.press, made.problem) == ("Yes", None)


def test_an_unclear_form_name_lists_the_candidates():
    with pytest.raises(InputError, match=r"2 \(New customer > Save\), 3 \(New supplier > Save\)"):
        form_named(FORMS, "new")
    with pytest.raises(InputError, match='No form "9"'):
        form_named(FORMS, "9")


def test_the_commands_list_forms_and_never_overwrite(rpa):
    SITE.save(rpa.folder / "sites" / "shop" / "map.json")
    (rpa.folder / "mine.csv").write_text("my rows")

    [listed] = json.loads(rpa("forms", "shop", "supplier", "--json").stdout)
    shown = rpa("forms", "shop").stdout
    made, refused = (rpa("new-task", "shop", 3, "--out", f"{n}.toml") for n in ("job", "mine"))

    assert (listed["number"], listed["route"]) == (3, ["Suppliers", "New"])
    assert listed["fields"][0] == {"label": "Name", "kind": "text", "required": True}
    assert "Billing > Street" in shown and "Save [write]" in shown
    assert (made.returncode, refused.returncode) == (0, 2)
    assert sorted(file.name for file in rpa.folder.glob("?*.*")) == [
        "job.csv",
        "job.toml",
        "mine.csv",
    ]
    assert (rpa.folder / "mine.csv").read_text() == "my rows"


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.text().filter(label_key), st.text().map(template.escape), st.text())
def test_any_task_reads_back_whatever_its_comments(label, value, comment):
    entries = [value, [value], {"each": [value], "more": label}, {"clear": True}]
    task = Task(
        site=label,
        via=[value],
        fields={f"{n} {label}": entry for n, entry in enumerate(entries)},
        goal={"text": value},
        extract={f"a {label}": label, "b": {"url": ""}},
    )
    comments = dict.fromkeys(["", "via", "fields", f"fields.0 {label}", "goal.text"], comment)
    assert Task.model_validate(tomllib.loads(task_toml(task, comments))) == task
