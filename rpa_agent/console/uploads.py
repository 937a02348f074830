"""The files of rows that a page may use: the workspace's own, and those that were uploaded."""

from __future__ import annotations

import re
import shutil
import uuid
from pathlib import Path

from starlette.datastructures import FormData, UploadFile

from rpa_agent.console.visit import text_of
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson")
MOST_OFFERED = 30


def offered(workspace: Workspace, chosen: str = "") -> dict[str, str]:
    """By its path from the workspace, what to call each file. The newest comes first."""
    files = _files(workspace)
    newest = sorted(files, key=lambda name: (name != chosen, -files[name].stat().st_mtime))
    return {
        name: f"{files[name].name} (uploaded)" if name.startswith(".") else name
        for name in newest[:MOST_OFFERED]
    }


def named(workspace: Workspace, name: str) -> Path:
    if (file := _files(workspace).get(name)) is None:
        raise InputError(f'The workspace has no file of rows "{name}". Upload it.')
    return file


def name_of(workspace: Workspace, file: Path) -> str:
    return file.relative_to(workspace.root).as_posix()


def posted_rows(workspace: Workspace, form: FormData) -> Path | None:
    """The file that the form chose or brought. Its documents are put beside one that it brought."""
    rows, documents = _uploads(form, "upload"), _uploads(form, "documents")
    if not rows:
        if documents:
            raise InputError("Upload the file of rows together with its documents.")
        return named(workspace, name) if (name := text_of(form, "rows")) else None
    if not (name := rows[0].filename or "").lower().endswith(SUFFIXES) or "/" in name:
        raise InputError(f'"{name}" is not a file of rows. Upload one of: {", ".join(SUFFIXES)}.')
    folder = workspace.private / "uploads" / uuid.uuid4().hex[:12]
    try:
        for document in documents:
            _store(document, folder)
        return _store(rows[0], folder)
    except InputError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _files(workspace: Workspace) -> dict[str, Path]:
    root = workspace.root.resolve()
    return {
        name_of(workspace, file): file
        for pattern in ("*.*", "tasks/*.*", ".rpa/uploads/*/*.*")
        for file in workspace.root.glob(pattern)
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith((".", "~$"))
        and file.is_file()
        and file.resolve().is_relative_to(root)
    }


def _uploads(form: FormData, name: str) -> list[UploadFile]:
    return [file for file in form.getlist(name) if isinstance(file, UploadFile) and file.filename]


def _store(upload: UploadFile, folder: Path) -> Path:
    name = upload.filename or ""
    parts = name.split("/")
    if any(not part.strip(". ") or re.search(r"[\x00-\x1f\\:]", part) for part in parts):
        raise InputError(f'"{name}" cannot name an uploaded file. Rename it.')
    path = folder.joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError as error:
        raise InputError(f'"{name}" cannot be stored: {error.strerror}.') from None
    return path
