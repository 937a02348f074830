"""Password cells are encrypted on their way to a worker."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from rpa_agent.fleet.plan import FLEET_KEY
from rpa_agent.model.errors import InputError
from rpa_agent.model.secrets import Secrets

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

SHORTEST_KEY = 16


class Seal:
    def __init__(self, run: str, secrets: Mapping[str, str] | None) -> None:
        self._run, self._secrets = run, Secrets("fleet", dict(secrets or {}))

    @property
    def has_key(self) -> bool:
        return self._secrets.find(FLEET_KEY) is not None

    @cached_property
    def _cipher(self) -> Fernet:
        from cryptography.fernet import Fernet

        if len(secret := self._secrets.find(FLEET_KEY) or "") < SHORTEST_KEY:
            raise InputError(
                f"The rows have password cells, which the ledger holds only encrypted. Set "
                f"RPA_SECRET_{FLEET_KEY} to the same {SHORTEST_KEY} or more random characters here "
                "and on the workers."
            )
        key = hashlib.scrypt(secret.encode(), salt=self._run.encode(), n=2**14, r=8, p=1, dklen=32)
        return Fernet(base64.urlsafe_b64encode(key))

    def close(self, cells: dict[str, str]) -> str:
        return self._cipher.encrypt(json.dumps(cells).encode()).decode() if cells else ""

    def open(self, sealed: str) -> dict[str, str]:
        if not sealed:
            return {}
        from cryptography.fernet import InvalidToken

        try:
            cells: dict[str, str] = json.loads(self._cipher.decrypt(sealed))
        except InvalidToken:
            raise InputError(
                f"The rows' password cells were encrypted with another {FLEET_KEY}. Run the file again."
            ) from None
        return cells
