"""What a recording becomes, with no browser."""

import copy
import csv
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace
from rpa_agent.recording.importing import import_recording
from tests.recording.import_samples import (
    change,
    click,
    imported,
    key,
    navigate,
    recorder,
    side,
    stored_bytes,
    wait_for,
)

URL = "https://app.example"
START = navigate(f"{URL}/")
SAVE = click("aria/Save", "#save")
quick = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def plan(result):
    return [step.describe(result.bot.task) + "!" * step.write for step in result.bot.steps]


def row(result):
    with result.row.open(newline="", encoding="utf-8") as file:
        [only] = csv.DictReader(file)
    return only


def test_focus_clicks_tabs_and_corrections_fold_away(tmp_path):
    note = ("aria/Note", "#note")
    steps = [click(*note), change("a", *note), key("Enter"), change("a\nb", *note), key("Tab")]
    result = imported(tmp_path, recorder(START, *steps, change("", "#old"), key("Enter")))
    assert plan(result) == ['Set "Note" to {note}', 'Clear "old"', "Press the key Enter!"]
    assert (row(result), result.noise, result.left_out) == ({"note": "a\nb"}, 8, [])


def test_selectors_go_from_names_to_generated_ids(tmp_path):
    best_first = ["aria/Open", "text/Open", "#open", "xpath///*[@id='open']", "li:nth-child(2)"]
    result = imported(tmp_path, recorder(START, click("#ember412", *best_first[::-1])))
    assert list(result.bot.steps[0].selectors) == [*best_first, "#ember412"]


def test_a_suggestion_becomes_the_value(tmp_path):
    steps = [change("Ber", "aria/City"), click('aria/Berlin[role="option"]'), SAVE]
    result = imported(tmp_path, recorder(START, *steps))
    assert (plan(result), row(result)) == (
        ['Set "City" to {city}', 'Press "Save"!'],
        {"city": "Berlin"},
    )


@pytest.mark.parametrize(
    "selector",
    ["aria/Passwort", "#newPwd", "input[type=password]", "aria/PIN", "#api_key", "#otp", "#cvv"],
)
def test_a_secret_fields_value_is_stored_nowhere(tmp_path, selector):
    steps = [
        change("opensesame", selector, "text/opensesame"),
        change("opensesame", "#again"),
        SAVE,
    ]
    result = imported(tmp_path, recorder(navigate(f"{URL}/users/new"), *steps))
    assert len(result.secrets) == 1
    assert result.bot.task.secrets == result.secrets
    assert b"opensesame" not in stored_bytes(tmp_path)


@pytest.mark.parametrize("selector", ["aria/Passenger", "#shipping", "#password-form > #name"])
def test_a_field_that_only_sounds_secret_is_a_column(tmp_path, selector):
    result = imported(tmp_path, recorder(START, change("Ann", selector), SAVE))
    assert list(row(result).values()) == ["Ann"]


def test_credentials_and_tokens_in_addresses_become_secrets(tmp_path):
    start = navigate("https://ann:open%40sesame@app.example/in?access_token=t0ken-value&tab=2")
    result = imported(tmp_path, recorder(start, navigate(f"{URL}/r/9f8a7b6c5d4e3f2a1b0c9d8e")))
    assert (result.bot.url, result.bot.sign_in.user) == (f"{URL}/", "ann")
    assert plan(result) == [
        "Open /in?access_token={secret:JOB_ACCESS_TOKEN}&tab=2",
        "Open /r/{secret:JOB_TOKEN}",
    ]
    assert not any(part in stored_bytes(tmp_path) for part in (b"sesame", b"t0ken", b"9f8a7b"))


def test_a_sign_in_of_two_steps_with_a_code_is_taken_out(tmp_path):
    recording = recorder(
        START,
        click("aria/Log in", leads_to=f"{URL}/session"),
        change("ann", "#f1"),
        click("aria/Next"),
        change("opensesame", "#f2"),
        click("aria/Remember me"),
        click("aria/Go"),
        change("492817", "aria/Verification code"),
        key("Enter", leads_to=f"{URL}/home"),
        click("aria/Reports"),
    )
    result = imported(tmp_path, recording)
    assert plan(result) == ["Open /home", 'Click "Reports"']
    assert (result.bot.sign_in.user, result.secrets) == ("ann", ["JOB_PASSWORD", "JOB_TOTP"])
    assert not any(part in stored_bytes(tmp_path) for part in (b"sesame", b"492817"))


