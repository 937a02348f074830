"""Asking for the secrets that are not set. An answer serves one job or run, and is kept nowhere."""

from __future__ import annotations

from collections.abc import Iterable

from starlette.datastructures import FormData

from rpa_agent.model.address import origin
from rpa_agent.model.secrets import Secrets, site_secret
from rpa_agent.model.sitemap import SignIn
from rpa_agent.model.task import Task


def secrets_of(task: Task, sign_in: SignIn | None) -> list[str]:
    password = [site_secret(task.site)] if sign_in and not sign_in.by_hand else []
    return list(dict.fromkeys([*password, *task.secrets]))


def unset(names: Iterable[str], url: str) -> list[str]:
    known = Secrets(origin(url))
    return [name for name in names if known.find(name) is None]


def answers(form: FormData, names: Iterable[str]) -> dict[str, str]:
    given = {name: form.get(f"secret:{name}") for name in names}
    return {name: value for name, value in given.items() if value and isinstance(value, str)}
