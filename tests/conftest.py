import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmarks.postgres import programs, serving_postgres
from tests.pages import Site

ESIGN_PASSWORD = "demo-Sign-2468"


@pytest.fixture(autouse=True)
def _none_of_the_users_own(monkeypatch):
    for name in ("RPA_DATABASE", "RPA_WEBHOOK"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")


@dataclass
class Esign:
    url: str
    data: Path

    def query(self, sql):
        with closing(sqlite3.connect(self.data / "esign.sqlite3")) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(sql)]


@contextmanager
def serving_esign(data, *options):
    command = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", data, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Esign(server.stdout.readline().split()[1], data)
        finally:
            server.terminate()


@pytest.fixture
def esign(tmp_path_factory):
    with serving_esign(tmp_path_factory.mktemp("esign")) as site:
        yield site


@dataclass
class Command:
    """The real `rpa` command, in a workspace of its own."""

    folder: Path

    def start(self, *args, env=None):
        return subprocess.Popen(
            [sys.executable, "-m", "rpa_agent", *map(str, args)],
            cwd=self.folder,
            env={**os.environ, "RPA_SECRET_ESIGN_PASSWORD": ESIGN_PASSWORD, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *args, env=None):
        with self.start(*args, env=env) as process:
            stdout, stderr = process.communicate(timeout=300)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)


@pytest.fixture
def rpa(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A small server whose pages the test writes, with a workspace."""
    monkeypatch.setenv("RPA_PATIENCE", "2")
    with Site(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("PostgreSQL's server programs are not installed")
    with serving_postgres() as server:
        yield server


@pytest.fixture
def on_postgres(postgres, monkeypatch):
    monkeypatch.setenv("RPA_DATABASE", postgres.new_database())
    return postgres


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request):
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")
