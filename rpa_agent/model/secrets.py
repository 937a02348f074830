"""Where secrets come from, and keeping them out of everything else."""

from __future__ import annotations

import getpass
import os
import re
import sys
from urllib.parse import quote, quote_plus

from rpa_agent.model.errors import InputError

MASK = "********"


def site_secret(site: str, kind: str = "PASSWORD") -> str:
    return f"{re.sub(r'[^A-Z0-9]', '_', site.upper())}_{kind}"


class Secrets:
    """The secrets of one origin: from `RPA_SECRET_*`, else the OS keyring, else a prompt."""

    def __init__(self, origin: str, given: dict[str, str] | None = None) -> None:
        self.origin = origin
        self._known = dict(given or {})

    def find(self, name: str) -> str | None:
        """The secret, if it can be had without asking."""
        if name not in self._known:
            variable = f"RPA_SECRET_{name}"
            value = os.environ.get(variable) or os.environ.get(variable.upper())
            if not (value := value or self._from_keyring(name)):
                return None
            self._known[name] = value
        return self._known[name]

    def get(self, name: str) -> str:
        if self.find(name) is None:
            typed = sys.stdin.isatty() and getpass.getpass(f"{name} for {self.origin}: ")
            if not typed:
                raise InputError(
                    f"The secret {name} is not set. Set the variable RPA_SECRET_{name}, or run "
                    f"`keyring set rpa-agent:{self.origin} {name}`."
                )
            self._known[name] = typed
        return self._known[name]

    def _from_keyring(self, name: str) -> str | None:
        import keyring

        try:
            return keyring.get_password(f"rpa-agent:{self.origin}", name)
        except keyring.errors.KeyringError:
            return None

    def values(self) -> list[str]:
        return list(self._known.values())

    def mask(self, text: str, *more: str) -> str:
        """The text without any secret that has been read, or any of `more`."""
        spellings = {
            spell(secret)
            for secret in filter(None, [*self._known.values(), *more])
            for spell in (str, quote, quote_plus)
        }
        for secret in sorted(spellings, key=len, reverse=True):
            text = re.sub(re.escape(secret), MASK, text, flags=re.IGNORECASE)
        return text
