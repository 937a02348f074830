"""Following a run. Commands import this before the browser is set off, so it stays light."""

from rpa_agent.model.outcome import Outcome


class Watcher:
    """Hears how a run is going."""

    def starting(self, new: int, done: int) -> None: ...

    def finished(self, run: str, line: int, outcome: Outcome) -> None: ...

    def note(self, text: str) -> None: ...
