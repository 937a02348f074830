"""Imported bots in a real browser, judged by what the site stored."""

import asyncio
import json

import rpa_agent
from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.model.settings import Settings
from tests.conftest import ESIGN_PASSWORD
from tests.pages import SAVED, form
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

SECRET = {"RPA_SECRET_JOB_PASSWORD": ESIGN_PASSWORD}


def import_by_command(rpa, file, recording):
    file.write_text(json.dumps(recording))
    done = rpa("import", file, "--name", "job")
    assert done.returncode == 0, done.stderr
    assert ESIGN_PASSWORD not in done.stdout + done.stderr
    return done


def test_a_recorder_file_adds_contacts_on_the_demo_site(esign, rpa, tmp_path_factory):
    url = esign.url.rstrip("/")
    recording = recorder(
        navigate(f"{url}/login"),
        click("aria/Username", "#username"),
        change("demo", "aria/Username", "#username"),
        key("Tab"),
        change(ESIGN_PASSWORD, "aria/Password", "#password", f"text/{ESIGN_PASSWORD}"),
        key("Enter", leads_to=f"{url}/"),
        click("aria/Contacts", "nav > a:nth-of-type(4)", leads_to=f"{url}/contacts"),
        click("aria/Add contact", "main button.primary", "text/Add contact"),
        click(["aria/Add a contact", "aria/Name"], "#name"),
        change("Ada", ["aria/Add a contact", "aria/Name"], "#name"),
        key("Backspace"),
        change("Ada King", ["aria/Add a contact", "aria/Name"], "#name"),
        change("ada@example.org", 'aria/Email[role="textbox"]', 'xpath///*[@id="email"]'),
        change("Supplier", "pierce/#kind"),
        click("aria/Save contact", "#add-contact button.primary", leads_to=f"{url}/contacts"),
        wait_for("aria/Contact “Ada King” was added."),
    )
    done = import_by_command(rpa, tmp_path_factory.mktemp("downloads") / "job.json", recording)
    assert "RPA_SECRET_JOB_PASSWORD" in done.stdout
    assert b"Ada" not in stored_bytes(rpa.folder / "policies")
    (rpa.folder / "rows.csv").write_text(
        "name,email,kind\nBo Li,bo@example.org,Partner\nTwin,bo@example.org,Partner\n"
    )

    recorded = rpa("run", "job", env=SECRET)
    others = rpa("run", "job", "--data", "rows.csv", env=SECRET)

    assert (recorded.returncode, others.returncode) == (0, 1), recorded.stdout + others.stdout
    assert "already exists" in others.stdout
    assert esign.query("SELECT name, email, kind FROM contacts ORDER BY id")[-2:] == [
        {"name": "Ada King", "email": "ada@example.org", "kind": "Supplier"},
        {"name": "Bo Li", "email": "bo@example.org", "kind": "Partner"},
    ]
    assert ESIGN_PASSWORD.encode() not in stored_bytes(rpa.folder)


def test_a_side_project_adds_a_template_once_on_the_demo_site(esign, rpa, tmp_path_factory):
    recording = side(
        esign.url,
        ("open", "/"),
        ("setWindowSize", "1200x900"),
        ("type", "id=username", "demo"),
        ("type", "name=password", ESIGN_PASSWORD),
        ("click", "css=.primary"),
        ("click", "linkText=Templates"),
        ("click", "partialLinkText=New temp"),
        ("click", "id=name"),
        ("type", ["id=name", "name=name"], "Lease renewal"),
        ("click", "css=.check:nth-child(4) > input"),
        ("type", "xpath=//textarea[@id='message']", "Please sign,\nthanks"),
        ("click", "css=.card"),
        ("check", "id=reminders"),
        ("click", ["css=.primary", "xpath=//button[contains(.,'Save template')]"]),
        ("assertText", "css=.notice", "Template “Lease renewal” was saved."),
    )
    import_by_command(rpa, tmp_path_factory.mktemp("downloads") / "job.side", recording)

    runs = [rpa("run", "job", env=SECRET) for _ in range(2)]

    assert [run.returncode for run in runs] == [0, 0], runs[0].stdout + runs[0].stderr
    [saved] = esign.query("SELECT * FROM templates WHERE name = 'Lease renewal'")
    assert (saved["category"], saved["reminders"]) == ("Finance", 1)
    assert saved["message"].split() == ["Please", "sign,", "thanks"]
    assert ESIGN_PASSWORD.encode() not in stored_bytes(rpa.folder)


