"""Exported scripts in a real browser, in a Python that cannot import this package."""

import ast
import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from rpa_agent.browser.launch import find_browser
from rpa_agent.exporting import code, export_bot
from rpa_agent.model import template
from rpa_agent.model.bot import Bot
from rpa_agent.model.settings import Settings
from rpa_agent.model.workspace import Workspace
from tests.conftest import ESIGN_PASSWORD
from tests.pages import SAVED, form
from tests.recording.import_samples import change, click, imported, navigate, recorder, wait_for

ROOT = Path(__file__).parents[2]
TASKS = ROOT / "sites" / "esign" / "tasks"
WITHOUT_THE_PACKAGE = (
    "import runpy, sys; sys.modules['rpa_agent'] = None; del sys.argv[0];"
    "sys.path[0] = sys.argv[0].rpartition('/')[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.fixture(scope="module")
def play():
    """Runs a script, and gives the finished process with its results as `rows`."""
    with sync_playwright() as playwright:
        browser = find_browser(playwright, Settings.from_environment(), headed=False)

    def run(script, *args, password=ESIGN_PASSWORD):
        done = subprocess.run(
            [sys.executable, "-c", WITHOUT_THE_PACKAGE, script, *args]
            + ["--browser", browser] * bool(browser),
            env={**os.environ, "RPA_SECRET_ESIGN_PASSWORD": password},
            capture_output=True,
            text=True,
        )
        done.rows = list(csv.DictReader(done.stdout.splitlines(keepends=True)))
        done.statuses = [row["status"] for row in done.rows]
        return done

    return run


def script_of(folder, bot="job", workspace=None):
    source = export_bot(Bot.named(Workspace(workspace or folder), bot)).source
    (script := folder / f"{bot}.py").write_text(source, "utf-8")
    return script


def rows_file(folder, *rows):
    with (path := folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_the_demos_three_bots_work_as_scripts(rpa, esign, play):
    shutil.copytree(ROOT / "policies", rpa.folder / "policies")
    assert rpa("export", "publish", "--out", "publish.py").returncode == 0
    script, url = rpa.folder / "publish.py", ("--url", esign.url)
    assert ESIGN_PASSWORD not in script.read_text("utf-8")
    shutil.copytree(TASKS / "documents", rpa.folder / "documents")
    header, *lines = (TASKS / "publish.csv").read_text("utf-8").splitlines()
    lines = [header, *(line for line in lines if re.match("Remote work|Mutual NDA", line))]
    (data := rpa.folder / "publish.csv").write_text("\n".join(lines), "utf-8")
    wanted = list(csv.DictReader(lines))

    published = play(script, data, *url)
    again = play(script, data, *url)

    assert published.statuses == ["succeeded"] * len(wanted), published.stdout + published.stderr
    assert again.statuses == ["skipped"] * len(wanted)
    stored = esign.query("SELECT title, reference, due_date, reminders FROM requests ORDER BY id")
    assert stored[-len(wanted) :] == [
        {
            "title": row["title"],
            "reference": result["reference"],
            "due_date": row["due_date"] or None,
            "reminders": row["reminders"] == "yes",
        }
        for row, result in zip(wanted, published.rows, strict=True)
    ]

    mine = rows_file(
        rpa.folder,
        ["Title", "full_name"],
        ["Remote work policy", "Demo User"],
        ["Remote work", "X"],
    )
    assert play(script_of(rpa.folder, "sign"), mine, *url).statuses == ["succeeded", "failed"]
    status = esign.query("SELECT status FROM requests WHERE title = 'Remote work policy'")
    assert status == [{"status": "completed"}]
    signed = rows_file(rpa.folder, ["title"], ["Remote work policy"])
    fetched = play(script_of(rpa.folder, "download"), signed, *url)
    assert "Demo User" in Path(fetched.rows[0]["signed_file"]).read_text("utf-8")


def test_a_missing_column_or_secret_stops_the_script_before_it_starts(tmp_path, play):
    script = script_of(tmp_path, "sign", ROOT)
    short = rows_file(tmp_path, ["title"], ["Lease"])
    for done, message in [
        (play(script, short), "no column full_name"),
        (play(script, TASKS / "sign.csv", password=""), "RPA_SECRET_ESIGN_PASSWORD"),
    ]:
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_each_native_control_takes_its_value_and_text_stays_text(site, play):
    label = '''a"b'c\\ """ /(.*) >> `#é'''
    site["/"] = form(
        f"<label>{label} <input name=odd></label><label>Kept <input name=kept value=old></label>"
        "<label for=s>Size</label><select id=s name=size><option>Small<option>Smaller</select>"
        "<fieldset><legend>Colour</legend><label><input type=radio name=colour value=r> Red</label>"
        "<label><input type=radio name=colour value=b> Blue</label></fieldset>"
        "<label for=t>Tags</label><select id=t name=tags multiple>"
        "<option selected>a<option>b<option>c</select>"
    ).replace("<form", "<form onsubmit='return confirm(\"Are you sure?\")'")
    site["POST /save"] = SAVED + "<table><tr><th>Item<th>Sum<tr><td>Tea<td>=1+1</table>"
    site.record()
    site.train(
        f'{json.dumps(label)} = "<{{x}}>"'
        '\n"Kept" = "{blank}"\n"Size" = "{size}"\n"Colour" = "Blue"\n"Tags" = { replace = "b;c" }',
        goal='text = "was saved"\n[extract]\nitems = { table = "Sum" }',
    )
    data = rows_file(site.folder, ["x", "blank", "size"], [label, "", "Smaller"])

    done = play(script_of(site.folder), data)

    assert done.statuses == ["succeeded"], done.stdout + done.stderr
    assert site.saved == [
        {"odd": f"<{label}>", "kept": "old", "size": "Smaller", "colour": "b", "tags": "b|c"}
    ]
    assert Path(done.rows[0]["items"]).read_text("utf-8-sig") == "Item,Sum\nTea,'=1+1\n"


def test_a_first_row_with_an_error_for_an_answer_stops_the_run(site, play):
    site["/"] = form("<label>Name <input name=name></label>")
    site["POST /save"] = "<p class=error>Nothing was saved.</p>"
    site.record()
    site.train('"Name" = "{name}"')
    done = play(script_of(site.folder), rows_file(site.folder, ["name"], ["Ann"], ["Bo"]))
    assert (done.returncode, done.statuses, len(site.saved)) == (1, ["needs_review"], 1)
    assert "Nothing was saved" in done.rows[0]["message"]


def test_an_imported_bot_works_as_a_script(site, play):
    site["/"] = "<a href=/new>New</a>"
    site["/new"] = form(
        "<label>Name <input name=name></label><select id=kind name=kind>"
        "<option value=c>Customer<option value=s>Supplier</select>"
    )
    recording = recorder(
        navigate(site.url),
        click("aria/New", "a", leads_to=f"{site.url}new"),
        change("Ada", 'aria/Name[role="textbox"]'),
        change("c", "pierce/#kind"),
        click("xpath///button", leads_to=f"{site.url}save"),
        wait_for("text/Thank you, it was saved."),
    )
    imported(site.folder, recording)
    done = play(script_of(site.folder), rows_file(site.folder, ["name", "kind"], ["Bo", "s"]))
    assert done.statuses == ["succeeded"], done.stdout + done.stderr
    assert site.saved == [{"name": "Bo", "kind": "s"}]


def test_a_step_that_cannot_be_expressed_is_named_and_the_script_will_not_start(rpa, play):
    bot = Bot.named(Workspace(ROOT), "sign")
    next(step for step in bot.steps if step.field == "Full name").target.control = "picker"
    bot.save(Workspace(rpa.folder).bot_file("sign"))
    done = rpa("export", "sign", "--out", "sign.py")
    assert (done.returncode, 'Set "Full name"' in done.stderr) == (1, True)
    assert "NotImplementedError" in play(rpa.folder / "sign.py", TASKS / "sign.csv").stderr
    assert "--force" in rpa("export", "sign", "--out", "sign.py").stderr


@settings(max_examples=150, derandomize=True)
@given(
    st.text(st.characters(exclude_characters="\0")), st.text("ab\"'\\\n#é", min_size=1), st.text()
)
def test_a_template_becomes_an_expression_with_the_same_value(literal, column, cell):
    written = f"{template.escape(literal)}{{x{column}x}}{{secret:PIN}}"
    row = {f"x{column}x": cell}
    expression = compile(ast.parse(code.filled(written), mode="eval"), "script", "eval")
    assert eval(expression, {"row": row, "secret": str.lower}) == literal + cell + "pin"


def test_a_dropdown_that_lists_nothing_until_its_own_box_is_typed_in(site, play):
    site["/"] = form(
        """<span id=l>Owner</span><input type=hidden name=owner id=v>
        <div role=combobox tabindex=0 aria-labelledby=l aria-haspopup=listbox aria-controls=o
          onclick="p.hidden = false" id=c>Choose</div>"""
    ) + (
        """<div id=p hidden><input type=search role=searchbox oninput="o.innerHTML =
          '<li role=option>Ann Reed'"><ul role=listbox id=o
          onclick="v.value = c.innerText = o.innerText; p.hidden = true"></ul></div>"""
    )
    site.record()
    site.train('"Owner" = "{owner}"')
    done = play(script_of(site.folder), rows_file(site.folder, ["owner"], ["Ann Reed"]))
    assert site.saved == [{"owner": "Ann Reed"}], done.stdout + done.stderr
