"""The files of rows that a page may use: the workspace's own, and those that were uploaded.

An upload may hold passwords, so it lasts only until it is run or the console stops.
"""

from __future__ import annotations

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from rpa_agent.model.errors import InputError
from rpa_agent.model.text import digest
from rpa_agent.model.workspace import Workspace

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson")
MOST_OFFERED = 30


class Uploads:
    def __init__(self, workspace: Workspace) -> None:
        self._root, self._folder = workspace.root, workspace.private / "uploads"
        self._uploaded: set[Path] = set()
        self._turn = threading.Lock()

    def offered(self, chosen: str = "", *, lasting: bool = False) -> dict[str, str]:
        """By its path from the workspace, what to call each file. The newest comes first."""
        files = self._files(lasting)
        newest = sorted(files, key=lambda name: (name != chosen, -files[name].stat().st_mtime))
        return {
            name: f"{files[name].name} (uploaded)" if self.holds(files[name]) else name
            for name in newest[:MOST_OFFERED]
        }

    def named(self, name: str, *, lasting: bool = False) -> Path:
        if (file := self._files(lasting).get(name)) is None:
            raise InputError(f'The workspace has no file of rows "{name}". Upload it.')
        return file

    def name_of(self, file: Path | None) -> str:
        return file.relative_to(self._root).as_posix() if file else ""

    def holds(self, file: Path) -> bool:
        return file in self._uploaded

    def shortened(self, message: str) -> str:
        """With uploads under the names that they came with, and other paths from the workspace."""
        message = re.sub(re.escape(str(self._folder)) + r"[\\/]\w+[\\/]", "", message)
        return re.sub(re.escape(str(self._root)) + r"[\\/]", "", message)

    @contextmanager
    def posted(self, form: FormData) -> Iterator[Path | None]:
        """The file that the form chose or brought. No other upload replaces it within the block."""
        rows, documents = _brought(form, "upload"), _brought(form, "documents")
        with self._turn:
            if rows:
                yield self._receive(rows[0], documents)
            elif documents:
                raise InputError("Upload the file of rows together with its documents.")
            else:
                yield self.named(str(name)) if (name := form.get("rows")) else None

    def discard(self, file: Path) -> None:
        if self.holds(file):
            self._uploaded.remove(file)
            shutil.rmtree(file.parent, ignore_errors=True)

    def close(self) -> None:
        for file in self._uploaded.copy():
            self.discard(file)

    def _receive(self, rows: UploadFile, documents: list[UploadFile]) -> Path:
        if not (name := rows.filename or "").lower().endswith(SUFFIXES) or "/" in name:
            raise InputError(
                f'"{name}" is not a file of rows. Upload one of: {", ".join(SUFFIXES)}.'
            )
        # The ledger knows a file by its path, and so notices when a sent row has been edited.
        file = self._folder / digest(name) / name
        shutil.rmtree(file.parent, ignore_errors=True)
        self._uploaded.add(file)
        try:
            for upload in (*documents, rows):
                _store(upload, file.parent)
        except InputError:
            self.discard(file)
            raise
        return file

    def _files(self, lasting: bool) -> dict[str, Path]:
        """Only the workspace's own files last."""
        root, uploaded = self._root.resolve(), () if lasting else self._uploaded
        own = (
            file
            for file in (*self._root.glob("*.*"), *self._root.glob("tasks/*.*"))
            if file.suffix.lower() in SUFFIXES
            and not file.name.startswith((".", "~$"))
            and file.resolve().is_relative_to(root)
        )
        return {self.name_of(file): file for file in (*own, *uploaded) if file.is_file()}


def _brought(form: FormData, name: str) -> list[UploadFile]:
    return [file for file in form.getlist(name) if isinstance(file, UploadFile) and file.filename]


def _store(upload: UploadFile, folder: Path) -> None:
    name = upload.filename or ""
    parts = name.split("/")
    if any(not part.strip(". ") or re.search(r"[\x00-\x1f\\:]", part) for part in parts):
        raise InputError(f'"{name}" cannot name an uploaded file. Rename it.')
    path = folder.joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError as error:
        raise InputError(f'"{name}" cannot be stored: {error.strerror}.') from None
