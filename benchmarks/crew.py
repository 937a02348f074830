"""Long-lived workers as real `rpa worker` processes, for trials and tests."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return found


def browsers_of(pid):
    """The main process of each browser under a process."""
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                line = " ".join(child.cmdline())
                found += [child] * ("--remote-debugging-pipe" in line and "--type=" not in line)
    return found


class Crew:
    """On PostgreSQL each worker has an empty folder of its own, as on another machine."""

    def __init__(self, workspace, env=None):
        self.workspace, self.env, self.workers = workspace, env or {}, {}

    def start(self, name, *options, env=None):
        folder = (
            self.workspace / f"machine-{name}" if os.environ.get("RPA_DATABASE") else self.workspace
        )
        command = [
            sys.executable,
            "-m",
            "rpa_agent",
            "worker",
            "--name",
            name,
            "--workspace",
            folder,
        ]
        with (self.workspace / f"{name}.log").open("a") as log:
            self.workers[name] = subprocess.Popen(
                [*command, *options],
                env={**os.environ, **self.env, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self.workers[name]

    def await_up(self, fleet):
        wait_until(
            lambda: set(self.workers) <= {w.name for w in fleet.workers() if w.state == "up"}
        )

    def kill(self, name):
        worker = self.workers.pop(name)
        worker.kill()
        worker.wait()

    def __enter__(self):
        return self

    def __exit__(self, *args):
        for worker in self.workers.values():
            worker.send_signal(signal.SIGCONT)
            worker.terminate()
        for name, worker in list(self.workers.items()):
            with suppress(subprocess.TimeoutExpired):
                worker.wait(30)
            self.kill(name)
