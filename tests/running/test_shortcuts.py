"""Each way in which a shortcut could lie. Rows 1 and 2 earn them, so the third is the first to use one."""

import itertools
import struct
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from rpa_agent.browser.launch import launcher
from rpa_agent.model.address import Move, origin
from rpa_agent.model.bot import Bot, Detours, Step
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import Cues
from rpa_agent.model.task import Task
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.cells import Cells
from rpa_agent.running.lane import Lane
from rpa_agent.running.turn import Job, Turn
from tests.pages import HANG_UP, SAVED, Reply, form, redirect

NAME = "<label>Name <input name=name></label>"
ALL = "address, sweep, answer"


class Trial:
    """A bot that clicks "New", sets "Name" and presses "Save", on one lane."""

    def __init__(self, site, portal, browsers):
        self.portal = portal
        self.site, self.marks, self.rows = site, [], map("row{}".format, itertools.count(1))
        site["/"], site["/new"] = "<a href=/new>New</a>", form(NAME)
        name = Cues(role="textbox", name="Name", control="text", html_name="name")
        steps = [
            Step(action="click", target=Cues(role="link", name="New"), address="/"),
            Step(action="fill", target=name, field="Name", address="/new"),
            Step(action="submit", target=Cues(role="button", name="Save"), write=True, sends=True),
        ]
        task = Task.model_validate(
            {"site": "app", "fields": {"Name": "{n}"}, "goal": {"text": "was saved"}}
        )
        bot = Bot(id="bot", url=site.url, task=task, steps=steps)
        secrets = Secrets(origin(site.url), None)
        self.job = Job(
            Workspace(site.folder), bot, Move(site.url), None, secrets, Timings(), Detours
        )
        self.lane = Lane(self.job, browsers)

    def row(self, name=None):
        """Its status, and the shortcuts that it took."""
        job, folder = self.job, self.site.folder
        cells = Cells(job.bot.task, {"n": name or next(self.rows)}, job.secrets, Path(), None)
        turn = Turn(job, cells, folder, folder / "row.png", self._mark, lambda progress: None)
        self.attempt = self.portal.call(self.lane.attempt, turn)
        used = [e.what for e in self.attempt.trail if e.what.startswith("shortcuts: ")]
        return self.attempt.outcome.status, "".join(used).removeprefix("shortcuts: ")

    def _mark(self, step):
        self.marks.append(len(self.site.saved))
        return True

    def earn(self, expected=ALL):
        rows = [self.row() for _ in range(3)]
        assert rows == [("succeeded", ""), ("succeeded", ""), ("succeeded", expected)]

    @property
    def names(self):
        return [sent["name"] for sent in self.site.saved]


@pytest.fixture(scope="module")
def browsers():
    """The loop has a thread of its own, so that other tests can start theirs."""
    opening = launcher(Settings(patience=0.6))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as launch:
        yield portal, launch


@pytest.fixture
def bot(site, browsers, monkeypatch):
    """With no head start, so that a test can change the form between two rows."""
    monkeypatch.setattr("rpa_agent.running.lane.HEAD_START_S", 0)
    trial = Trial(site, *browsers)
    with trial.portal.wrap_async_context_manager(trial.lane):
        yield trial


def test_shortcuts_send_what_the_plain_way_sends_after_the_mark(site, bot):
    bot.earn()
    site.requests.clear()
    assert bot.row("<b>Zoë</b> & co") == ("succeeded", ALL)
    assert [request.path for request in site.requests] == ["/new", "/save"]
    assert "POST answered 200" in [event.what for event in bot.attempt.trail]
    bot.job.shortcuts = False
    assert bot.row("<b>Zoë</b> & co") == ("succeeded", "")
    assert site.saved[0] == site.saved[1] == {"name": "<b>Zoë</b> & co"}
    assert bot.marks[-2:] == [0, 1]


def test_the_next_form_is_opened_after_the_verdict_and_used_only_while_fresh(
    site, bot, monkeypatch
):
    monkeypatch.setattr("rpa_agent.running.lane.HEAD_START_S", 60)
    site["/new"] = lambda request: form(f"{NAME}<input type=hidden name=n value={len(site.saved)}>")
    bot.earn()
    for fresh_for, loads in ((60, 1), (0, 2)):
        monkeypatch.setattr("rpa_agent.running.sprinter.HEAD_START_S", fresh_for)
        assert bot.row() == ("succeeded", ALL)
        assert "".join(r.path for r in site.requests).split("/save")[-2] == "/new" * loads
    assert [sent["n"] for sent in site.saved] == list("01234")


