"""Asking for the secrets that are not set. An answer serves one job or run, and is kept nowhere."""

from __future__ import annotations

from dataclasses import dataclass

from starlette.datastructures import FormData

from rpa_agent.fleet.plan import secrets_of
from rpa_agent.model import template
from rpa_agent.model.address import origin
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import Secrets, site_secret

_PREFIX = "secret:"


@dataclass(frozen=True)
class Questions:
    needed: dict[str, str]
    """By a secret's name: what it is."""
    optional: dict[str, str]
    """Those that are set, or that only some sites want."""

    @classmethod
    def of(cls, url: str, *bots: Bot) -> Questions:
        known = Secrets(origin(url))
        wanted = {name: _about(name, bot) for bot in bots for name in secrets_of(bot)}
        needed = {name: about for name, about in wanted.items() if known.find(name) is None}
        codes = {
            site_secret(bot.task.site, "TOTP"): "The key of one-time codes, if the site wants them"
            for bot in bots
            if bot.sign_in and not bot.sign_in.by_hand
        }
        others = {
            name: f"{about}, if not the one that is set"
            for name, about in wanted.items()
            if name not in needed
        }
        return cls(needed, others | codes)

    def answers(self, form: FormData) -> dict[str, str]:
        given = {name: form.get(_PREFIX + name) for name in (*self.needed, *self.optional)}
        if missing := [name for name in self.needed if not given[name]]:
            raise InputError(f"Type the secret {missing[0]}, which is not set for this site.")
        return {name: value for name, value in given.items() if value and isinstance(value, str)}


def _about(name: str, bot: Bot) -> str:
    for label, entry in bot.task.fields.items():
        if any(name in template.secrets(text) for text in entry.templates):
            return f'What goes into "{label}"'
    return "The password to sign in with"
