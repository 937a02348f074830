"""Putting columns and secrets in the place of what was typed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from urllib.parse import quote, quote_plus, unquote

from rpa_agent.model import template
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.text import slug, squeeze
from rpa_agent.recording.importing.private import names_secret, tokens_in
from rpa_agent.recording.importing.targets import spaced

_SHORTEST = 3
"""A shorter value turns up in other text by chance."""


def unused(name: str, taken: Collection[str], joint: str = "_") -> str:
    """Columns and labels match loosely, so names must differ in their letters and digits."""
    keys = {slug(other, "") for other in taken}
    numbered = (name if n == 1 else f"{name}{joint}{n}" for n in count(1))
    return next(new for new in numbered if slug(new, "") not in keys)


def column_name(label: str) -> str:
    name = slug(spaced(label), "_")[:40].strip("_")
    return re.sub(r"^(id|rpa)_", "", name) or "value"


class Values:
    def __init__(self, bot: str, signed_in_with: Sequence[str]) -> None:
        self.row: dict[str, str | None] = {}
        """By column: what was typed, or None if the recording does not have it."""
        self.secrets: list[str] = []
        self._bot = bot
        self._columns: dict[str, str] = {}
        self._secret_names = dict.fromkeys(signed_in_with[:1], site_secret(bot))
        self._hidden: set[str] = set()
        for text in signed_in_with:
            self.hide(text)

    def hide(self, text: str) -> None:
        """Treat it as a secret wherever it turns up, even before it is typed as one."""
        self._hidden |= {text, squeeze(text)} - {""}

    def is_hidden(self, text: str) -> bool:
        return text in self._hidden

    def column(self, label: str, text: str | None, *, echoes: bool = True) -> str:
        """`echoes` says that the site may show the value, in a message or a link."""
        name = unused(column_name(label), self.row)
        self.row[name] = text
        if text and echoes and len(text.strip()) >= _SHORTEST:
            self._columns.setdefault(text.strip(), name)
        return f"{{{name}}}"

    def secret(self, label: str, text: str) -> str:
        """One value is one secret, so a password and its confirmation share a name."""
        self.hide(text)
        if text not in self._secret_names:
            kind = re.sub(r"[^A-Z0-9_]", "", column_name(label).upper()).strip("_") or "SECRET"
            taken = [*self.secrets, site_secret(self._bot), site_secret(self._bot, "TOTP")]
            self._secret_names[text] = unused(site_secret(self._bot, kind), taken)
        if (name := self._secret_names[text]) not in self.secrets:
            self.secrets.append(name)
        return f"{{secret:{name}}}"

    def tells_secret(self, text: str) -> bool:
        """A password such as "password" gives nothing away by being in its own field's name."""
        telling = (s for s in self._hidden if not (s.isalpha() and names_secret(s) and len(s) < 9))
        return any(_finder([secret], part=len(secret) > 5).search(text) for secret in telling)

    def tells_column(self, text: str) -> bool:
        return bool(_finder(self._columns).search(text))

    def templated(self, text: str) -> str:
        """The text as a template, with a column for each typed value in it."""
        names = {s: name for typed, name in self._columns.items() for s in _spellings(typed)}
        parts = _finder(self._columns).split(text)
        return "".join(
            f"{{{names[part]}}}" if n % 2 else template.escape(part) for n, part in enumerate(parts)
        )

    def address(self, address: str) -> str:
        """A local address as a template, with a secret for each token in it."""
        tokens = {value: key for key, value in tokens_in(address)}
        tokens |= {s: "secret" for text in self._hidden for s in _spellings(text) if len(s) > 5}
        found = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True))) or "(?!)"
        parts = re.split(rf"(?<=[=/])({found})(?=[&#;/?]|$)", address)
        return "".join(
            self.secret(tokens[part], unquote(part)) if n % 2 else self.templated(part)
            for n, part in enumerate(parts)
        )


def _spellings(text: str) -> set[str]:
    return {text, squeeze(text) or text, quote(text, safe=""), quote(text), quote_plus(text)}


def _finder(texts: Iterable[str], *, part: bool = False) -> re.Pattern[str]:
    spellings = sorted({s for text in texts for s in _spellings(text)}, key=len, reverse=True)
    any_one = f"({'|'.join(map(re.escape, spellings)) or '(?!)'})"
    return re.compile(any_one if part else rf"(?<!\w){any_one}(?!\w)")
