"""The real `rpa console`, and a browser for it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from rpa_agent.browser.launch import find_browser
from rpa_agent.model.settings import Settings
from rpa_agent.model.workspace import Workspace


@dataclass
class Served:
    url: str
    workspace: Workspace
    log: Path

    def __post_init__(self):
        self.origin, _, self.token = self.url.rstrip("/").rpartition("/")
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def run(self, bot, rows, **options):
        """Submit rows as a program would, and wait for the run to end."""
        answer = self.http.post("api/runs", json={"bot": bot, "rows": rows, **options})
        assert answer.status_code == 202, answer.text
        return self.wait(answer.json()["id"])

    def wait(self, run_id):
        for _ in range(600):
            if (run := self.http.get(f"api/runs/{run_id}").json())["ended"]:
                return run
            time.sleep(0.2)
        raise TimeoutError(run)


@contextmanager
def console_in(folder):
    """With no secret set."""
    env = {name: value for name, value in os.environ.items() if "RPA_SECRET_" not in name}
    env |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "RPA_PATIENCE": "2"}
    command = [sys.executable, "-m", "rpa_agent", "console", "--workspace", folder]
    log = folder / "console.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=env
        ) as server,
    ):
        try:
            url = server.stdout.readline().strip()
            assert url, log.read_text()
            yield Served(url, Workspace(folder), log)
        finally:
            server.terminate()


@contextmanager
def opened_browser():
    with sync_playwright() as playwright:
        path = find_browser(playwright, Settings.from_environment(), headed=False)
        with playwright.chromium.launch(executable_path=path) as browser:
            yield browser
