"""Sign-ins kept between commands, in the private folder."""

from __future__ import annotations

import itertools
from typing import Any, Self

from filelock import FileLock, Timeout

from rpa_agent.model.address import origin
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Stored
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.text import digest
from rpa_agent.model.workspace import Workspace


class _State(Stored):
    KIND = "saved sign-in"
    REMEDY = "Delete the file, and sign in again."

    browser: dict[str, Any]


class KeptSignIn:
    """One saved sign-in, held by one session at a time, since apps keep their messages in it."""

    def __init__(self, workspace: Workspace, url: str, sign_in: SignIn | None) -> None:
        self._by_hand = sign_in is not None and sign_in.by_hand
        who = "by hand" if self._by_hand else sign_in and sign_in.user
        self._folder = workspace.private / "sign-ins" / digest(origin(url), who)

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        for slot in itertools.count():
            self._file = self._folder / f"{slot}.json"
            self._lock = FileLock(self._file.with_suffix(".lock"), thread_local=False)
            try:
                self._lock.acquire(blocking=False)
                break
            except Timeout:
                if self._by_hand:
                    raise InputError(
                        "Another command is using this sign-in. Wait for it to end."
                    ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def load(self) -> dict[str, Any] | None:
        return _State.load(self._file).browser if self._file.exists() else None

    def save(self, state: dict[str, Any]) -> None:
        _State(browser=state).save(self._file)
