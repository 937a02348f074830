"""Settings, from `RPA_*` variables."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import PositiveFloat, ValidationError

from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Data, explain


class Settings(Data):
    browser: str | None = None
    """The browser to use: a path, or a command on PATH."""
    sandbox: bool = True
    """Use the browser's own sandbox, which cannot run as root or in most containers."""
    proxy: str | None = None
    proxy_bypass: str | None = None
    ca_file: Path | None = None
    """PEM certificates to trust besides the system's."""
    keep_alive: bool = False
    """Reuse connections in runs too, as NTLM needs, although the browser may then resend a write."""
    shortcuts: bool = True
    """Let a bot earn quicker ways to do its rows."""
    timeout: PositiveFloat = 30
    """Seconds to wait for the site's answer."""
    patience: PositiveFloat = 4
    """Seconds to wait for something to appear on a page that has gone quiet."""

    @classmethod
    def from_environment(cls) -> Settings:
        given = {name: os.environ.get(f"RPA_{name.upper()}") for name in cls.model_fields}
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            name, _, fault = explain(error).partition(":")
            raise InputError(f"RPA_{name.upper()}:{fault}.") from None