def test_an_unnamed_password_in_a_sign_in_of_three_fields_is_a_secret(tmp_path):
    steps = [change("acme", "#f1"), change("ann", "#f2"), change("opensesame", "#f3")]
    result = imported(tmp_path, recorder(START, *steps, click("aria/Sign in")))
    assert (result.bot.sign_in, row(result)) == (None, {"f1": "acme", "f2": "ann"})
    assert b"sesame" not in stored_bytes(tmp_path)


def test_a_form_that_makes_an_account_is_no_sign_in(tmp_path):
    steps = [change("bob", "aria/Login"), change("opensesame", "aria/Password"), SAVE]
    result = imported(tmp_path, recorder(navigate(f"{URL}/users/new"), *steps))
    assert result.bot.sign_in is None
    assert plan(result)[-1] == 'Press "Save"!'
    assert "JOB_PASSWORD" not in result.secrets


def test_each_form_that_leads_on_is_a_write_and_a_search_is_not(tmp_path):
    recording = recorder(
        START,
        change("ann", "aria/Search"),
        key("Enter", leads_to=f"{URL}/?q=ann"),
        change("Tea", "aria/Item"),
        click("aria/Next", leads_to=f"{URL}/two"),
        change("Friday", "aria/Day"),
        click("aria/Gift wrap"),
        SAVE,
        click("aria/Account menu"),
        click("aria/Sign out"),
    )
    result = imported(tmp_path, recording)
    assert [step for step in plan(result) if "!" in step] == ['Press "Next"!', 'Press "Save"!']
    assert result.bot.steps[-1].write
    assert [note.number for note in result.left_out] == [11, 12]


@pytest.mark.parametrize(
    ("reached", "shown", "url", "text"),
    [
        ("/orders/8812/view?t=1", "Order #8812 for Ann Lee is in", "/orders/", "for {name} is in"),
        ("/people/Ann%20Lee", "{Saved}", "/people/{name}", "{{Saved}}"),
        ("/people/ann-lee", "8812", "/people/", None),
        ("/", "", None, None),
    ],
)
def test_the_goal_keeps_nothing_of_one_record(tmp_path, reached, shown, url, text):
    steps = [
        change("Ann Lee", "#name"),
        click("#go", leads_to=URL + reached),
        wait_for(f"text/{shown}"),
    ]
    goal = imported(tmp_path, recorder(START, *steps)).bot.task.goal
    assert (goal.url, goal.text) == (url, text)


def test_a_value_is_known_in_the_goal_however_the_page_spells_it(tmp_path):
    steps = [change("Zoe\u0308  King", "#name"), SAVE, wait_for("text/Zoë King was added")]
    assert imported(tmp_path, recorder(START, *steps)).bot.task.goal.text == "{name} was added"


def test_goal_text_may_only_use_the_bots_columns(tmp_path):
    recording = recorder(START, change("Ann", "#name"), SAVE)
    assert imported(tmp_path, recording, goal_text="Hi {name}").bot.task.goal.text == "Hi {name}"
    with pytest.raises(InputError, match='columns "name"'):
        imported(tmp_path, recording, goal_text="Hi {nmae}")


@pytest.mark.parametrize(
    "gap",
    [
        ("times", "3"),
        ("runScript", "document.forms[0].pin.value = 'opensesame'"),
        ("dragAndDropToObject", "id=a", "id=b"),
        ("doubleClick", "id=cell"),
        ("open", "https://other.example/"),
        ("click", "id=${unknown}"),
        ("run", "job"),
    ],
)
def test_a_step_that_matters_stops_the_import_until_it_is_accepted(tmp_path, gap):
    recording = side(URL, ("open", "/"), ("type", "id=name", "Ann"), gap, ("click", "id=save"))
    with pytest.raises(InputError, match=rf"Step 3 \({gap[0]}\)") as refusal:
        imported(tmp_path, recording)
    assert "opensesame" not in str(refusal.value)
    assert not (tmp_path / "policies").exists()
    assert [n.number for n in imported(tmp_path, recording, accept_gaps=True).left_out] == [3]


def test_variables_called_tests_and_stored_text_carry_over(tmp_path):
    recording = side(
        URL,
        ("run", "start"),
        ("runScript", "window.scrollTo(0,0)"),
        ("type", "id=name", "Dr ${who}"),
        ("addSelection", "id=tags", "label=Red"),
        ("addSelection", "id=tags", "label=Blue"),
        ("click", "id=save"),
        ("assertConfirmation", "Save Dr Ann?"),
        ("webdriverChooseOkOnVisibleConfirmation",),
        ("storeText", ["css=p", "xpath=//p[contains(.,'Ticket T-104')]"], "ticket"),
        ("storeTitle", "", "title"),
        start=[("open", "/new"), ("store", "Ann", "who")],
    )
    result = imported(tmp_path, recording)
    assert (result.bot.url, row(result)) == (f"{URL}/new", {"name": "Dr Ann", "tags": "Red; Blue"})
    assert result.bot.steps[-1].confirm == "Save {}?"
    assert result.bot.task.extract["ticket"].pattern == r"Ticket\ T\-\d+"
    assert [note.command for note in result.left_out] == ["storeTitle"]


