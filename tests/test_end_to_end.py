"""The three commands on the bundled site and on Django's admin, judged by their databases."""

import csv
import io
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.realapps import PASSWORD, serving
from tests.conftest import Command, serving_esign

ROOT = Path(__file__).parent.parent
TASKS = ROOT / "sites" / "esign" / "tasks"
TABLES = ("requests", "signers", "events", "contacts", "templates", "users")


def read(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def without_pixels(part):
    """They depend on the machine's fonts."""
    return {key: value for key, value in part.items() if key != "at"}


def dump(esign):
    return [esign.query(f"SELECT * FROM {table}") for table in TABLES]


def example(page, number):
    """A TOML example from the docs."""
    blocks = (ROOT / "docs" / page).read_text("utf-8").split("```toml\n")[1:]
    return blocks[number].partition("```")[0]


def test_the_demo_publishes_exactly_the_sample_rows(rpa):
    done = rpa("demo")
    assert done.returncode == 0, done.stderr
    folder, rows = rpa.folder / "rpa-demo", read((TASKS / "publish.csv").read_text("utf-8"))
    with closing(sqlite3.connect(folder / "esign-data" / "esign.sqlite3")) as db:
        saved = db.execute(
            "SELECT title, document_name, name, email, message, due_date, reminders FROM requests r"
            " JOIN signers ON request_id = r.id WHERE r.id > 25 ORDER BY r.id"
        ).fetchall()
    assert saved == [
        (
            *(row["title"], Path(row["document"]).name, row["signer_name"], row["signer_email"]),
            *(row["message"], row["due_date"] or None, row["reminders"] == "yes"),
        )
        for row in rows
    ]
    for made in ("policies/publish/map.png", "results.csv"):
        assert (folder / made).stat().st_size > 0
        assert str(Path("rpa-demo") / made) in done.stdout


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    rpa = Command(tmp_path_factory.mktemp("workspace"))
    with serving_esign(tmp_path_factory.mktemp("esign")) as esign:
        before = dump(esign)
        done = rpa("record", esign.url, "--name", "esign", "--user", "demo")
        assert (done.returncode, dump(esign)) == (0, before), done.stderr
        yield rpa, esign


@pytest.mark.xdist_group("recorded")
class TestOnOneRecording:
    def test_the_map_is_large_and_holds_no_contents(self, recorded):
        rpa, esign = recorded
        text = (rpa.folder / "sites" / "esign" / "map.json").read_text("utf-8")
        screens = json.loads(text)["screens"]
        assert len(screens) >= 9
        assert len({element["id"] for screen in screens for element in screen["elements"]}) > 100
        contents = (
            "SELECT title x FROM requests UNION SELECT name FROM contacts"
            " UNION SELECT name FROM templates"
        )
        assert [row["x"] for row in esign.query(contents) if row["x"] in text] == []

    @pytest.mark.parametrize("name", ["publish", "sign", "download"])
    def test_the_shipped_bots_are_what_training_gives(self, recorded, name):
        rpa, _ = recorded
        summary = json.loads(rpa("train", TASKS / f"{name}.toml", "--json").stdout)
        assert summary["steps"] == summary["shortest"]
        bots = [
            json.loads(
                (at / "policies" / name / "bot.json").read_bytes(), object_hook=without_pixels
            )
            for at in (ROOT, rpa.folder)
        ]
        assert [{**bot, "url": ""} for bot in bots[1:]] == [{**bots[0], "url": ""}]

    def test_the_references_examples_run(self, recorded):
        rpa, esign = recorded
        shutil.copytree(TASKS / "documents", rpa.folder / "documents")
        (rpa.folder / "several.csv").write_text(
            "title,document,names,emails\nLease,documents/mutual-nda.txt,"
            "Ann Lee; Bo Chan,ann@example.test; bo@example.test\n"
        )
        (rpa.folder / "clear.csv").write_text("contact,company\nAmara Okafor,-\n")
        for number, name in enumerate(["several", "clear", "export"]):
            (rpa.folder / f"{name}.toml").write_text(example("tasks.md", number), "utf-8")
            assert rpa("train", f"{name}.toml").returncode == 0
            done = rpa("run", name, *(["--data", f"{name}.csv"] * (name != "export")))
            assert done.returncode == 0, done.stderr
        signers = (
            "SELECT name FROM signers JOIN requests r ON r.id = request_id WHERE title = 'Lease'"
        )
        assert esign.query(signers) == [{"name": "Ann Lee"}, {"name": "Bo Chan"}]
        assert esign.query("SELECT company FROM contacts WHERE name = 'Amara Okafor'") == [
            {"company": ""}
        ]
        table = read(Path(read(done.stdout)[0]["contacts"]).read_text("utf-8"))
        assert {row["Email"] for row in table} == {
            c["email"] for c in esign.query("SELECT * FROM contacts")
        }

    @pytest.mark.parametrize(
        ("task", "message"),
        [
            ("site = ", "not valid TOML"),
            ('site = "esign"\n[goal]\ntxt = "x"', "goal.txt: unknown key"),
            ('site = "crm"\n[goal]\ntext = "x"', 'No site "crm"'),
            ('site = "esign"\n[fields]\nTitel = "x"\n[goal]\ntext = "x"', 'Closest: "Title"'),
            ('site = "esign"\n[fields]\n"Full name" = "x"\n[goal]\ntext = "x"', "existing record"),
            (
                'site = "esign"\n[fields]\nTitle = "x"\n[goal]\npress = "Save profile"\ntext = "x"',
                "no path",
            ),
            ('site = "esign"\nvia = ["Reqests"]\n[goal]\ntext = "x"', 'Closest: "Requests"'),
        ],
    )
    def test_a_bad_task_gets_one_message(self, recorded, task, message):
        rpa, _ = recorded
        (rpa.folder / "bad.toml").write_text(task)
        done = rpa("train", "bad.toml")
        assert (done.returncode, done.stderr.count("\n"), done.stdout) == (2, 1, "")
        assert message in done.stderr


def test_the_shipped_bots_work_as_a_chain_on_another_address(rpa, esign):
    shutil.copytree(ROOT / "policies", rpa.folder / "policies")
    url = ("--url", esign.url)
    assert (
        rpa("run", "publish", "--data", TASKS / "publish.csv", "--workers", 2, *url).returncode == 0
    )
    (rpa.folder / "mine.csv").write_text("Title;Full Name\nRemote work policy;Demo User\n")
    assert rpa("run", "sign", "--data", "mine.csv", "--out", "signed.xlsx", *url).returncode == 0
    [row] = read(rpa("run", "download", "--data", "signed.xlsx", *url).stdout)
    status = esign.query("SELECT status FROM requests WHERE title = 'Remote work policy'")
    assert status == [{"status": "completed"}]
    assert "Demo User" in Path(row["signed_file"]).read_text("utf-8")


def test_bad_input_is_refused_before_anything_is_sent(rpa, esign):
    shutil.copytree(ROOT / "policies", rpa.folder / "policies")
    (rpa.folder / "short.csv").write_text("title\nLease\n")
    (rpa.folder / "policies" / "download" / "bot.json").write_text('{"format": 1, "id": ')
    (rpa.folder / "sites" / "esign").mkdir(parents=True)
    (rpa.folder / "sites" / "esign" / "map.json").write_text('{"format": 1}')
    before, sign = dump(esign), ("run", "sign", "--data", TASKS / "sign.csv")
    closed = "http://127.0.0.1:1/"
    wrong = {"RPA_SECRET_ESIGN_PASSWORD": "wrong-password"}
    for done, message in [
        (rpa("record", closed, "--name", "x"), "cannot be reached"),
        (rpa("record", "example", "--name", "x"), "not a web address"),
        (rpa("record", esign.url, "--name", "../x"), "cannot name a site"),
        (
            rpa("record", esign.url, "--name", "esign", "--user", "demo", env=wrong),
            "Could not sign in",
        ),
        (
            rpa("record", esign.url, "--name", "other", "--user", "demo"),
            "RPA_SECRET_OTHER_PASSWORD",
        ),
        (rpa("train", TASKS / "sign.toml"), "damaged site map"),
        (rpa("run", "download", "--data", "short.csv"), "damaged bot"),
        (rpa("run", "sing"), 'Closest: "sign"'),
        (rpa("--workspace", "elsewhere", "run", "sign"), 'No bot "sign" in elsewhere'),
        (rpa("run", "sign", "--data", "short.csv"), "full_name"),
        (rpa(*sign, "--out", TASKS / "sign.csv"), "the rows file itself"),
        (rpa(*sign, "--url", closed), "cannot be reached"),
        (rpa(*sign, "--url", esign.url, env=wrong), "Could not sign in"),
        (rpa(*sign, env={"RPA_BROWSER": "no-such-browser"}), "RPA_BROWSER"),
    ]:
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr
        assert "Traceback" not in done.stderr
    assert dump(esign) == before


def test_the_walk_through_on_django(rpa):
    env = {"RPA_SECRET_CRM_PASSWORD": PASSWORD, "RPA_SECRET_NEW_USER_PASSWORD": "Zebra-crossing-77"}
    users = [(f"user{n}", f"user{n}@example.test", n % 2) for n in range(20)]
    lines = [f"{login},{email},{'yes' if staff else 'no'}" for login, email, staff in users]
    bad = ["alice,a@example.test,no", "half,not-an-address,no"]
    (rpa.folder / "users.csv").write_text("\n".join(["login,email,staff", *lines, *bad]))
    (rpa.folder / "add-user.toml").write_text(example("walkthrough.md", 0), "utf-8")
    with serving("django_admin") as django:
        seeded, groups = django.dump(), django.dump("groups")
        assert (
            rpa("record", django.url, "--name", "crm", "--user", "admin", env=env).returncode == 0
        )
        assert (django.dump(), django.dump("groups")) == (seeded, groups)
        stored = (rpa.folder / "sites" / "crm" / "map.json").read_text("utf-8")
        assert [name for name in ("alice", "bob", "carol", "Accounting") if name in stored] == []
        unrehearsed = rpa("train", "add-user.toml", env=env)
        assert (unrehearsed.returncode, "--rehearse" in unrehearsed.stderr) == (2, True)
        assert rpa("train", "add-user.toml", "--rehearse", "users.csv", env=env).returncode == 0
        first = rpa("run", "add-user", "--data", "users.csv", env=env)
        saved = django.dump()
        second = rpa("run", "add-user", "--data", "users.csv", env=env)
        assert django.dump() == saved
        pictures = list(rpa.folder.glob(".rpa/runs/*/*.png"))
        pairs = (
            f"good{n},good{n}@example.test,no\nbad user{n},x@example.test,no" for n in range(8)
        )
        (rpa.folder / "mixed.csv").write_text("\n".join(["login,email,staff", *pairs]))
        mixed = rpa("run", "add-user", "--data", "mixed.csv", "--workers", 4, env=env)
        after = django.dump()
    results = read(first.stdout)
    assert [row["rpa_status"] for row in results] == ["succeeded"] * 20 + [
        "rejected",
        "needs_review",
    ]
    assert "A user with that username already exists." in results[-2]["rpa_message"]
    assert saved[:4] == seeded
    assert [(u["username"], u["email"], u["is_staff"]) for u in saved[4:]] == [
        *users,
        ("half", "", 0),
    ]
    assert (first.returncode, second.stdout) == (1, first.stdout)
    assert "0 new rows" in second.stderr
    assert len(pictures) == 2
    added = {user["username"]: user["email"] for user in after[len(saved) :]}
    good, bad = read(mixed.stdout)[::2], read(mixed.stdout)[1::2]
    assert {row["rpa_status"] for row in bad} == {"rejected"}
    assert set(added) <= {row["login"] for row in good}
    # Django on SQLite answers 500 when two writes overlap. The run then goes one row at a time.
    clashed = [row for row in good if row["rpa_status"] != "succeeded"]
    assert len(clashed) <= 4
    assert all(
        r["rpa_status"] == "needs_review" and "answered 500" in r["rpa_message"] for r in clashed
    )
    assert all(added[row["login"]] == row["email"] for row in good if row not in clashed)


def test_help_and_a_plain_run_do_not_load_torch():
    code = "import sys, rpa_agent.cli, rpa_agent.fleet.local; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
