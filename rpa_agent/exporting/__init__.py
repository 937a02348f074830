"""A bot as a plain Playwright script, which runs without this package."""

from rpa_agent.exporting.script import Script, export_bot

__all__ = ["Script", "export_bot"]
