"""`rpa demo`: the whole job on the bundled e-signature site."""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import typer

from rpa_agent import api
from rpa_agent.cli.options import HeadedOption, WorkspaceOption, say
from rpa_agent.cli.record import show_recording
from rpa_agent.cli.run import show_run
from rpa_agent.cli.train import show_training
from rpa_agent.model.errors import InputError

PACKAGE = "rpa_agent.sites.esign"
USER, PASSWORD = "demo", "demo-Sign-2468"


@contextmanager
def _serving(data: Path) -> Iterator[str]:
    command = [sys.executable, "-m", PACKAGE, "--data", str(data)]
    environment = {**os.environ, "ESIGN_PASSWORD": PASSWORD}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            ready = server.stdout.readline() if server.stdout else ""
            if not ready.startswith("ready "):
                raise InputError("The demo site did not start.")
            yield ready.split()[1]
        finally:
            server.terminate()


def _new_folder(parent: Path) -> Path:
    """An earlier demo is left alone, since people go on working in it."""
    folder, number = parent / "rpa-demo", 1
    while folder.exists():
        number += 1
        folder = parent / f"rpa-demo-{number}"
    return folder


def demo(headed: HeadedOption = False, workspace: WorkspaceOption = Path()) -> None:
    """Do the whole job on the bundled e-signature site."""
    from importlib.resources import files

    from rpa_agent.cli.progress import RunProgress, crawl_progress

    folder, secrets = _new_folder(workspace), {"ESIGN_PASSWORD": PASSWORD}
    tasks = Path(shutil.copytree(str(files(PACKAGE) / "tasks"), folder / "tasks"))
    with _serving(folder / "esign-data") as url:
        say(f"The demo site is at {url}, and the workspace is {folder}.")
        say(f"\n$ rpa record {url} --name esign --user {USER}")
        with crawl_progress() as progress:
            recording = api.record(
                url, name="esign", user=USER, secrets=secrets, workspace=folder, progress=progress
            )
        show_recording(recording)
        say("\n$ rpa train tasks/publish.toml")
        show_training(training := api.train(tasks / "publish.toml", workspace=folder))
        say("\n$ rpa run publish --data tasks/publish.csv --out results.csv")
        with RunProgress() as watcher:
            result = api.run(
                "publish",
                tasks / "publish.csv",
                out=folder / "results.csv",
                headed=headed,
                secrets=secrets,
                workspace=folder,
                watcher=watcher,
            )
        show_run(result)
    database = folder / "esign-data" / "esign.sqlite3"
    with closing(sqlite3.connect(database)) as db:
        references = {reference for (reference,) in db.execute("SELECT reference FROM requests")}
    found = sum(row.outcome.extracted.get("reference") in references for row in result.rows)
    say(f"\nThe site's database ({database}) has {found} of the {len(result.rows)} requests.")
    say(
        f"Look at the map with the bot's path in {training.picture}, and the results in {result.path}."
    )
    if not result.ok or found < len(result.rows):
        raise typer.Exit(1)
