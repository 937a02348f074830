"""Long commands, each in a process of its own, so that pages stay quick while one records or trains."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

MOST_AT_ONCE = 4
LINES_KEPT = 500


@dataclass
class Job:
    number: int
    title: str
    arguments: Sequence[str]
    subject: tuple[str, ...]
    """The address of the page that it works on. One job at a time has a subject."""
    after_success: str | None
    """Where to go once it has ended well, or None to stay with its output."""
    after_failure: str
    process: subprocess.Popen[str]
    started: float = field(default_factory=time.time)
    ended: float | None = None
    status: int | None = None
    """The exit status, once all output has been read."""
    stopped: bool = False
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=LINES_KEPT))

    @property
    def output(self) -> str:
        return "".join(self.lines.copy()).strip()

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started

    def stop(self) -> None:
        self.stopped = self.status is None
        self.process.terminate()

    def follow(self) -> None:
        with self.process:
            self.lines.extend(self.process.stdout or ())
        self.ended, self.status = time.time(), self.process.returncode


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[Job]:
        return iter(self._jobs.copy())

    def start(
        self,
        title: str,
        arguments: Sequence[str],
        *,
        subject: tuple[str, ...],
        after_success: str | None,
        after_failure: str,
        secrets: Mapping[str, str],
    ) -> Job:
        """Run `rpa ARGUMENTS` in the workspace. Only that process gets the secrets."""
        if any("\0" in text for text in (*arguments, *secrets.values())):
            raise InputError("A value holds a null character.")
        with self._lock:
            running = [job for job in self._jobs if job.status is None]
            if same := [job for job in running if job.subject == subject]:
                raise InputError(f"{same[0].title} has not ended yet. Wait for it, or stop it.")
            if len(running) >= MOST_AT_ONCE:
                raise InputError(f"{MOST_AT_ONCE} jobs are running. Wait for one to end.")
            process = subprocess.Popen(
                # -P: a file in the workspace must not stand in for a module.
                [sys.executable, "-P", "-u", "-X", "utf8", "-m", "rpa_agent", *arguments],
                cwd=self._workspace.root,
                env=os.environ | {f"RPA_SECRET_{name}": value for name, value in secrets.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            number = len(self._jobs) + 1
            job = Job(number, title, arguments, subject, after_success, after_failure, process)
            self._jobs.append(job)
        threading.Thread(target=job.follow, daemon=True).start()
        return job

    def close(self) -> None:
        for job in self:
            job.stop()
