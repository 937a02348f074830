"""Stored files: versioned, readable, and written atomically."""

from __future__ import annotations

import json
import os
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from rpa_agent.model.errors import InputError


class Data(BaseModel):
    """Typed data that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


Model = TypeVar("Model", bound=Data)


class Stored(Data):
    """Data with a JSON file of its own."""

    FORMAT: ClassVar[int] = 1
    KIND: ClassVar[str]
    REMEDY: ClassVar[str]

    def to_bytes(self) -> bytes:
        body = {"format": self.FORMAT, **self.model_dump(mode="json", exclude_defaults=True)}
        return (json.dumps(body, indent=1, ensure_ascii=False) + "\n").encode()

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.from_bytes(path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. {cls.REMEDY}") from None

    @classmethod
    def from_bytes(cls, data: bytes, where: str) -> Self:
        try:
            body = json.loads(data)
            version = body.pop("format", None) if isinstance(body, dict) else None
            if not isinstance(version, int):
                raise ValueError("it has no format version")
            if version > cls.FORMAT:
                raise InputError(
                    f"{where}: this {cls.KIND} has format {version}, and this release reads up to "
                    f"{cls.FORMAT}. Upgrade rpa-agent."
                )
            return cls.model_validate(body)
        except (ValueError, RecursionError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{where}: damaged {cls.KIND} ({cause}). {cls.REMEDY}") from None


def explain(error: ValidationError) -> str:
    """The first fault in one line, without the offending value, which may be private."""
    fault = error.errors(include_input=False)[0]
    where = ".".join(str(part) for part in fault["loc"])
    known = {"extra_forbidden": "unknown key", "missing": "missing"}
    what = known.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{where}: {what}" if where else what


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path to write. It takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_text(path: Path, *, limit: int, encoding: str | None = None) -> str:
    """A user's text file of at most `limit` bytes: Unicode, unless `encoding` names another."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB.")
        data = path.read_bytes()
        return data.decode(encoding or json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except LookupError:
        raise InputError(f'"{encoding}" is not a known text encoding.') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not {error.encoding} text. Save the file as UTF-8."
        ) from None


def read_toml(path: Path, model: type[Model], *, limit: int) -> Model:
    """A user's TOML file as typed data."""
    try:
        return model.model_validate(tomllib.loads(read_text(path, limit=limit)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}.") from None
