"""Which rows are new, which are done, and which have been edited since they were sent."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rpa_agent.ledger.entries import Entry, Print
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome
from rpa_agent.model.table import Row, Table
from rpa_agent.model.text import digest, label_key, quoted

_SECRET_DIGITS = 4
"""Enough of a secret's digest to notice a change, and too little to check a guess against."""


def hint_of(secret: str) -> str:
    return digest(secret, length=_SECRET_DIGITS)


class Scheme(NamedTuple):
    """What a row's identity is made of. It changes when a task gains a key or a column."""

    key: str | None
    columns: Sequence[str]
    secret: Sequence[str]

    @classmethod
    def of(cls, bot: Bot) -> Scheme:
        return cls(bot.task.key, sorted(bot.task.columns), sorted(bot.password_columns))

    def prints(self, table: Table, version: str) -> Iterator[Print] | None:
        """None if the file lacks one of the columns."""
        places = {label_key(name): n for n, name in enumerate(table.header)}
        found = [table.positions.get(name, places.get(label_key(name))) for name in self.columns]
        if None in found:
            return None
        return self._prints(table, [place for place in found if place is not None], version)

    def _prints(self, table: Table, places: list[int], version: str) -> Iterator[Print]:
        source = digest(table.source and str(table.source.resolve()))
        repeats: Counter[str] = Counter()
        for place, row in enumerate(table.rows):
            values = {name: row.cells[n] for name, n in zip(self.columns, places, strict=True)}
            values |= {name: hint_of(values[name]) for name in self.secret}
            content = digest(values, length=32)
            repeats[content] += 1
            own = ("key", values[self.key]) if self.key else (content, repeats[content])
            cells = (
                "" if self.key else " ".join(_short(name + value) for name, value in values.items())
            )
            yield Print(digest(own, length=32), content, content + version, source, place, cells)


def _short(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=4).hexdigest()


@dataclass(slots=True)
class Item:
    """One row of a run."""

    row: Row
    print: Print
    outcome: Outcome | None = None
    """None while it has yet to be tried."""
    earlier: bool = False
    """The outcome is from an earlier run."""
    again: int | None = None
    """If a person asked to send it again: the marks that it had then."""


def check_keys(bot: Bot, table: Table) -> None:
    if (key := bot.task.key) is None:
        return
    lines: dict[str, int] = {}
    for row in table.rows:
        value = row.cells[table.positions[key]]
        if not value:
            raise InputError(f'{table.source}, line {row.line}: the key column "{key}" is blank.')
        if lines.setdefault(value, row.line) != row.line:
            raise InputError(
                f'{table.source}: lines {lines[value]} and {row.line} have the same key "{key}".'
            )


def named_rows(bot: Bot, table: Table, names: Collection[str]) -> set[int]:
    """The lines of the rows that are named by key or, with no key, by line number."""
    key = bot.task.key
    lines = {
        row.cells[table.positions[key]] if key else str(row.line): row.line for row in table.rows
    }
    if unknown := [name for name in names if name not in lines]:
        how = f'their "{key}"' if key else "line number"
        raise InputError(f"No row is {quoted(unknown)}. Rows are named by {how}.")
    return {lines[name] for name in names}


def sort_rows(
    bot: Bot,
    table: Table,
    entry_of: Callable[[str], Entry | None],
    schemes: Collection[str],
    *,
    version: str,
    again: Collection[int] = (),
) -> tuple[list[Item], set[str]]:
    """Each row, with its outcome if it is not to be sent. And every identity that they have had."""
    scheme = Scheme.of(bot)
    items = [
        Item(row, one)
        for row, one in zip(table.rows, scheme.prints(table, version) or (), strict=True)
    ]
    older = [
        list(prints)
        for text in set(schemes) - {json.dumps(scheme)}
        if (prints := Scheme(*json.loads(text)).prints(table, version)) is not None
    ]
    present = {one.identity for prints in older for one in prints}
    present.update(item.print.identity for item in items)
    for n, item in enumerate(items):
        own = entry_of(item.print.identity)
        if item.row.line in again:
            item.again = own.marks if own else 0
        elif is_remembered(bot, own):
            found = [(own, item.print), *((entry_of(o[n].identity), o[n]) for o in older)]
            known = [(entry, current) for entry, current in found if entry is not None]
            for entry, current in sorted(
                known, key=lambda pair: (not pair[0].sent, not pair[0].marks)
            )[:1]:
                item.outcome = standing(entry, current)
                item.earlier = item.outcome is not None and entry.status != "waiting"
                item.print = current if entry.sent else item.print
                if entry.status in (
                    "sending",
                    "waiting",
                ):  # another run is yet to learn its outcome
                    item.outcome = None
    return items, present


def is_remembered(bot: Bot, entry: Entry | None) -> bool:
    """A bot with no write step always runs, unless the row turned out to send one."""
    return bot.writes or bool(entry and entry.marks)


def standing(entry: Entry, row: Print) -> Outcome | None:
    """The outcome that stands for a row that the ledger has. None if it is to be tried again."""
    if entry.sent and entry.print.content != row.content:
        return Outcome(
            "needs_review", "This key was sent before with other values. Send it with --again."
        )
    if entry.sent or (entry.status == "rejected" and entry.print.attempt == row.attempt):
        return entry.outcome
    return None


def refuse_edits(
    table: Table, items: list[Item], entries: dict[str, Entry], present: set[str]
) -> None:
    """With no key, an edited row looks new. A sent row that has gone from the file gives it away."""
    source = items[0].print.source if items else ""
    sent = [e.print for e in entries.values() if e.sent and e.print.source == source]
    gone = [old for old in sent if old.identity not in present]
    if not gone:
        return
    uses = Counter(cell for old in sent for cell in old.cells.split())
    suspects: dict[object, list[Print]] = defaultdict(list)
    for old in gone:
        for clue in [old.place, *(cell for cell in old.cells.split() if uses[cell] == 1)]:
            suspects[clue].append(old)
    for item in items:
        if item.print.identity in entries or item.earlier or item.again is not None:
            continue
        cells = item.print.cells.split()
        for old in (old for clue in [item.print.place, *cells] for old in suspects.get(clue, ())):
            shared = set(cells) & set(old.cells.split())
            telling = any(uses[cell] == 1 for cell in shared) and 2 * len(shared) >= len(cells)
            in_its_place = old.place == item.print.place and len(gone) < len(sent)
            if telling or (in_its_place and len(shared) >= len(cells) - 2):
                raise InputError(
                    f"{table.source}, line {item.row.line}: this looks like a row that was sent and "
                    "then edited, and sending it would make a second record. Undo the edit, or "
                    "add --edits-are-new if it is a new record. A key in the task avoids this."
                )
