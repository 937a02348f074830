"""What a row asks of each field, and the checks that need no browser."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from rpa_agent.model import template
from rpa_agent.model.bot import Bot
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Refused
from rpa_agent.model.secrets import Secrets
from rpa_agent.model.table import Table
from rpa_agent.model.task import DateOrder, Entry, Task
from rpa_agent.model.values import Wanted, as_date, as_flag, existing_file, readings


@dataclass(frozen=True)
class Cells:
    """One row's values."""

    task: Task
    values: Mapping[str, str]
    secrets: Secrets
    folder: Path
    dates: DateOrder | None

    def render(self, text: str) -> str:
        """The filled template, or nothing if all of its columns are blank."""
        columns = template.columns(text)
        if columns and not any(self.values[name] for name in columns):
            return ""
        return self.fill(text)

    def fill(self, text: str) -> str:
        return template.render(text, self.values, self.secrets.get)

    def address(self, text: str) -> str:
        """A filled address, in which each value stays one part."""
        values = {name: quote(value, safe="") for name, value in self.values.items()}
        return template.render(text, values, lambda name: quote(self.secrets.get(name), safe=""))

    def wanted(self, label: str) -> list[Wanted | None]:
        """A value for each repeat of the field. None leaves it as the page has it."""
        entry = self.task.fields[label]
        texts = [self.render(text) for text in entry.templates]
        if entry.clear is True or (entry.clear and texts == [entry.clear]):
            return [self._wanted(entry, ())]
        if entry.value is None and len(texts) == 1:
            texts = [part.strip() for part in texts[0].split(entry.separator)]
        if entry.each is not None:
            while texts and not texts[-1]:
                texts.pop()
            return [self._wanted(entry, (text,)) if text else None for text in texts]
        return [self._wanted(entry, tuple(filter(None, texts)))] if any(texts) else []

    def _wanted(self, entry: Entry, texts: tuple[str, ...]) -> Wanted:
        replace = entry.replace is not None or not texts
        return Wanted(texts, replace=replace, dates=self.dates, folder=self.folder)

    def check(self, bot: Bot) -> None:
        """Refuse a value that no page could take, before the first of several forms is saved."""
        for part in filter(None, (self.task.goal.text, self.task.goal.url)):
            if not self.fill(part).strip():
                raise Refused(f"{part} is the sign of success, and it is blank.")
        for step in bot.steps:
            if step.action == "pick" and not self.render(step.value or ""):
                raise Refused(f"{step.value} names the record, and it is blank.")
            control = step.target.control
            if step.field is None or control not in ("checkbox", "file", "date"):
                continue
            for text in (text for one in self.wanted(step.field) if one for text in one.texts):
                try:
                    if control == "checkbox":
                        as_flag(text)
                    elif control == "file":
                        existing_file(text, self.folder)
                    else:
                        as_date(text, self.dates)
                except Refused as error:
                    raise Refused(f'"{step.field}": {error}') from None


def date_order(bot: Bot, table: Table) -> DateOrder | None:
    """The task's order of day and month, or else the one that the file's own dates prove."""
    if bot.task.dates is not None:
        return bot.task.dates
    proven: set[DateOrder] = set()
    doubtful = None
    for step in bot.steps:
        if step.field is None or step.target.control != "date":
            continue
        for name in (
            n for text in bot.task.fields[step.field].templates for n in template.columns(text)
        ):
            lines = {row.cells[table.positions[name]]: row.line for row in reversed(table.rows)}
            for text, line in lines.items():
                dates = set(readings(text).values())
                if len(dates) > 1:
                    doubtful = (line, text)
                elif dates and (order := _order_shown(text)):
                    proven.add(order)
    if doubtful and len(proven) != 1:
        raise InputError(
            f'{table.source}, line {doubtful[0]}: "{doubtful[1]}" can be day-first or month-first. '
            'Write dates as YYYY-MM-DD, or put dates = "day-first" or "month-first" in the task.'
        )
    return proven.pop() if len(proven) == 1 else None


def _order_shown(text: str) -> DateOrder | None:
    first, second, *_ = [*text.replace(".", "/").replace("-", "/").split("/"), ""]
    if not (first.isdecimal() and second.isdecimal()) or len(first) > 2:
        return None
    return "day-first" if int(first) > 12 else "month-first" if int(second) > 12 else None
