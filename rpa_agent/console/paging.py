"""A long list, a page at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Query

Item = TypeVar("Item")
PageNumber = Annotated[int, Query(ge=1, le=10**7)]


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    number: int
    offset: int
    has_next: bool

    @classmethod
    def of(
        cls, fetch: Callable[..., list[Item]], number: int, size: int, **filters: object
    ) -> Page[Item]:
        """It fetches one item more than it shows, which spares a count."""
        offset = (number - 1) * size
        found = fetch(offset=offset, limit=size + 1, **filters)
        return cls(found[:size], number, offset, len(found) > size)
