"""Starting the third-party apps in `apps/`, and reading their databases."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

USER = "admin"
PASSWORD = "rpa-Test-2468"
LAUNCHERS = Path(__file__).parent / "apps"


@dataclass(frozen=True)
class RunningApp:
    launcher: Path
    port: int
    url: str

    def dump(self, *table):
        """The table's rows, from the app's own database."""
        command = [sys.executable, self.launcher, "dump", str(self.port), *table]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [json.loads(line) for line in lines.splitlines()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(name, *version):
    """The app with fresh data. The first use installs it."""
    launcher, port = LAUNCHERS / f"{name}.py", free_port()
    command = [sys.executable, launcher, "serve", str(port), *version]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = server.stdout.readline()
            if not ready.startswith("ready "):
                raise RuntimeError(f"{name} did not start")
            yield RunningApp(launcher, port, ready.split()[1])
        finally:
            server.terminate()
