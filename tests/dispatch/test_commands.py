import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from rpa_agent.cli.dispatch import app
from rpa_agent.dispatch.logs import EventLog, write_log
from rpa_agent.model.errors import InputError
from tests.dispatch.samples import seniors, task

BASELINES = ["random", "best_median", "ground_truth", "shortest_queue", "earliest_finish"]


@pytest.fixture
def rpa(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_log(seniors(40), tmp_path / "log.csv")

    def rpa(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return rpa


def test_train_then_evaluate(rpa, tmp_path):
    name = r"$\log$.xes.gz"
    write_log(seniors(40), tmp_path / name)
    options = "--algo qmix --actions volunteer --min-samples 4 --durations fitted --blocks 2"
    trained = json.loads(rpa(f"train {name} --name desk {options} --workspace w --json"))
    assert trained["validation"]["learned"] <= trained["validation"]["untrained"]

    figures = json.loads(rpa(f"evaluate {name} --policy desk --workspace w --plots out --json"))
    assert list(figures) == [*BASELINES, "untrained", "learned", "lower_bound"]
    assert list(figures["learned"]["against"]) == [*BASELINES, "untrained"]
    means = [figures["learned"][kind]["mean"] for kind in ("throughput", "waiting", "processing")]
    assert means[0] == pytest.approx(means[1] + means[2])
    pictures = [path.read_bytes()[:4] for path in (tmp_path / "out").iterdir()]
    assert pictures == [b"\x89PNG"] * 3

    # The dispatcher's own options are the defaults for evaluating it.
    alone = json.loads(rpa("evaluate log.csv --min-samples 4 --durations fitted --json"))
    assert alone["random"] == figures["random"]
    assert json.loads(rpa("evaluate log.csv --json"))["random"] != figures["random"]


def test_the_tables_show_a_process_without_chance(rpa, tmp_path):
    write_log(EventLog(task(n, "Check", "Ann", 9 * n, 2) for n in range(10)), tmp_path / "a.csv")
    assert "untrained, which is earliest finish" in rpa("train a.csv --name desk --blocks 1")
    rows = [line.split() for line in rpa("evaluate a.csv --policy desk --seeds 2").splitlines()]
    assert ["learned", "2.00", "2.00", "0.00", "2.00", "2.00"] in rows
    assert ["lower_bound", "2.00"] in rows


def test_column_options_reach_the_reader(rpa, tmp_path):
    text = (tmp_path / "log.csv").read_text().replace("case_id,activity", "Nº,Étape")
    (tmp_path / "other.csv").write_text(text, "cp1252")
    options = "--case-column Nº --activity-column étape --encoding cp1252"
    assert rpa(f"evaluate other.csv {options}") == rpa("evaluate log.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train log.csv --name add-user", "name of a bot"),
        ("train log.csv --name ../desk", "cannot name"),
        ("train log.csv --name desk --workspace log.csv", "a file is in the way"),
        ("train missing.csv --name desk", "No such file"),
        ("evaluate log.csv --policy desk", 'No dispatcher "desk"'),
        ("evaluate log.csv --seeds 1", "from 2 to 1000"),
        ("evaluate log.csv --timezone Mars", "not a time zone"),
    ],
)
def test_a_bad_call_is_an_input_error(rpa, tmp_path, line, message):
    (tmp_path / "policies/add-user").mkdir(parents=True)
    (tmp_path / "policies/add-user/bot.json").touch()
    with pytest.raises(InputError, match=message):
        rpa(line)


def test_help_loads_nothing_heavy_and_baselines_do_without_torch(rpa):
    script = (
        "import sys; from rpa_agent.cli.dispatch import app\n"
        "assert not {'numpy', 'pydantic'} & set(sys.modules)\n"
        "app(['evaluate', 'log.csv', '--seeds', '2'], standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_manuals_example_runs(rpa, capsys):
    manual = (Path(__file__).parents[2] / "docs/dispatch.md").read_text("utf-8")
    rpa("train log.csv --name desk --blocks 1")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "new bot\n"