def test_a_frame_an_option_code_a_label_and_a_prompt_carry_over(site):
    site["/"] = '<iframe src="/inner" width="600" height="300"></iframe>'
    site["/inner"] = """
        <form method="post" action="/save" onsubmit="this.why.value = prompt('Why order 17?')">
        <input id="what" name="what"><input type="hidden" name="why">
        <select id="size" name="size"><option value="7">Small<option value="8">Large</select>
        <label><input type="checkbox" name="gift"> <span id="wrap">Gift wrap</span></label>
        <button id="send"><b>Send</b></button></form>"""
    recording = side(
        site.url,
        ("open", "/"),
        ("selectFrame", "index=0"),
        ("type", "id=what", "Tea"),
        ("select", "id=size", "value=8"),
        ("click", "id=wrap"),
        ("answerOnNextPrompt", "Birthday"),
        ("click", "css=#send > b"),
        ("assertPrompt", "Why order 12?"),
        ("webdriverAnswerOnVisiblePrompt", "Birthday"),
        ("assertText", "css=p", "Thank you, it was saved."),
    )
    imported(site.folder, recording)

    [row] = rpa_agent.run("job", workspace=site.folder).rows

    assert row.outcome.status == "succeeded", row.outcome.message
    assert site.saved == [{"what": "Tea", "size": "8", "gift": "on", "why": "Birthday"}]


def test_a_click_on_a_typed_name_goes_to_each_rows_own_record(site):
    people = ["bobby", "bob", "ann"]
    site["/"] = '<form action="/find"><input name="q" aria-label="Search"></form>'
    site["/find"] = "".join(f'<p><a href="/people/{name}">{name}</a></p>' for name in people)
    site["/people/*"] = lambda request: form(
        f'<input type="hidden" name="who" value="{request.path}"><input name="note">'
    )
    recording = recorder(
        navigate(site.url),
        change("ann", "aria/Search"),
        key("Enter", leads_to=f"{site.url}find?q=ann"),
        click("aria/ann", "p:nth-of-type(3) > a", leads_to=f"{site.url}people/ann"),
        change("Hello", "input[name=note]"),
        click("aria/Save", "button"),
        wait_for("text/it was saved"),
    )
    imported(site.folder, recording)

    outcomes = site.run({"search": "bob", "note": "Hi"}, {"search": "bo", "note": "Hi"})

    assert [outcome.status for outcome in outcomes] == ["succeeded", "failed"]
    assert site.saved == [{"who": "/people/bob", "note": "Hi"}]


def test_a_menu_that_closes_on_blur_stays_open_for_the_next_click(site):
    site["/"] = form("""<input name="title"><input type="hidden" name="colour">
        <button type="button" id="pick" onclick="list.hidden = false" onblur="list.hidden = true">
        Colour</button><div id="list" hidden><p role="option"
        onmousedown="forms[0].colour.value = 'red'">Red</p></div>""")
    steps = [change("Hat", "[name=title]"), click("#pick"), click("aria/Red"), click("aria/Save")]
    imported(site.folder, recorder(navigate(site.url), *steps))

    [outcome] = site.run({"title": "Cap"})

    assert outcome.status == "succeeded", outcome.message
    assert site.saved == [{"title": "Cap", "colour": "red"}]


def test_a_cell_in_an_address_stays_one_value(site):
    site["/"] = form('<input name="code">')
    site["/show"] = SAVED
    steps = [change("abc", "[name=code]"), click("aria/Save"), navigate(f"{site.url}show?c=abc")]
    imported(site.folder, recorder(navigate(site.url), *steps))

    [outcome] = site.run({"code": "a&drop=1"})

    assert outcome.status == "succeeded", outcome.message
    assert [r.query for r in site.requests if r.path == "/show"] == [{"c": "a&drop=1"}]


PAGE = """
    <h2>Save</h2><button id="save"><span>Save</span></button><button hidden>Save</button>
    <a id="more" href="/more">More news</a><img id="logo" alt="Logo" width="20" height="20">
    <label for="agree">I agree</label><input id="agree" name="a.b[0]" type="checkbox" hidden>
    <div id="box"><button id="drop">Drop</button><p id="words">Words</p></div>
    <div id="host"></div>
    <script>host.attachShadow({mode: "open"}).innerHTML = '<button id="deep">Deep</button>'</script>
"""
FINDS = {
    "aria/Save": ["save"],
    'aria/Save[role="link"]': [],
    'aria/Logo[role="img"]': ["logo"],
    "aria/Deep": ["deep"],
    "aria/": [],
    "text/More n": ["more"],
    "pierce/#deep": ["deep"],
    '["#host", "#deep"]': ["deep"],
    "#deep": [],
    "xpath///*[@id='save']/span": ["save"],
    "xpath=//label": ["agree"],
    "css=#save > span": ["save"],
    "name=a.b[0]": ["agree"],
    "id=box": ["words"],
    "linkText=More": [],
    "partialLinkText=More": ["more"],
    "button": ["save", "drop"],
    "css=[[": [],
    "xpath=//[": [],
    '["': [],
    'id=x"], button, [id="': [],
}


def test_each_kind_of_selector_finds_its_effective_element(site):
    async def found():
        async with (
            launcher(Settings.from_environment(), headed=False) as browsers,
            Session(browsers, site.url) as session,
        ):
            await session.open(site.url)
            return {
                selector: [n["html_id"] for n in await session.tab.call("select", selector, False)]
                for selector in FINDS
            }

    site["/"] = PAGE
    assert asyncio.run(found()) == FINDS
