import asyncio

import pytest

import rpa_agent
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.workspace import Workspace
from rpa_agent.teaching import learn_from_person
from tests.conftest import ESIGN_PASSWORD
from tests.pages import form

SECRETS = {"ESIGN_PASSWORD": ESIGN_PASSWORD}


def show(folder, url, name, person, **options):
    async def use(session):
        await person(session.tab.page)

    task = folder / "job.toml"
    return asyncio.run(
        learn_from_person(Workspace(folder), url, name, task, person=use, headed=False, **options)
    )


async def follow(page, *links):
    for link in links:
        await page.get_by_role("link", name=link, exact=True).first.click()


async def type_in(page, label, text):
    await page.get_by_label(label, exact=True).last.click()
    await page.keyboard.press("ControlOrMeta+a")
    await page.keyboard.type(text)


@pytest.mark.parametrize("crawled", [False, True])
def test_a_demonstration_with_a_detour_gives_a_shorter_bot(esign, tmp_path, crawled):
    async def person(page):
        await follow(page, "Templates", "Requests", "Office lease renewal", "Activity")
        await type_in(page, "Search activity", "nothing")
        await follow(page, "Contacts")
        await page.get_by_role("button", name="Add contact").click()
        await type_in(page, "Name", "Shown Once")
        await type_in(page, "Email", "shown@example.test")
        await page.get_by_role("button", name="Save contact").click()
        await page.get_by_text("Shown Once").first.wait_for()

    if crawled:
        rpa_agent.record(esign.url, name="esign", user="demo", secrets=SECRETS, workspace=tmp_path)
    shown = show(tmp_path, esign.url, "esign", person, sign_in=SignIn(user="demo"), secrets=SECRETS)
    assert (shown.problem, shown.task.columns, shown.task.via) == ("", ["name", "email"], ())
    training = rpa_agent.train(shown.path, workspace=tmp_path)
    assert training.steps == 5 < shown.clicks + 2
    rows = [{"name": f"Other {n}", "email": f"other{n}@example.test"} for n in range(2)]
    assert rpa_agent.run("job", rows, secrets=SECRETS, workspace=tmp_path).ok
    assert esign.query("SELECT name, email FROM contacts WHERE name LIKE 'Other%'") == rows
    kept = [*tmp_path.glob("sites/*/*.json"), *tmp_path.glob("policies/*/*.json"), shown.path]
    assert not any(
        text in path.read_text("utf-8") for path in kept for text in ("Shown Once", "Office lease")
    )


def test_the_record_that_was_opened_becomes_a_column(esign, tmp_path):
    async def person(page):
        await follow(page, "Contacts", "Amara Okafor")
        await type_in(page, "Company", "Shown Ltd")
        await page.get_by_role("button", name="Save changes").click()
        await page.get_by_role("status").wait_for()

    shown = show(tmp_path, esign.url, "esign", person, sign_in=SignIn(user="demo"), secrets=SECRETS)
    rpa_agent.train(shown.path, workspace=tmp_path)
    rows = [{"record": "Hiro Tanaka", "company": "Other Ltd"}]
    assert rpa_agent.run("job", rows, secrets=SECRETS, workspace=tmp_path).ok
    assert esign.query("SELECT name FROM contacts WHERE company = 'Other Ltd'") == [
        {"name": "Hiro Tanaka"}
    ]


def test_a_typed_password_becomes_a_secret(site):
    async def person(page):
        await type_in(page, "Password", "Planted-secret")
        await type_in(page, "Again", "Planted-secret")
        await page.keyboard.press("Enter")
        await page.get_by_role("status").wait_for()

    site["/"] = form(
        "".join(f"<label>{n} <input type=password name={n}></label>" for n in ("Password", "Again"))
    )
    site["POST /save"] = "<p role=status>The password was saved.</p>"
    shown = show(site.folder, site.url, "app", person, sign_in=None)
    assert not any(
        b"Planted" in path.read_bytes() for path in site.folder.rglob("*") if path.is_file()
    )
    rpa_agent.train(shown.path, workspace=site.folder)
    assert site.run(secrets={"PASSWORD": "another"})[0].status == "succeeded"
    assert site.saved[-1] == {"Password": "another", "Again": "another"}
