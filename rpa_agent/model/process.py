"""A process: the bots that each case goes through, in order."""

from __future__ import annotations

from contextlib import suppress
from os import PathLike
from pathlib import Path

from pydantic import ConfigDict, Field

from rpa_agent.model import template
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, read_toml
from rpa_agent.model.task import MAX_TASK_BYTES, Task
from rpa_agent.model.workspace import Workspace

MOST_BOTS = 50


class Process(Data):
    bots: list[str] = Field(min_length=1, max_length=MOST_BOTS)


class _Either(Data):
    """A task's file has a site, and a process's has none."""

    model_config = ConfigDict(extra="ignore")
    site: object = None


def bots_named(workspace: Workspace, name: str | PathLike[str]) -> tuple[str, dict[str, Bot]]:
    """A run's title and its bots. `name` is a bot's, or the path of a task or a process file."""
    path = Path(name)
    if path.suffix.lower() != ".toml":
        return str(name), {str(name): _trained(workspace, str(name))}
    if not path.exists() and path.name == str(name) and path.stem in workspace.bots():
        return bots_named(workspace, path.stem)
    if read_toml(path, _Either, limit=MAX_TASK_BYTES).site is not None:
        return path.stem, {path.stem: _trained(workspace, path.stem, path)}
    names = read_toml(path, Process, limit=MAX_TASK_BYTES).bots
    bots = {one: _trained(workspace, one) for one in names}
    if len({one.id for one in bots.values()}) < len(names):
        raise InputError(f"{path}: a bot is named twice, and would find its row already done.")
    _check(path, bots)
    return path.stem, bots


def _trained(workspace: Workspace, name: str, file: Path | None = None) -> Bot:
    """The bot, unless it would enter what its task's file no longer says."""
    bot, tasks = Bot.named(workspace, name), {file: Task.load(file)} if file else {}
    for folder in () if file else (workspace.root, workspace.root / "tasks"):
        with suppress(InputError):  # it may be kept elsewhere
            if (task := Task.load(path := folder / f"{name}.toml")).site == bot.task.site:
                tasks[path] = task
    if tasks and bot.task not in tasks.values():
        path = next(iter(tasks))
        raise InputError(f'{path} has changed since "{name}" was trained. Run `rpa train {path}`.')
    return bot


def _check(path: Path, bots: dict[str, Bot]) -> None:
    given, is_file = set(input_columns(bots)), dict[str, bool]()
    for n, (name, bot) in enumerate(bots.items()):
        task = bot.task
        if n and bot.writes and task.key is None:
            raise InputError(f'{path}: "{name}" writes after another bot, so its task needs a key.')
        for label in file_fields(bot):
            used = (c for text in task.fields[label].templates for c in template.columns(text))
            if column := next((c for c in used if is_file.get(c) is False), None):
                raise InputError(
                    f'{path}: "{name}" would upload the file that a page\'s text names ({column}). '
                    "Only a download or a table can feed a file field."
                )
        if len(bots) > 1 and (twice := sorted(set(task.extract) & {*given, *is_file})):
            raise InputError(f'{path}: "{name}" extracts "{twice[0]}", which the case already has.')
        is_file |= {column: what.is_file for column, what in task.extract.items()}


def input_columns(bots: dict[str, Bot]) -> list[str]:
    """The columns that the rows must have: those that no earlier bot extracts."""
    needed, extracted = [], set[str]()
    for bot in bots.values():
        needed += [name for name in bot.task.columns if name not in extracted]
        extracted |= set(bot.task.extract)
    return list(dict.fromkeys(needed))


def file_fields(bot: Bot) -> list[str]:
    return [step.field for step in bot.steps if step.field and step.target.control == "file"]
