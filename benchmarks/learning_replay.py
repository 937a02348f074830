"""Replay learned paths in a browser, on a fresh copy of each app."""

from __future__ import annotations

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import realapps
from benchmarks.learning_truth import Distances, follow
from rpa_agent.learning import learn_site_policy
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.workspace import Workspace
from rpa_agent.running.walk import walk_paths

APPS = {"esign": None, "django": "django_admin", "gitea": "gitea", "roundup": "roundup"}
"""The launcher for each site's name. The demo site needs none."""


class Replay(NamedTuple):
    path: list[int]
    predicted: str
    ended: str | None


@contextmanager
def serving(site: str, folder: Path) -> Iterator[str]:
    os.environ[f"RPA_SECRET_{site_secret(site)}"] = realapps.PASSWORD
    if launcher := APPS[site]:
        with realapps.serving(launcher) as app:
            yield app.url
        return
    command = [sys.executable, "-m", "rpa_agent.sites.esign", "--data", str(folder)]
    environment = {**os.environ, "ESIGN_PASSWORD": realapps.PASSWORD}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


def replay(graph: SiteGraph, count: int) -> list[Replay]:
    """The site policy's paths from the entry to random elements, short of using the element."""
    policy = learn_site_policy(graph)
    from_entry = Distances(graph, policy.views).table[:, policy.views.index(graph.entry)]
    goals = [spot for spot, moves in enumerate(from_entry) if 1 < moves < float("inf")]
    ways = [
        follow(graph, policy.next_steps(*policy.views_of(goal)), graph.entry)
        for goal in random.Random(0).choices(goals, k=count)
    ]
    with tempfile.TemporaryDirectory() as folder, serving(graph.site.name, Path(folder)) as url:
        ends = walk_paths(Workspace(Path(folder)), graph.site, [path for path, _ in ways], url=url)
    return [Replay(path, view.screen, end) for (path, view), end in zip(ways, ends, strict=True)]