def test_a_computed_value_has_to_come_from_the_rows(tmp_path):
    made = ("executeScript", "return 'a' + Date.now()", "name")
    commands = [("open", "/"), ("type", "id=name", "${name}"), ("click", "id=save")]
    imported(tmp_path, side(URL, commands[0], ("store", "Ann", "name"), *commands[1:]))
    result = imported(tmp_path, side(URL, commands[0], made, *commands[1:]))
    assert (result.bot.task.columns, result.row) == (["name"], None)
    assert not Workspace(tmp_path).recorded_row("job").exists()


def test_a_test_is_chosen_by_name(tmp_path):
    recording = side(URL, ("open", "/a"), other=[("open", "/b")])
    assert imported(tmp_path, recording).other_tests == ["other"]
    assert imported(tmp_path, recording, test="other").bot.url == f"{URL}/b"
    with pytest.raises(InputError, match=r'no test "third"\. Its tests: "job", "other"'):
        imported(tmp_path, recording, test="third")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "not JSON"),
        (b'{"steps": [{"type": "change", "value": "opensesame', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"name": "package"}', "neither"),
        (b'{"steps": [{"type": "change", "value": ["opensesame"]}]}', "steps.0.value"),
        (b'{"steps": [{"type": "navigate", "url": "file:///etc/passwd"}]}', "http"),
        (b'{"steps": [' + b'{"type": "scroll"},' * 3000 + b"{}]}", "at most 2000"),
        (b" " * 9 * 2**20, "limit"),
    ],
    ids=range(8),
)
def test_an_unusable_file_gets_one_message(tmp_path, content, said):
    (file := tmp_path / "job.json").write_bytes(content)
    with pytest.raises(InputError, match=said) as refusal:
        import_recording(Workspace(tmp_path), file, "job")
    assert str(refusal.value).startswith(str(file))
    assert "opensesame" not in str(refusal.value)


WHOLE = [
    recorder(
        navigate(f"{URL}/login"),
        change("ann", "#user"),
        change("opensesame", "#password"),
        key("Enter", leads_to=f"{URL}/"),
        change("Tea", ["aria/Form", "aria/Item"], frame=[0]),
        click("aria/Tea", leads_to=f"{URL}/items/4"),
        navigate(f"{URL}/?q=Tea"),
        wait_for("text/Tea is in"),
    ),
    side(
        URL,
        ("open", "/"),
        ("store", "Tea", "item"),
        ("sendKeys", "id=item", "${item}${KEY_ENTER}"),
        ("assertPrompt", "Why?"),
        ("answerPrompt", "Thirst"),
        ("assertText", "css=p", "Tea is in"),
        ("storeText", "linkText=Tea no 4", "number"),
    ),
]
AWKWARD = st.text('ab1 {}$"[]/\\:=#@*\n') | st.sampled_from(["http://[", '["', "${item}", "{Tea}"])
JUNK = st.recursive(st.none() | st.integers() | AWKWARD, st.lists, max_leaves=3)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for k in keys for place in [(node, k), *places(node[k])]]


@quick
@given(st.sampled_from(WHOLE), st.data())
def test_a_damaged_recording_gives_a_sound_bot_or_a_message(tmp_path, whole, data):
    recording = copy.deepcopy(whole)
    for _ in range(2):
        node, place = data.draw(st.sampled_from(places(recording)))
        node[place] = data.draw(AWKWARD if isinstance(node[place], str) else JUNK)
    with suppress(InputError):
        result = imported(tmp_path, recording, accept_gaps=True)
        assert Bot.model_validate_json(result.bot.model_dump_json()) == result.bot


@quick
@given(st.text(min_size=1), st.text("abXY9 {}$\"'&%/", min_size=1), AWKWARD)
def test_any_value_goes_to_the_row_and_any_password_nowhere(tmp_path, value, ending, label):
    password = f"sesame{ending}"
    recording = recorder(
        navigate(f"{URL}/users/new"),
        change(value := f"v {value}", f"aria/{label}", "#note"),
        change(password, "#password", f"input[value='{password}']"),
        SAVE,
        wait_for(f"text/Saved {password}"),
    )
    result = imported(tmp_path, recording)
    assert list(row(result).values()) == [value]
    assert Bot.load(result.path) == result.bot
    assert b"sesame" not in stored_bytes(tmp_path) + repr(result).encode()