def test_a_new_version_of_the_bot_earns_them_again(bot):
    bot.earn()
    bot.job.bot = bot.job.bot.model_copy()
    bot.earn()


def test_one_time_tokens_are_fresh_in_the_form_and_from_a_script(site, bot):
    tokens = map(str, itertools.count())
    site["/token"] = lambda request: Reply(next(tokens).encode())
    site["/new"] = lambda request: form(
        f"{NAME}<input type=hidden name=a value={next(tokens)}><input type=hidden name=b id=b>"
        "<script>fetch('/token').then(async (answer) => b.value = await answer.text())</script>"
    )
    assert [bot.row() for _ in range(5)][3:] == [("succeeded", ALL)] * 2
    assert len({sent[name] for sent in site.saved for name in "ab"}) == 10


def test_what_a_form_reads_and_sends_back_is_never_old(site, bot):
    site["/batch"] = lambda request: Reply(b"%d" % (len(site.saved) // 6))
    site["/new"] = form(
        f"{NAME}<input type=hidden name=batch id=b>"
        "<script>fetch('/batch').then(async (answer) => b.value = await answer.text())</script>"
    )
    assert [bot.row() for _ in range(7)][5] == ("succeeded", ALL)
    assert [sent["batch"] for sent in site.saved] == list("0000001")


def test_a_list_that_the_form_loads_is_asked_for_again_when_a_row_needs_more(site, bot):
    site["/taken"] = Reply(b"nobody")
    site["/new"] = form(
        NAME + "<script>fetch('/taken').then(async (answer) => "
        "document.forms[0][0].pattern = `(?!${await answer.text()}).*`)</script>"
    )
    bot.earn()
    bot.row()
    site.requests.clear()
    assert bot.row() == ("succeeded", ALL)
    assert "/taken" not in [request.path for request in site.requests]
    assert bot.row("nobody")[0] == "rejected"
    site["/taken"] = Reply(b"somebody")
    assert bot.row("nobody")[0] == "succeeded"


def test_a_form_that_differs_when_its_address_is_opened_is_reached_by_clicks(site, bot):
    site["/new"] = lambda request: form(
        f"{NAME}<input type=hidden name=via value='{request.headers['Referer']}'>"
    )
    assert [bot.row() for _ in range(4)][-1] == ("succeeded", "sweep, answer")
    assert {sent["via"] for sent in site.saved} == {site.url}


def test_a_link_that_redirects_is_always_followed(site, bot):
    site["/"], site["/start"] = "<a href=/start>New</a>", redirect("/new")
    bot.earn("sweep, answer")


@pytest.mark.parametrize(
    "script",
    [
        "oninput = () => { clearTimeout(window.t); t = setTimeout(copy, 300) }",
        "oninput = () => { at = Date.now(); (function check() "
        "{ Date.now() - at < 200 ? setTimeout(check, 200) : copy() })() }",
        "oninput = () => requestAnimationFrame(() => requestAnimationFrame(copy))",
        "const soon = (work) => () => requestAnimationFrame(work); oninput = soon(soon(soon(copy)))",
    ],
)
def test_the_pages_own_late_work_is_done_for_each_row(site, bot, script):
    site["/new"] = form(
        f"{NAME}<input type=hidden name=slug id=slug><script>{script}\n"
        "function copy() { slug.value = document.forms[0][0].value }</script>"
    )
    assert [bot.row()[0] for _ in range(4)] == ["succeeded"] * 4
    assert [sent["slug"] for sent in site.saved] == bot.names


def test_a_value_left_over_from_the_last_row_is_not_sent(site, bot):
    def page(request):
        left = bot.names[-1] if len(site.saved) > 2 and not request.headers["Referer"] else ""
        return form(f"{NAME}<label>Note <input name=note value='{left}'></label>")

    site["/new"] = page
    bot.earn()
    assert bot.row()[0] == "succeeded"
    assert {sent["note"] for sent in site.saved} == {""}


@pytest.mark.parametrize(
    "leaves", ["localStorage.draft = event.target.value", "fetch('/draft', {method: 'POST'})"]
)
def test_a_form_that_keeps_drafts_is_never_filled_for_a_test(site, bot, leaves):
    site["/new"] = form(f"{NAME}<script>oninput = (event) => {leaves}</script>")
    assert not any("sweep" in bot.row()[1] for _ in range(3))
    assert [request.path for request in site.requests].count("/new") == 3


@pytest.mark.parametrize(
    ("changed", "status"),
    [
        ("<label>Owner <input name=name></label>", "failed"),
        ("<label>Name <select name=name><option>row4</select></label>", "failed"),
        ("<label>Name <input name=name readonly></label>", "failed"),
        (NAME + "<label>Owner <input name=owner required></label>", "rejected"),
    ],
)
def test_a_changed_form_is_left_to_the_plain_way(site, bot, changed, status):
    bot.earn()
    site["/new"] = form(changed)
    assert bot.row() == (status, "")
    assert len(site.saved) == 3


def test_fields_whose_captions_are_swapped_are_not_taken_for_the_old_ones(site, bot):
    table = "<table><tr><th>{}<td><input name=name><tr><th>{}<td><input name=other></table>"
    site["/new"] = form(table.format("Name", "Other"))
    bot.earn()
    site["/new"] = form(table.format("Other", "Name"))
    bot.row()
    assert "row4" not in bot.names


def test_a_second_button_of_the_same_name_is_not_taken_for_the_first(site, bot):
    bot.earn()
    site["/new"] = form(NAME + "<button type=button onclick='fetch(`/other`)'>Save</button>")
    bot.row()
    assert "/other" not in [request.path for request in site.requests]


def test_the_pages_validation_and_its_changes_to_other_fields_still_stop_a_row(site, bot):
    site["/new"] = form(
        f"{NAME}<label>Admin <input type=checkbox name=admin id=admin></label><script>"
        "oninput = ({target}) => { admin.checked = target.value == 'root';"
        "target.setCustomValidity(target.value == 'x' ? 'Too short' : '') }</script>"
    )
    bot.earn()
    assert [bot.row(name)[0] for name in ("x", "root", "fine")] == [
        "rejected",
        "failed",
        "succeeded",
    ]
    assert bot.names[3:] == ["fine"]


def test_answers_that_are_not_like_the_earlier_ones_are_rendered(site, bot):
    page = "<style>.off {{ display: none }}</style><div class={}><p>{}</p></div>{}".format
    good = page("on", "It was saved", "")
    site["POST /save"] = good
    bot.earn()
    for answer, status in [
        (page("off", "It was saved", ""), "needs_review"),
        (good.replace("<p>", "<p style='opacity: 0'>"), "needs_review"),
        (good.replace(".off", ".on"), "needs_review"),
        (page("on", "Nothing was saved", ""), "needs_review"),
        (good + "<script>document.body.innerHTML = 'Undone'</script>", "needs_review"),
        (good + form(NAME + "<p class=error>Taken</p>"), "needs_review"),
        (form(NAME + "<p class=error>Taken</p>"), "rejected"),
        (Reply(good, 502), "needs_review"),
        (HANG_UP, "needs_review"),
    ]:
        site["POST /save"] = answer
        assert bot.row()[0] == status, answer
    site["POST /save"] = good
    assert bot.row()[1].endswith("answer")
    assert len(bot.names) == len(set(bot.names)) == 13


def test_another_rows_message_does_not_count(site, bot):
    bot.job.bot.task.goal.text = "{n} was saved"
    site["POST /save"] = lambda request: f"<p>{request.form['name']} was saved</p>"
    bot.earn()
    site["POST /save"] = "<p>row3 was saved</p>"
    assert bot.row()[0] == "needs_review"
    bot.job.bot.task.goal.text = "was saved"
    site["/new"] = "<p>row3 was saved</p>" + form(NAME)
    assert bot.row()[0] == "needs_review"


@pytest.mark.parametrize(
    "answer",
    [
        "<p id=p></p><script>if (location.hash == '#ok') p.textContent = 'It was saved'</script>",
        "<p id=p style='display: none'>It was saved</p>"
        "<script>if (location.hash == '#ok') p.style.display = ''</script>",
    ],
)
def test_a_message_that_a_script_draws_or_reveals_is_always_rendered(site, bot, answer):
    site["/done"], site["POST /save"] = answer, redirect("/done#ok")
    bot.earn("address, sweep")
    site["POST /save"] = redirect("/done#no")
    assert bot.row()[0] == "needs_review"


@pytest.mark.parametrize(
    "finisher",
    [
        "<script>fetch('/finish', {method: 'POST'})</script>",
        "<script>navigator.sendBeacon('/finish')</script>",
        "<script>fetch('/finish')</script>",
        "<img src=/finish>",
        "<iframe src=/finish></iframe>",
    ],
)
def test_an_answer_page_that_finishes_the_job_does_so_once_for_each_row(site, bot, finisher):
    site["POST /save"], site["/finish"] = SAVED + finisher, "Done"
    assert [bot.row()[0] for _ in range(4)] == ["succeeded"] * 4
    assert [request.path for request in site.requests].count("/finish") == 4


def test_an_answer_whose_script_hears_something_new_is_rendered(site, bot):
    site["/state"] = Reply(b"ok")
    site["POST /save"] = (
        f"{SAVED}<script>fetch('/state').then(async (answer) => "
        "await answer.text() == 'ok' || document.body.replaceChildren('Undone'))</script>"
    )
    bot.earn()
    site["/state"] = Reply(b"undone")
    assert bot.row()[0] == "needs_review"


def test_extracted_values_are_the_rows_own(site, bot):
    wanted = {"a": "Number", "b": {"pattern": r"code (\w+)"}, "c": {"url": r"done/(\d+)"}}
    task = Task.model_validate(
        {**bot.job.bot.task.model_dump(exclude_defaults=True), "extract": wanted}
    )
    bot.job.bot = bot.job.bot.model_copy(update={"task": task})
    site["POST /save"] = lambda request: redirect(f"/done/{len(site.saved)}")
    site["/done/*"] = lambda r: (
        f"{SAVED}<dl><dt>Number<dd>N{r.path[-1]}</dl>With code c{r.path[-1]}"
    )
    bot.earn()
    assert bot.attempt.outcome.extracted == {"a": "N3", "b": "c3", "c": "3"}


def test_a_request_to_slow_down_is_passed_on(site, bot):
    bot.earn()
    site["/new"] = Reply("Slow down", 429, {"Retry-After": "7"})
    site.requests.clear()
    assert (bot.row()[0], bot.attempt.wait, len(site.requests)) == ("failed", 7, 1)
    site["/new"], site["POST /save"] = form(NAME), Reply(SAVED, 429, {"Retry-After": "9"})
    assert (bot.row()[0], bot.attempt.wait) == ("needs_review", 9)


def test_a_row_that_fails_on_a_shortcut_has_a_picture_of_the_whole_page(site, bot):
    bot.earn()
    site["POST /save"] = Reply("Broken", 500)
    bot.row()
    assert struct.unpack(">II", Path(bot.attempt.outcome.screenshot).read_bytes()[16:24]) == (
        1440,
        1000,
    )


def test_a_wizard_of_many_controls_gets_the_same_from_either_way(site):
    (site.folder / "a.txt").write_text("text")
    site["/"] = f"""<form method=post action=/save enctype=multipart/form-data>
        <div id=one>{NAME}<label>File <input type=file name=file></label>
        <button type=button onclick="one.hidden = true; two.hidden = false">Next</button></div>
        <div id=two hidden><label>Size <select name=size><option>S<option>M<option>L</select></label>
        <label>Gift <input type=checkbox name=gift checked></label>
        <label>Due <input type=date name=due></label><button>Save</button></div></form>"""
    file = site.folder / "a.txt"
    rows = [
        {"Name": f"n{n}", "File": file, "Size": size, "Gift": gift, "Due": f"2030-01-0{n + 1}"}
        for n, (size, gift) in enumerate([("M", "no"), ("L", "no"), ("", "no"), ("L", "yes")])
    ]
    site.record()
    site.train("\n".join(f'{name} = "{{{name}}}"' for name in rows[0]), top='key = "Name"')
    site.run(*rows)
    site.run(*rows[2:], again=["n2", "n3"], plain=True)
    assert len(site.saved) == 6 and site.saved[2:4] == site.saved[4:]
