"""`rpa --help`: the commands, in the order in which a person comes to need them."""

from __future__ import annotations

from typing import Any

from typer.core import TyperGroup

INTRO = """Record a web app, train a bot on its map, and run it headless over your rows.

\b
  rpa record URL --name SITE --user NAME
  rpa forms SITE
  rpa new-task SITE FORM --out TASK.toml
  rpa train TASK.toml
  rpa run TASK --data ROWS.csv --out RESULTS.csv
"""
SECTIONS = {
    "Start here": ("demo", "console"),
    "Make a bot": ("record", "login", "forms", "new-task", "train", "import"),
    "Run it": ("run", "runs", "results", "report", "audit", "cancel", "prune"),
    "Rows that did not succeed": ("review", "settle", "retry"),
    "When the site changes": ("check", "versions", "rollback"),
    "Long-lived workers": ("worker", "workers", "submit", "schedule", "limit", "dispatch"),
}


class Overview(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left, width = dict(self.commands), max(map(len, self.commands))
        sections = {title: [left.pop(n) for n in names] for title, names in SECTIONS.items()}
        for title, commands in {**sections, "More": list(left.values())}.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{one.name:{width}}", one.get_short_help_str(200)) for one in commands]
                )
