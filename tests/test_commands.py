"""A newcomer's first calls, and their first slips."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import rpa_agent
from rpa_agent import Fleet, InputError
from rpa_agent.cli import app

POLICIES = Path(__file__).parents[1] / "policies"


def call(*args):
    return CliRunner().invoke(app, list(map(str, args)))


def test_the_help_lists_each_command_once_and_starts_with_the_demo():
    lines = call("-h").stdout.partition("Start here:")[2].splitlines()
    listed = [line.split()[0] for line in lines if line[:2] == "  " and line[2].isalpha()]
    assert (listed[0], sorted(listed)) == ("demo", sorted(get_command(app).commands))


def test_the_help_loads_no_large_library():
    code = "import sys, rpa_agent.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "playwright", "sqlalchemy", "fastapi", "numpy"} & set(loaded)


def test_a_mistyped_workspace_is_not_taken_for_an_empty_one(tmp_path):
    error = call("review", "--workspace", tmp_path / "typo").exception
    assert "no such folder" in str(error)
    assert not (tmp_path / "typo").exists()


def test_a_listing_does_not_hide_rows(tmp_path):
    shutil.copytree(POLICIES / "sign", tmp_path / "policies" / "sign")
    with Fleet(tmp_path) as fleet:
        fleet.submit("sign", [{"title": title, "full_name": "Demo User"} for title in "abc"])
    runs = ("--workspace", tmp_path, "runs")
    assert "needs_review" in call(*runs, "last", "--status", "needs-review").stderr
    assert "rpa runs last" in str(call(*runs, "--status", "failed").exception)
    assert "--limit lists more" in call(*runs, "last", "--limit", 2).stderr
    assert call(*runs, "last", "--status", "waiting").stderr == ""


def test_a_task_can_be_named_as_its_bot_is(tmp_path):
    (tmp_path / "job.toml").write_text('site = "crm"\n[goal]\ntext = "Saved"')
    with pytest.raises(InputError, match='No site "crm"'):
        rpa_agent.train(tmp_path / "job", workspace=tmp_path)


def test_one_pattern_is_not_taken_letter_by_letter(site):
    site["/"] = """<button onclick="fetch('/save', {method: 'POST'})">Refresh</button>"""
    site.record(allow_read="POST */api/search")
    assert site.writes == []
