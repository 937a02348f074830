"""The demo's own bots on its redesigns."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import serving_esign

ROOT = Path(__file__).parents[2]
SIGNED = "SELECT signature FROM signers WHERE signature LIKE 'Signer %' ORDER BY signature"


def test_a_bot_is_checked_repaired_and_rolled_back_on_the_new_skin(
    rpa, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("RPA_PATIENCE", "0.5")
    shutil.copytree(ROOT / "policies", rpa.folder / "policies")
    (rpa.folder / "sites" / "esign").mkdir(parents=True)
    shutil.copy(ROOT / "sites" / "esign" / "map.json", rpa.folder / "sites" / "esign")
    with serving_esign(tmp_path_factory.mktemp("esign"), "--redesigned") as esign:

        def sign(number, title, *options):
            (rpa.folder / "rows.csv").write_text(f"title,full_name\n{title},Signer {number}\n")
            return rpa("run", "sign", "--data", "rows.csv", "--url", esign.url, *options)

        drift = rpa("check", "sign", "--url", esign.url, "--json")
        assert (drift.returncode, json.loads(drift.stdout)["status"]) == (1, "repairable")
        assert sign(1, "Office lease renewal", "--strict").returncode == 1
        assert "Repaired" in sign(2, "Data processing addendum").stdout
        assert sign(3, "Audit engagement letter", "--strict").returncode == 0
        assert rpa("check", "sign", "--url", esign.url).returncode == 0
        versions = json.loads(rpa("versions", "sign", "--json").stdout)
        assert [version["cause"] for version in versions] == ["training", "repair"]
        assert versions[0]["version"] in rpa("rollback", "sign").stdout
        assert "was rolled back" in sign(4, "Warehouse insurance policy").stdout
        assert esign.query(SIGNED) == [{"signature": "Signer 2"}, {"signature": "Signer 3"}]


def test_a_slice_of_the_seeded_mutations():
    command = [sys.executable, ROOT / "benchmarks" / "mutations.py", "--no-scripts"]
    done = subprocess.run(
        [*command, "--first", "1007", "--count", "2"], capture_output=True, text=True
    )
    totals = json.loads(done.stdout.splitlines()[-1])
    assert totals["bot"] == {"done": 1, "stopped": 1, "wrong": 0}, done.stderr
    assert (totals["named_the_cause"], totals["leaks"]) == (1, 0)
