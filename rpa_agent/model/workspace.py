"""Where things are kept."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rpa_agent.model.errors import InputError


def checked_name(name: str, kind: str) -> str:
    """A site's, bot's or dispatcher's name, which is also its folder's."""
    if not re.fullmatch(r"\w([\w. -]{0,78}\w)?", name):
        raise InputError(f'"{name}" cannot name a {kind}. Use letters, digits, "-" and "_".')
    return name


@dataclass(frozen=True)
class Workspace:
    """`sites/` and `policies/` are safe to commit. `.rpa/` is private."""

    root: Path

    def site(self, name: str) -> Path:
        return self.root / "sites" / checked_name(name, "site")

    def policy(self, name: str) -> Path:
        """The folder of a bot or a dispatcher."""
        return self.root / "policies" / checked_name(name, "bot or dispatcher")

    def map_file(self, site: str) -> Path:
        return self.site(site) / "map.json"

    def bot_file(self, name: str) -> Path:
        return self.policy(name) / "bot.json"

    def recorded_row(self, bot: str) -> Path:
        """The values that were typed when the bot was imported."""
        return self.private / "rows" / f"{checked_name(bot, 'bot')}.csv"

    def bots(self) -> list[str]:
        return sorted(file.parent.name for file in self.root.glob("policies/*/bot.json"))

    @cached_property
    def private(self) -> Path:
        """The owner-only folder, made on first use."""
        folder = self.root / ".rpa"
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        ignore = folder / ".gitignore"
        if not ignore.exists():
            ignore.write_text("*\n")
        return folder
