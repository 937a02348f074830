import shutil
from pathlib import Path

import pytest

from rpa_agent import InputError
from rpa_agent.model.process import bots_named
from rpa_agent.model.workspace import Workspace

ROOT = Path(__file__).parents[2]


@pytest.fixture
def named(tmp_path):
    """The names of the bots that a run of this would use, in a workspace like the demo's."""
    shutil.copytree(ROOT / "policies", tmp_path / "policies")
    shutil.copytree(ROOT / "sites" / "esign" / "tasks", tmp_path / "tasks")
    return lambda name: list(bots_named(Workspace(tmp_path), name)[1])


@pytest.mark.parametrize("file", ["both.toml", "BOTH.TOML"])
def test_a_process_is_told_from_a_task_by_its_keys(named, tmp_path, file):
    (tmp_path / file).write_text('# each has a [goal]\nbots = ["publish", "sign"]')
    assert named(tmp_path / file) == ["publish", "sign"]
    task = tmp_path / "tasks" / "sign.toml"
    task.write_text(task.read_text().replace("[goal]", "[ goal ]"))
    assert named(task) == named("sign.toml") == ["sign"]


def test_a_mistyped_file_is_said_to_be_missing(named):
    with pytest.raises(InputError, match=r"contrat\.toml: No such file"):
        named("tasks/contrat.toml")


@pytest.mark.parametrize("name", ["sign", "tasks/sign.toml", "tasks/contract.toml"])
def test_a_task_that_was_edited_is_not_run_as_it_was(named, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    task = tmp_path / "tasks" / "sign.toml"
    task.write_text(task.read_text() + "\n# A comment changes nothing.")
    assert "sign" in named(name)
    task.write_text(task.read_text().replace("{full_name}", "Someone Else"))
    with pytest.raises(InputError, match=r"has changed since .* `rpa train .*sign\.toml`"):
        named(name)
