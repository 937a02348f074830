"""At most once, and a verdict that is true."""

import sqlite3
import threading
from contextlib import closing

import pytest

import rpa_agent
from rpa_agent.browser.tab import PageChanged, Tab
from tests.pages import HANG_UP, SAVED, Reply, form, redirect

NAME = "<label>Name <input name=name></label>"
FIELDS = 'Name = "{n}"'


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def ledger_statuses(site):
    with closing(sqlite3.connect(site.folder / ".rpa" / "ledger.sqlite3")) as db:
        return [status for (status,) in db.execute("SELECT status FROM rows")]


@pytest.fixture
def ready(site):
    """A bot that has succeeded once."""
    assert site.do(form(NAME), FIELDS, {"n": "first"}) == ["succeeded"]
    site.requests.clear()
    return site


def test_the_mark_is_stored_before_an_autosave_leaves(site):
    seen = []
    site["POST /draft"] = lambda request: seen.append(ledger_statuses(site)) or ""
    page = form(NAME) + "<script>oninput = () => fetch('/draft', {method: 'POST'})</script>"
    assert site.do(page, FIELDS, {"n": "a"}) == ["succeeded"]
    assert seen == [["sending"]]


def test_a_press_that_is_a_get_is_a_write_too(site):
    site["/save"] = SAVED
    site.do(f"<form action=/save>{NAME}<button>Save</button></form>", FIELDS, {"n": "a"})
    site.run({"n": "a"})
    assert [r.query for r in site.requests if r.path == "/save"] == [{"name": "a"}]


def test_a_submit_that_times_out_is_never_sent_again(ready, monkeypatch):
    monkeypatch.setenv("RPA_TIMEOUT", "2")
    done = threading.Event()
    ready["POST /save"] = lambda request: done.wait(30) and SAVED
    assert statuses(ready.run({"n": "a"}) + ready.run({"n": "a"})) == ["needs_review"] * 2
    done.set()
    assert ready.saved == [{"name": "a"}]


def test_the_browser_does_not_resend_a_write_whose_connection_broke(ready):
    ready["/"] = form(NAME) + "<img src=/a><img src=/b><img src=/c>"
    ready["POST /save"] = HANG_UP
    assert statuses(ready.run({"n": "a"})) == ["needs_review"]
    assert ready.saved == [{"name": "a"}]


def test_a_write_to_the_apps_api_on_another_origin(site):
    site["POST /save"] = Reply(SAVED, headers={"Access-Control-Allow-Origin": "*"})
    page = f"""{NAME}<button onclick="fetch('{site.other_origin}/save', {{method: 'POST'}})
        .then((answer) => answer.text()).then((text) => document.body.innerHTML = text)">Save</button>"""
    assert site.do(page, FIELDS, {"n": "a"}) == ["succeeded"]


def test_a_run_killed_after_its_write_does_not_send_it_again(ready, rpa):
    (ready.folder / "rows.csv").write_text("n\na\nb\n")
    ready["POST /save"] = lambda request: (request.form["name"] == "a" and process.kill()) or SAVED
    with rpa.start("run", "job", "--data", "rows.csv") as process:
        process.communicate()
    again = rpa("run", "job", "--data", "rows.csv")
    assert [line.split(",")[1] for line in again.stdout.splitlines()[1:]] == [
        "needs_review",
        "succeeded",
    ]
    assert ready.saved == [{"name": "a"}, {"name": "b"}]


def test_two_runs_at_once_send_each_row_once(ready, rpa):
    (ready.folder / "rows.csv").write_text("n\n" + "\n".join(map(str, range(12))))
    runs = [rpa.start("run", "job", "--data", "rows.csv", "--workers", 2) for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert sorted(int(form["name"]) for form in ready.saved) == list(range(12))
    assert [output.count("succeeded") for output in outputs] == [12, 12]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (form(NAME + "<p class=error>That name is taken.</p>"), "rejected"),
        (Reply(form(NAME + "<p role=alert>Name is invalid</p>"), 422), "rejected"),
        (form(NAME + "<p class=error>Nothing was saved.</p>"), "rejected"),
        (Reply(form(NAME + "<p class=error>Oops</p>"), 502), "needs_review"),
        (Reply(SAVED, 500), "needs_review"),
        ("<p class=error>Something else</p>", "needs_review"),
        (form(NAME), "needs_review"),
        ("<p>Sorry, nothing was saved.</p>", "needs_review"),
        ("<p hidden>It was saved</p><p style='opacity:0'>was saved</p>", "needs_review"),
        ("<textarea>was saved</textarea>", "needs_review"),
        ("<script>setTimeout(() => document.write('It was saved'), 900)</script>", "succeeded"),
    ],
)
def test_the_answer_decides_the_status(ready, answer, status):
    ready["POST /save"] = answer
    assert statuses(ready.run({"n": "a"})) == [status]


