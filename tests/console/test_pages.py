import io

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from rpa_agent.exporting import export_bot
from rpa_agent.healing.repair import Repair
from rpa_agent.healing.versions import keep
from rpa_agent.model.bot import Bot
from rpa_agent.model.sitemap import SiteMap
from tests.console.crm import PASSWORD

pytestmark = pytest.mark.xdist_group("console")


def test_a_repair_is_shown_before_and_after_and_can_be_rolled_back(console, crm, page):
    space, bot = console.workspace, Bot.named(console.workspace, "add-contact")
    bot.save(space.bot_file("repaired"))
    steps = [step.model_copy(deep=True) for step in bot.steps]
    steps[0].target.name = "New person"
    assert keep(space, "repaired", Repair.of(bot, steps, rerouted=False))
    page.goto(f"{console.url}bots/repaired")
    expect(page.locator("del")).to_contain_text("Add contact")
    expect(page.locator("ins")).to_contain_text("New person")
    page.get_by_role("button", name="Roll back to version 1").click()
    expect(page.locator(".versions li").first).to_contain_text("Rolled back")
    assert Bot.named(space, "repaired").steps == bot.steps


def test_a_task_that_cannot_be_trained_is_not_saved(console, crm):
    text = 'site = "crm"\nfields = { Nmae = "{name}" }\ngoal = { text = "saved" }'
    for given, words in ((text, "Closest: "), ("site =", "slip.toml: not valid TOML")):
        assert words in console.http.post("bots/slip/task", data={"text": given}).text
    assert not list(console.workspace.root.rglob("*slip*"))


def test_a_column_cannot_pass_for_a_secret(console, crm):
    upload = {"upload": ("odd.csv", "secret:CRM_PASSWORD,a}{b,Name\n1,2,3\n")}
    text = console.http.post("tasks/crm/1/rows", files=upload, follow_redirects=True).text
    assert '<option value="{Name}" selected>' in text
    assert "secret:CRM" not in text
    assert "a}{b" not in text


def test_an_edit_of_a_sent_row_is_noticed_in_a_file_that_is_uploaded_again(console, crm):
    bot = Bot.named(console.workspace, "add-contact")
    task = bot.task.model_copy(update={"key": None})
    bot.model_copy(update={"id": "keyless", "task": task}).save(
        console.workspace.bot_file("keyless")
    )

    def upload(row):
        rows, secret = f"name,email\n{row}\n", {"secret:CRM_PASSWORD": PASSWORD}
        return console.http.post("bots/keyless/run", files={"upload": ("k.csv", rows)}, data=secret)

    console.wait(upload("Kim,kim@example.test").headers["location"].rpartition("/")[2])
    assert (
        "k.csv, line 2: this looks like a row that was sent" in upload("Kimi,kim@example.test").text
    )


def test_schedules_and_limits_are_added_and_removed(console, crm, page):
    (console.workspace.root / "daily.csv").write_text("name,email\n")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{console.url}fleet/schedules")
    page.get_by_label("Name").fill("daily")
    page.get_by_label("File of rows").select_option("daily.csv")
    page.get_by_label("Cron").fill("0 9 * * *")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Pause daily").click()
    expect(page.locator("tbody")).to_contain_text("Paused")
    page.get_by_role("button", name="Remove daily").click()
    expect(page.locator("tbody")).to_have_count(0)
    page.get_by_label("Site's address").fill("http://limited.test/app")
    page.get_by_label("Rows a minute").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text("http://limited.test 30 Any")
    page.get_by_role("button", name="Lift").click()
    expect(page.locator("tbody")).to_have_count(0)


def test_the_timeline_has_a_bar_for_each_try(console, run, page):
    page.goto(f"{console.url}fleet")
    expect(page.locator(".timeline rect").filter(has_text=run)).to_have_count(3)


def test_a_bot_is_checked_for_drift_and_exported_from_its_page(console, crm, page):
    page.goto(f"{console.url}bots/add-contact")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as a script").click()
    script = export_bot(Bot.named(console.workspace, "add-contact"))
    assert download.value.path().read_text() == script.source
    saved = len(crm.saved)
    page.get_by_text("Check for drift").click()
    page.get_by_label("Secret CRM_PASSWORD").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#job .status")).to_have_text("Succeeded")
    assert len(crm.saved) == saved


def test_a_password_that_a_screen_shows_is_covered_in_its_screenshot(console, crm):
    def is_covered(screen):
        picture = console.http.get("sites/crm/screenshot", params={"screen": screen.id}).content
        return (abs(imread(io.BytesIO(picture), "jpg") - (255, 0, 255)).sum(axis=2) < 30).any()

    assert [is_covered(s) for s in SiteMap.named(console.workspace, "crm").screens] == [True, False]


def test_a_password_outlasts_a_slow_load_but_not_leaving_the_page(console, page):
    held = []
    page.route("**/pages.js", lambda route: held.append(route), times=1)
    page.goto(console.url + "sites", wait_until="commit")
    (password := page.get_by_label("Password")).fill("typed early")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    page.wait_for_load_state()
    assert password.input_value() == "typed early"

    page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    assert password.input_value() == ""
