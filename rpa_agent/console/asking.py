"""Asking for the secrets that are not set. An answer serves one job or run, and is kept nowhere."""

from __future__ import annotations

from dataclasses import dataclass

from starlette.datastructures import FormData

from rpa_agent.fleet.plan import secrets_of
from rpa_agent.model.address import origin
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import Secrets, site_secret

_PREFIX = "secret:"


@dataclass(frozen=True)
class Questions:
    needed: list[str]
    optional: list[str]
    """Those that are set, or that only some sites want."""

    @classmethod
    def of(cls, url: str, *bots: Bot) -> Questions:
        names = dict.fromkeys(name for bot in bots for name in secrets_of(bot))
        known = Secrets(origin(url))
        needed = [name for name in names if known.find(name) is None]
        codes = {site_secret(bot.task.site, "TOTP"): None for bot in bots if bot.sign_in}
        return cls(needed, [name for name in names | codes if name not in needed])

    def answers(self, form: FormData) -> dict[str, str]:
        given = {name: form.get(_PREFIX + name) for name in (*self.needed, *self.optional)}
        if missing := [name for name in self.needed if not given[name]]:
            raise InputError(f"Type the secret {missing[0]}, which is not set for this site.")
        return {name: value for name, value in given.items() if value and isinstance(value, str)}