def test_a_wizard_that_goes_back_to_the_step_at_fault_rejects_the_row(ready):
    step = f"<form id=wizard method=post action=/save>{NAME}<button>Save</button></form>"
    earlier = "<form id=wizard><input name=email><p class=error>Bad address</p></form>"
    ready["/"], ready["POST /save"] = step, Reply(earlier, 422)
    assert statuses(ready.run({"n": "a"})) == ["rejected"]


def test_a_button_that_has_moved_to_another_form_is_not_pressed(site):
    button = "<button id=go name=go formmethod=post formaction=/save>Save</button>"
    site["/"] = f"<form id=old>{NAME}{button}</form>"
    site.record()
    site.train(FIELDS)
    site["/"] = f"<form id=one>{NAME}</form><form id=two>{button}</form>"
    [outcome] = site.run({"n": "a"}, strict=True)
    assert "not in the form that was filled" in outcome.message
    assert site.saved == []


def test_an_echo_of_the_input_is_no_success(ready):
    ready["POST /save"] = lambda request: f"<p>Preview of {request.form['name']}</p>"
    assert statuses(ready.run({"n": "it was saved"})) == ["needs_review"]


def test_a_plain_page_that_refuses_the_input_by_name_is_no_success(site):
    site["POST /save"] = lambda request: f"<p>{request.form['name']} already exists</p>"
    assert site.do(form(NAME), FIELDS, {"n": "Dana"}, goal='text = "{n}"') == ["needs_review"]


def test_a_form_that_a_script_resets_after_saving_is_not_a_rejection(site):
    page = f"""<div id=box>{NAME}</div><button onclick="save()">Save</button><script>
        async function save() {{ await fetch('/save', {{method: 'POST'}});
          box.innerHTML = `{NAME}<p class=error>Name is required</p>`;
          setTimeout(() => document.body.append('It was saved'), 1000) }}</script>"""
    assert site.do(page, FIELDS, {"n": "a"}) == ["succeeded"]


def test_a_path_that_turns_out_to_write_is_not_run_again(site):
    site["/report"] = "<p>It was saved</p>"
    site.do("<a href=/report>Report</a>", "", top='via = ["Report"]')
    site["/report"] = "<p>It was saved</p><script>fetch('/save', {method: 'POST'})</script>"
    assert statuses(site.run() + site.run()) == ["succeeded"] * 2
    assert len(site.saved) == 1


def test_the_last_rows_message_does_not_count(ready):
    ready["/"], ready["POST /save"] = SAVED + form(NAME), redirect("/")
    assert statuses(ready.run({"n": "a"})) == ["needs_review"]


def test_a_message_shown_before_the_server_has_agreed_does_not_count(site):
    page = f"""{NAME}<button onclick="fetch('/save', {{method: 'POST'}});
        document.body.append('It was saved')">Save</button>"""
    site["POST /save"] = Reply("", 409)
    assert site.do(page, FIELDS, {"n": "a"}) == ["needs_review"]


def test_a_scripts_own_validity_check_is_no_refusal(ready):
    ready["POST /save"] = SAVED + "<input required id=x><script>x.checkValidity()</script>"
    assert statuses(ready.run({"n": "a"})) == ["succeeded"]


def test_the_browsers_own_validation_rejects_the_row(site):
    page = form("<label>Name <input name=name type=email></label>")
    assert site.do(page, FIELDS, {"n": "no at sign"}) == ["rejected"]
    assert site.saved == []


def test_a_mistyped_goal_costs_one_row(site):
    rows = [{"n": name} for name in "abc"]
    assert site.do(form(NAME), FIELDS, *rows, goal='text = "was savde"') == [
        "needs_review",
        "failed",
        "failed",
    ]
    assert len(site.saved) == 1


