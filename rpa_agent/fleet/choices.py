"""What can be chosen for a run."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypedDict


class Choices(TypedDict, total=False):
    """The options of `rpa run`, as keywords."""

    url: str | None
    user: str | None
    limit: int | None
    dry_run: bool
    again: Collection[str]
    edits_are_new: bool
    strict: bool
    """No healing."""
    plain: bool
    """No shortcuts."""
    encoding: str | None
    sheet: str | None
    secrets: Mapping[str, str] | None
    files: Path | None
    """If given, the only folder whose files the rows may name."""
