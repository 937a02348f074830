"""Reading a submitted form, and collecting what is wrong with it."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import date

from starlette.datastructures import FormData

EMAIL = re.compile(r"[^@\s,;<>]+@(?:[\w-]+\.)+[\w-]{2,}")


class Form:
    def __init__(self, data: FormData) -> None:
        self.data = data
        self.errors: dict[str, str] = {}

    def reject(self, name: str, message: str) -> None:
        self.errors.setdefault(name, message)

    def texts(self, name: str) -> list[str]:
        values = (value for value in self.data.getlist(name) if isinstance(value, str))
        return [value.replace("\r\n", "\n").strip() for value in values]

    def value(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def checked(self, name: str) -> bool:
        return name in self.data

    def text(self, name: str, label: str, *, required: bool = False, longest: int = 120) -> str:
        value = self.value(name)
        if required and not value:
            self.reject(name, f"{label} is required.")
        if len(value) > longest:
            self.reject(name, f"{label} must have at most {longest} characters.")
        return value

    def email(self, name: str, label: str) -> str:
        value = self.text(name, label, required=True)
        self.check_email(name, value)
        return value

    def check_email(self, name: str, value: str) -> None:
        if len(value) > 254 or not EMAIL.fullmatch(value):
            self.reject(name, f"“{value}” is not a valid email address.")

    def choice(self, name: str, label: str, options: Collection[str]) -> str:
        value = self.value(name)
        if value not in options:
            self.reject(name, f"{label} must be one of the listed options.")
        return value

    def day(self, name: str, label: str) -> str | None:
        value = self.value(name)
        try:
            return date.fromisoformat(value).isoformat() if value else None
        except ValueError:
            self.reject(name, f"{label} is not a valid date.")
            return None