def test_a_rejected_row_is_tried_again_only_when_it_changes(site):
    site["POST /save"] = form(NAME + "<p class=error>No</p>")
    site.do(form(NAME), FIELDS, {"id": 1, "n": "a"}, top='key = "id"')
    site.run({"id": 1, "n": "a"})
    site.run({"id": 1, "n": "b"})
    assert site.saved == [{"name": "a"}, {"name": "b"}]


def test_a_key_sent_with_other_values_needs_review_until_named(site):
    site.do(form(NAME), FIELDS, {"id": 1, "n": "a"}, top='key = "id"')
    assert statuses(site.run({"id": 1, "n": "b"})) == ["needs_review"]
    assert statuses(site.run({"id": 1, "n": "b"}, again=["1"])) == ["succeeded"]
    with pytest.raises(rpa_agent.InputError, match="same key"):
        site.run({"id": 2, "n": "c"}, {"id": 2, "n": "d"})
    assert site.saved == [{"name": "a"}, {"name": "b"}]


def test_equal_rows_are_each_sent_and_an_edited_one_stops_the_run(ready):
    rows = ready.folder / "rows.csv"

    def run(text, **options):
        rows.write_text(text)
        return rpa_agent.run("job", rows, workspace=ready.folder, **options)

    run("n\na\na\nb\n")
    with pytest.raises(rpa_agent.InputError, match="line 4"):
        run("n\na\na\nB\n")
    run("n\nb\na\na\nc\n")
    assert [form["name"] for form in ready.saved] == ["a", "a", "b", "c"]


def test_retraining_renaming_and_a_new_key_keep_the_ledger(ready):
    ready.train(FIELDS, top='key = "n"')
    (ready.folder / "policies" / "job").rename(ready.folder / "policies" / "renamed")
    result = rpa_agent.run("renamed", [{"n": "first"}], workspace=ready.folder)
    assert (result.counts, ready.saved) == ({"succeeded": 1}, [])


def test_a_dry_run_sends_nothing(ready):
    ready["/"] = form(NAME) + "<script>oninput = () => fetch('/draft', {method: 'POST'})</script>"
    assert statuses(ready.run({"n": "a"}, dry_run=True)) == ["ready"]
    assert (ready.writes, ledger_statuses(ready)) == ([], ["succeeded"])


def test_a_failed_row_is_tried_again_after_a_pause(site):
    site["/new"] = form(NAME)
    site.do("<a href=/new>New</a>", FIELDS, {"n": "a"})
    answers = [form(NAME), Reply("", 503)]
    site["/new"] = lambda request: answers.pop()
    assert statuses(site.run({"n": "b"})) == ["succeeded"]


def test_secrets_are_stored_and_printed_nowhere(site, rpa):
    secret, cell = "Planted-secret-1", "Planted-cell-2"
    page = "<label>PIN <input type=password name=pin></label><label>Key <input name=key></label>"
    site["/"] = form(page)
    site["POST /save"] = lambda r: form(
        f"{page}<p class=error>Bad: {r.form['pin']} {r.form['key']}"
    )
    site.record()
    site.train('PIN = "{pin}"\nKey = "{secret:KEY}"')
    rows = site.folder.parent / f"{site.folder.name}-rows.csv"
    rows.write_text(f"pin\n{cell}\n")
    done = rpa("run", "job", "--data", rows, "--out", "out.csv", env={"RPA_SECRET_KEY": secret})
    assert site.saved == [{"pin": cell, "key": secret}]
    stored = b"".join(path.read_bytes() for path in site.folder.rglob("*") if path.is_file())
    assert b"rejected,Bad: ******** ********" in stored
    assert b"Planted" not in stored + (done.stdout + done.stderr).encode()
    assert (site.folder / ".rpa").stat().st_mode & 0o777 == 0o700


def test_a_click_that_is_reported_lost_after_it_landed_is_not_repeated(ready, monkeypatch):
    click = Tab.click

    async def lost(tab, ref, **options):
        await click(tab, ref, **options)
        raise PageChanged("the page changed under the bot.")

    monkeypatch.setattr(Tab, "click", lost)
    ready["POST /save"] = SAVED + form(NAME)
    assert statuses(ready.run({"n": "a"})) == ["succeeded"]
    assert ready.saved == [{"name": "a"}]
