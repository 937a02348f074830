import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rpa_agent.healing.repair import Repair
from rpa_agent.healing.versions import history, keep, roll_back
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.workspace import Workspace

ROOT = Path(__file__).parents[2]


@pytest.fixture
def space(tmp_path):
    shutil.copytree(ROOT / "policies" / "sign", tmp_path / "policies" / "sign")
    (tmp_path / "sites" / "esign").mkdir(parents=True)
    shutil.copy(ROOT / "sites" / "esign" / "map.json", tmp_path / "sites" / "esign")
    return Workspace(tmp_path)


def renamed(bot, name, *, rerouted=False):
    last = bot.steps[-1].model_copy(
        update={"target": bot.steps[-1].target.model_copy(update={"name": name})}
    )
    repair = Repair.of(bot, [*bot.steps[:-1], last], rerouted=rerouted)
    return Repair.from_bytes(repair.to_bytes(), "the ledger")


def test_a_repair_becomes_a_version_and_a_rollback_restores_bot_map_and_detours(space):
    bot, files = Bot.named(space, "sign"), [space.map_file("esign"), Detours.file(space, "sign")]
    before = [file.read_bytes() for file in files]
    assert keep(space, "sign", repair := renamed(bot, "Finish", rerouted=True))
    assert Bot.named(space, "sign").version == repair.bot.version != bot.version
    assert b"Finish" in files[0].read_bytes()
    assert not files[1].exists()
    assert str(repair.changes[0]) == 'Step 6 was: Press "Sign document". It is now: Press "Finish".'
    roll_back(space, "sign")
    assert Bot.named(space, "sign").steps == bot.steps
    assert [file.read_bytes() for file in files] == before
    assert [one.cause for one in history(space, "sign")] == ["training", "repair", "rollback"]


def test_what_was_rolled_back_stays_so_until_a_person_asks_for_it(space):
    bot = Bot.named(space, "sign")
    repair, rival = renamed(bot, "Finish"), renamed(bot, "Done")
    keep(space, "sign", repair)
    roll_back(space, "sign")
    assert not any(keep(space, "sign", one) for one in (repair, rival, renamed(bot, "Finish")))
    assert roll_back(space, "sign", "2").version == repair.bot.version
    assert not Bot.named(space, "sign").refuses(repair.bot.steps)


def test_of_many_repairs_of_one_version_one_is_kept(space):
    bot = Bot.named(space, "sign").model_copy(update={"sign_in": SignIn(user="stand-in")})
    repairs = [renamed(bot, f"Finish {n}") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        kept = list(pool.map(lambda repair: keep(space, "sign", repair), repairs))
    assert sum(kept) == 1
    assert Bot.named(space, "sign").steps == repairs[kept.index(True)].bot.steps
    assert Bot.named(space, "sign").sign_in.user == "demo"


def test_rolling_back_twice_undoes_two_repairs(space):
    bot = Bot.named(space, "sign")
    for name in ("Finish", "Done"):
        keep(space, "sign", renamed(Bot.named(space, "sign"), name))
    assert [roll_back(space, "sign").bot.steps[-1].target.name for _ in "12"] == [
        "Finish",
        "Sign document",
    ]
    for to, why in (
        (None, "no repair to roll back"),
        ("9", 'no version "9"'),
        (bot.version, "already"),
    ):
        with pytest.raises(InputError, match=why):
            roll_back(space, "sign", to)
