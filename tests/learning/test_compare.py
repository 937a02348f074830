import json
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from benchmarks.learning_sites import synthetic_site
from benchmarks.learning_truth import Distances, fidelity, solved
from rpa_agent.cli.compare import compare
from rpa_agent.hexmap.env import HexEnv
from rpa_agent.learning import ALGORITHMS, learn_site_policy
from rpa_agent.learning.settings import SITE_POLICY
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.workspace import Workspace

TASK = """
site = "synthetic"
[fields]
"{}" = "x"
[goal]
press = "Save"
text = "saved"
"""


@pytest.fixture
def run(tmp_path):
    site = synthetic_site(100)
    next(e for e in site.screens[1].elements if e.control).name = "Title"
    site.save(Workspace(tmp_path).map_file(site.name))
    app = typer.Typer()
    app.command()(compare)

    def invoke(*options, label="Title"):
        (tmp_path / "job.toml").write_text(TASK.format(label))
        call = [str(tmp_path / "job.toml"), "--workspace", str(tmp_path), *options]
        return CliRunner().invoke(app, call, catch_exceptions=False).stdout

    return invoke


def test_compare_writes_the_figures_and_a_row_for_each_algorithm(run, tmp_path):
    result = json.loads(run("--seeds", "2", "--steps", "150", "--json"))
    assert [row["algo"] for row in result["algorithms"]] == list(ALGORITHMS)
    ours = result["algorithms"][0]
    assert (ours["solved"], ours["path_length"], result["shortest"]) == (2, 3, 3)
    assert ours["return"] == 0.8
    folder = tmp_path / "compare" / "job"
    assert json.loads((folder / "table.json").read_text()) == result
    figures = {
        f"{name}.{kind}" for name in ("returns", "losses", "path") for kind in ("svg", "png")
    }
    assert {file.name for file in folder.iterdir()} == {*figures, "table.json"}
    assert all(algo in (folder / "returns.svg").read_text() for algo in ALGORITHMS)


def test_a_run_that_finds_no_path_is_a_row_and_not_an_error(run, tmp_path):
    lines = run("--seeds", "1", "--steps", "1", "--out", str(tmp_path / "out")).splitlines()
    assert next(line for line in lines if "sac" in line).split()[:5] == ["sac", "0", "of", "1", "-"]


def test_an_unknown_label_names_the_task_file(run):
    with pytest.raises(InputError, match=r"job\.toml.*Titel"):
        run(label="Titel")


def test_the_benchmarks_fidelity_check_notices_a_forbidden_move(monkeypatch):
    graph = SiteGraph(synthetic_site(100))
    assert fidelity(graph)[1:] == (0, 0)
    masks = HexEnv.action_masks

    def without_jumps(env):
        mask = masks(env)
        mask[18:] = False
        return mask

    monkeypatch.setattr(HexEnv, "action_masks", without_jumps)
    assert fidelity(graph).forbidden > 0


def test_the_benchmarks_pairs_tell_a_trained_policy_from_an_untrained_one():
    graph = SiteGraph(synthetic_site(200))
    policy = learn_site_policy(graph)
    pairs, split = Distances(graph, policy.views).sample(200, seed=0)
    assert sum(pair.distance > split for pair in pairs) == 100
    assert all(solved(policy, pairs))
    untrained = learn_site_policy(graph, settings=replace(SITE_POLICY, max_rounds=0))
    assert not all(solved(untrained, pairs))
