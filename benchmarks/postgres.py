"""A PostgreSQL server of one's own, in a temporary folder."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from benchmarks.formsite import free_port


def programs():
    """The folder of the server's programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or next(reversed(debian), None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self.folder, self.port, self.numbers = folder, free_port(), itertools.count()

    def control(self, program, *args):
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self.folder, user)
        command = [programs() / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1"
        self.control("pg_ctl", "-w", "-o", options, "-l", self.folder / "log", "start")

    def stop(self):
        self.control("pg_ctl", "-w", "-m", "fast", "stop")

    def new_database(self):
        address, name = f"postgresql://rpa@127.0.0.1:{self.port}", f"fleet{next(self.numbers)}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"


@contextmanager
def serving_postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.control("initdb", "-U", "rpa", "-A", "trust", "-E", "UTF8", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
