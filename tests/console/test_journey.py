import csv

import pytest
from playwright.sync_api import expect

from tests.console.crm import MARKUP, PASSWORD, serving_crm

pytestmark = pytest.mark.xdist_group("console")

ROWS = f"""Name,E-mail address,Team
{MARKUP},ada@example.test,x
Bo,no address,x
Cut,cut@example.test,x
Lost,lost@example.test,x
Eve,eve@example.test,x
"""


def test_from_recording_a_site_to_a_finished_batch_and_a_settled_review(console, page, tmp_path):
    def press(name, inside=page):
        inside.get_by_role("button", name=name).click()

    def follow(name):
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()

    def saved():
        return [(contact["name"], contact["email"]) for contact in crm.contacts]

    (rows := tmp_path / "people.csv").write_text(ROWS)
    page.on("dialog", lambda dialog: dialog.accept())
    page.set_default_timeout(90_000)
    with serving_crm(tmp_path) as crm:
        page.goto(console.url)
        for label, text in {"Address": crm.url, "Name": "people", "User": "clerk"}.items():
            page.get_by_label(label).fill(text)
        page.get_by_label("Password").fill(PASSWORD)
        press("Record")
        follow("Open people")
        follow(f"Add {MARKUP}")
        expect(page.get_by_alt_text("Screenshot of")).not_to_have_js_property("naturalWidth", 0)

        follow("New bot")
        follow("Save")
        page.get_by_label("Upload a file of rows").set_input_files(rows)
        expect(page.get_by_label("Email address", exact=True)).to_have_value("{E-mail address}")
        page.get_by_label("Name of the bot").fill("add-person")
        press("Save and train")
        expect(page.get_by_role("alert")).to_contain_text("Say what the page shows")
        page.get_by_label("The page then shows").fill("was saved")
        page.get_by_label("Column that identifies a row").select_option("Name")
        press("Save and train")
        page.wait_for_url("**/jobs/*")
        assert "Training add-person" in console.http.get("bots").text  # other pages still answer
        page.wait_for_url("**/bots/add-person?*")
        expect(page.locator(".plan li").last).to_contain_text('Press "Save"Write')
        expect(page.get_by_role("img", name="Steps of the learned path")).to_be_visible()

        page.get_by_role("link", name="Run", exact=True).click()
        press("Dry run")
        expect(page.get_by_role("alert")).to_contain_text("Type the secret PEOPLE_PASSWORD")
        page.get_by_label("Secret PEOPLE_PASSWORD").fill(PASSWORD)
        press("Dry run")
        follow("Run for real")
        assert saved() == []

        page.get_by_label("Secret PEOPLE_PASSWORD").fill(PASSWORD)
        press("Start the run")
        follow("Review 2 rows")
        cards = page.locator("section").filter(has_text="people.csv")
        cut, lost = (cards.filter(has_text=name) for name in ("cut@", "lost@"))
        expect(cut.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)
        press("It was saved", cut)
        expect(cut).to_have_count(0)
        press("It was not saved", lost)
        page.get_by_label("Secret PEOPLE_PASSWORD").fill(PASSWORD)
        press("Retry 1 failed row")
        expect(page.locator(".tallies .succeeded b")).to_have_text("4")
        expect(page.locator("h1")).to_contain_text("Done")
        with page.expect_download() as download:
            follow("Download the results as CSV")

    assert saved() == [
        (MARKUP, "ada@example.test"),
        ("Cut", "cut@example.test"),
        ("Eve", "eve@example.test"),
        ("Lost", "lost@example.test"),
    ]
    results = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["rpa_status"] for row in results] == ["succeeded", "rejected", *["succeeded"] * 3]
    assert page.context.cookies() == []
    kept = [file for file in console.workspace.root.rglob("*") if file.is_file()]
    assert [file for file in kept if PASSWORD.encode() in file.read_bytes()] == []
    assert "people.csv" not in [file.name for file in kept]
