"""Files in the ledger, so that workers need no shared disk."""

from __future__ import annotations

import hashlib
from pathlib import Path, PureWindowsPath

import sqlalchemy as sa

from rpa_agent.ledger.database import Ledger, storable
from rpa_agent.ledger.schema import blobs, files
from rpa_agent.model.files import replacing
from rpa_agent.model.outcome import Refused

MOST_BYTES = 200 * 2**20
MADE = "ledger:"
"""Starts the name of a file that a worker made."""


class Shelf:
    """The files of one holder: a run, a schedule or a bot's repairs."""

    def __init__(self, ledger: Ledger, holder: str) -> None:
        self._ledger, self._holder = ledger, holder

    def put(self, body: bytes, name: str | None = None) -> str:
        """Returns the digest, which is also its name if it is given none."""
        digest, ledger = hashlib.sha256(body).hexdigest(), self._ledger
        with ledger.writing() as db:
            if not db.scalar(sa.select(blobs.c.digest).where(blobs.c.digest == digest)):
                db.execute(blobs.insert(), {"digest": digest, "body": body})
            held = {"holder": self._holder, "name": storable(name or digest), "digest": digest}
            db.execute(ledger.upsert(files), held)
        return digest

    def put_file(self, path: Path, name: str | None = None) -> str:
        """Returns the name to ask for it by."""
        try:
            if path.stat().st_size > MOST_BYTES:
                raise Refused(f"{path} is over the limit of {MOST_BYTES // 2**20} MB.")
            body = path.read_bytes()
        except OSError as error:
            raise Refused(f"{path} cannot be read ({error.strerror}).") from None
        name = name or f"{MADE}{hashlib.sha256(body).hexdigest()}/{path.name}"
        self.put(body, name)
        return name

    def get(self, name: str) -> bytes | None:
        """None if it has been pruned."""
        held = sa.select(files.c.digest).where(files.c.holder == self._holder, files.c.name == name)
        # What a worker made is named by its digest, and an earlier run may be the one to hold it.
        digest = name.removeprefix(MADE)[:64] if name.startswith(MADE) else held.scalar_subquery()
        with self._ledger.reading() as db:
            body: bytes | None = db.scalar(sa.select(blobs.c.body).where(blobs.c.digest == digest))
        return body

    def unpack(self, name: str, folder: Path) -> Path | None:
        """Write the file under its own last name, in a folder of its own in `folder`."""
        own = hashlib.sha256(name.encode()).hexdigest()[:12]
        path = folder / own / (PureWindowsPath(name).name.strip(". ") or "file")
        if not path.exists():
            if (body := self.get(name)) is None:
                return None
            with replacing(path) as draft:
                draft.write_bytes(body)
        return path.resolve()


def drop_files(db: sa.Connection, holder: str) -> None:
    db.execute(files.delete().where(files.c.holder == holder))
    db.execute(blobs.delete().where(~sa.exists().where(files.c.digest == blobs.c.digest)))
