"""From a recording's file to a stored bot."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from rpa_agent.model import template
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import explain, read_text, replacing
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.sitemap import BLANK
from rpa_agent.model.task import Task
from rpa_agent.model.text import quoted
from rpa_agent.model.workspace import Workspace
from rpa_agent.recording.importing.entry import take_entry
from rpa_agent.recording.importing.noise import fold_noise
from rpa_agent.recording.importing.presses import trim_ending
from rpa_agent.recording.importing.recorder import read_recorder
from rpa_agent.recording.importing.script import Note, Script, Unusable
from rpa_agent.recording.importing.selenium import read_selenium
from rpa_agent.recording.importing.steps import Builder

MAX_RECORDING_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Imported:
    bot: Bot
    path: Path
    row: Path | None
    """The private file of recorded values. None if there are none, or some are missing."""
    secrets: list[str]
    """The names of the secrets that a run needs."""
    left_out: list[Note]
    remarks: list[Note]
    noise: int
    """How many steps were folded away."""
    title: str
    other_tests: list[str]


def import_recording(
    workspace: Workspace,
    file: Path,
    name: str,
    *,
    test: str | None = None,
    goal_text: str | None = None,
    confirm: str | None = None,
    derived: Sequence[str] = (),
    accept_gaps: bool = False,
) -> Imported:
    """Store the bot, unless it lacks a step on which its later steps may depend."""
    path = workspace.bot_file(name)
    try:
        script = _read(file, test)
        fold_noise(script)
        entry = take_entry(script)
        trim_ending(script)
        builder = Builder(script, entry, name)
        task = builder.build()
    except ValidationError as error:
        raise InputError(
            f"{file}: damaged recording ({explain(error)}). Export it again."
        ) from None
    except Unusable as error:
        raise InputError(f"{file}: {error}.") from None
    except ValueError:  # urllib's message would quote the address, with any password in it
        raise InputError(f"{file}: an address in it is malformed. Export it again.") from None
    script.left_out.sort()
    gaps = [note for note in script.left_out if note.matters]
    acts = any(step.action not in ("visit", "hover") for step in builder.steps)
    if gaps and acts and not accept_gaps:
        raise InputError(
            f"{file}: no bot was stored, since without these steps it could save something else "
            "than the recording did:\n" + "".join(f"  {note}\n" for note in gaps) + "Record the "
            "job without them, or add --accept-gaps and check the bot with `rpa run --dry-run`."
        )
    if goal_text is not None:
        _set_goal(task, goal_text)
    for step in builder.steps:
        if step.action in ("click", "submit", "key"):
            step.derived = tuple(derived)
            step.confirm = step.confirm or (f"{BLANK}{confirm}{BLANK}" if confirm else None)
    bot = Bot(
        id=Bot.id_for(workspace, name, task),
        url=entry.url,
        sign_in=entry.sign_in,
        task=task,
        steps=builder.steps,
    )
    try:
        row = _store_row(workspace, name, builder.values.row)
        Detours.file(workspace, name).unlink(missing_ok=True)
        bot.save(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None
    kinds = ["PASSWORD"] * bool(entry.sign_in) + ["TOTP"] * entry.one_time_code
    secrets = dict.fromkeys([*(site_secret(name, kind) for kind in kinds), *builder.values.secrets])
    return Imported(
        bot,
        path,
        row,
        list(secrets),
        script.left_out,
        sorted(script.remarks),
        script.noise,
        script.title,
        script.other_tests,
    )


def _read(file: Path, test: str | None) -> Script:
    try:
        body = from_json(read_text(file, limit=MAX_RECORDING_BYTES))
    except ValueError as error:
        raise Unusable(
            f"not JSON ({error}). Export it as JSON from Chrome's Recorder, or save it as a .side "
            "project from Selenium IDE"
        ) from None
    if isinstance(body, dict) and "tests" in body:
        return read_selenium(body, test)
    if not (isinstance(body, dict) and "steps" in body):
        raise Unusable(
            'neither a Chrome Recorder file, which has "steps", nor a Selenium IDE project, which '
            'has "tests"'
        )
    if test is not None:
        raise Unusable("a Chrome Recorder file has one recording, so leave out --test")
    return read_recorder(body)


def _set_goal(task: Task, text: str) -> None:
    try:
        template.check(text)
    except ValueError as error:
        raise InputError(f"--goal-text: {error}.") from None
    if (
        set(template.columns(text)) - set(task.columns)
        or template.secrets(text)
        or not text.strip()
    ):
        have = f"the columns {quoted(task.columns)}" if task.columns else "no columns"
        raise InputError(f"--goal-text must be some text, with no secret. The bot has {have}.")
    task.goal.text = text


def _store_row(workspace: Workspace, name: str, row: dict[str, str | None]) -> Path | None:
    path = workspace.recorded_row(name)
    if not row or None in row.values():
        path.unlink(missing_ok=True)
        return None
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows([row, row.values()])
    return path
