"""A bot's versions in `policies/NAME/versions/`: keeping a repair, and rolling one back."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from filelock import FileLock

from rpa_agent.healing.remap import remap
from rpa_agent.healing.repair import Change, Repair, changes_between
from rpa_agent.model.bot import Bot, Detours
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Stored
from rpa_agent.model.sitemap import Screen, SiteMap
from rpa_agent.model.text import quoted
from rpa_agent.model.workspace import Workspace


class Version(Stored):
    """One entry of a bot's history."""

    KIND = "version of a bot"
    REMEDY = "Delete the file, or restore it from version control."

    number: int
    version: str
    made: datetime.datetime
    cause: Literal["training", "repair", "rollback"]
    base: str | None = None
    """The version that it replaced."""
    repair: str | None = None
    """The repair's id."""
    changes: tuple[Change, ...] = ()
    bot: Bot
    detours: Detours | None = None


def history(workspace: Workspace, name: str) -> list[Version]:
    """Oldest first. The last is the bot as it is now."""
    bot = Bot.named(workspace, name)
    files = (workspace.policy(name) / "versions").glob("[0-9]*.json")
    versions = sorted(map(Version.load, files), key=lambda one: one.number)
    if not versions or versions[-1].version != bot.version:
        detours, written = Detours.file(workspace, name), workspace.bot_file(name).stat().st_mtime
        versions.append(
            Version(
                number=versions[-1].number + 1 if versions else 1,
                version=bot.version,
                made=datetime.datetime.fromtimestamp(written, datetime.UTC),
                cause="training",
                bot=bot,
                detours=Detours.load(detours) if detours.exists() else None,
            )
        )
    return versions


def keep(workspace: Workspace, name: str, repair: Repair) -> bool:
    """Make the repair the bot's new version, if it is new and the bot is still its base."""
    if not workspace.bot_file(name).exists():
        return False
    with _lock(workspace):
        bot, versions = Bot.named(workspace, name), history(workspace, name)
        spent = any(
            one.repair == repair.id or (one.cause == "rollback" and one.made >= repair.made)
            for one in versions
        )
        if (
            spent
            or bot.refuses(repair.bot.steps)
            or (bot.id, bot.version) != (repair.bot.id, repair.base)
        ):
            return False
        version = Version(
            number=versions[-1].number + 1,
            version=repair.bot.version,
            made=repair.made,
            cause="repair",
            base=repair.base,
            repair=repair.id,
            changes=repair.changes,
            # A run may have given the bot another user, which is no part of the repair.
            bot=bot.model_copy(update={"steps": repair.bot.steps}),
            detours=None if repair.rerouted else versions[-1].detours,
        )
        _install(workspace, name, versions[-1], version, repair.screens)
    return True


def roll_back(workspace: Workspace, name: str, to: str | None = None) -> Version:
    """Bring back the version with this number or digest, or else undo the last repair.

    No later repair may bring back a step that this takes away.
    """
    Bot.named(workspace, name)
    with _lock(workspace):
        bot, versions = Bot.named(workspace, name), history(workspace, name)
        wanted = _chosen(versions, name, to)
        gone = [*bot.refused, *(step.mark for step in bot.steps)]
        back = {step.mark for step in wanted.bot.steps}
        refused = tuple(mark for mark in dict.fromkeys(gone) if mark not in back)
        version = Version(
            number=versions[-1].number + 1,
            version=wanted.version,
            made=datetime.datetime.now(datetime.UTC),
            cause="rollback",
            base=bot.version,
            changes=changes_between(bot.task, bot.steps, wanted.bot.steps),
            bot=bot.model_copy(update={"steps": wanted.bot.steps, "refused": refused}),
            detours=wanted.detours,
        )
        _install(workspace, name, versions[-1], version)
    return version


def _chosen(versions: list[Version], name: str, to: str | None) -> Version:
    now = versions[-1]
    if to is None:
        made = [one for one in versions if one.version == now.version and one.cause != "rollback"]
        if not made or made[-1].cause != "repair":
            raise InputError(f'Bot "{name}" is as it was trained: there is no repair to roll back.')
        to = made[-1].base
    wanted = next((one for one in versions[::-1] if to in (one.version, str(one.number))), None)
    if wanted is None:
        known = quoted(dict.fromkeys(one.version for one in versions))
        raise InputError(f'Bot "{name}" has no version "{to}". It has {known}.')
    if wanted.version == now.version:
        raise InputError(f'Bot "{name}" is at version {now.version} already.')
    if wanted.bot.task != now.bot.task:
        raise InputError(
            f"Version {wanted.version} was trained for another task. Train that task again instead."
        )
    return wanted


def _lock(workspace: Workspace) -> FileLock:
    """One for the workspace, since bots share a site's map."""
    return FileLock(workspace.private / "versions.lock")


def _install(
    workspace: Workspace, name: str, old: Version, new: Version, screens: Sequence[Screen] = ()
) -> None:
    """In an order that leaves a sound bot if the process dies half way."""
    folder, detours = workspace.policy(name) / "versions", Detours.file(workspace, name)
    if not (first := folder / f"{old.number:04}.json").exists():
        old.save(first)
    detours.unlink(missing_ok=True)
    new.bot.save(workspace.bot_file(name))
    new.save(folder / f"{new.number:04}.json")
    if new.detours is not None:
        new.detours.save(detours)
    with suppress(InputError):  # a bot runs without its map
        site = SiteMap.named(workspace, new.bot.task.site)
        remap(site, old.bot.steps, new.bot.steps, screens).save(workspace.map_file(site.name))
