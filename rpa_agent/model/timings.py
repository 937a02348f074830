"""How a site's links and buttons have behaved in runs, for choosing among equally short paths."""

from __future__ import annotations

from pathlib import Path

from rpa_agent.model.files import Stored
from rpa_agent.model.graph import SiteGraph
from rpa_agent.model.workspace import Workspace, checked_name

FAILURE_MS = 30_000
"""What a failure counts as."""
_WEIGHT = 0.2
"""The share of the newest use in the running mean."""


class Timings(Stored):
    KIND = "table of timings"
    REMEDY = "Delete the file."

    ms: dict[str, int] = {}
    """By Step.element."""

    @staticmethod
    def file(workspace: Workspace, site: str) -> Path:
        return workspace.private / "timings" / f"{checked_name(site, 'site')}.json"

    @classmethod
    def named(cls, workspace: Workspace, site: str) -> Timings:
        path = cls.file(workspace, site)
        return cls.load(path) if path.exists() else cls()

    def note(self, element: str, ms: float) -> None:
        if element:
            self.ms[element] = round(_WEIGHT * ms + (1 - _WEIGHT) * self.ms.get(element, ms))

    def costs(self, graph: SiteGraph) -> dict[int, float]:
        spots = {f"{screen}/{element}": spot for (screen, element), spot in graph.index.items()}
        return {spots[element]: ms for element, ms in self.ms.items() if element in spots}
