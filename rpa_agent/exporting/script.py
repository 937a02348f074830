"""Putting a script together."""

from __future__ import annotations

from dataclasses import dataclass

from rpa_agent.exporting.code import listed, text
from rpa_agent.exporting.library import needed_by
from rpa_agent.exporting.steps import Steps
from rpa_agent.model.bot import Bot
from rpa_agent.model.secrets import site_secret
from rpa_agent.model.sitemap import SignIn

_ABOUT = '''"""A task for Playwright, exported from rpa-agent. `do_row` has its steps.

    pip install playwright && playwright install chromium
    python THIS_FILE.py ROWS.csv > results.csv

Secrets come from RPA_SECRET_* variables. A row is noted in THIS_FILE.sent before its first press,
and is left out of later runs. Unlike `rpa run`, this script does not watch the page's requests,
read fields back, retry, sign in again or repair itself.
"""'''


@dataclass(frozen=True)
class Script:
    source: str
    secrets: list[str]
    """The names of those that it needs."""
    gaps: list[str]
    """The steps that it cannot take. It refuses to start until a person has written them."""


def export_bot(bot: Bot) -> Script:
    """The bot as the source of a Python script that needs only Playwright."""
    steps, task, sign_in = Steps(bot), bot.task, bot.sign_in or SignIn()
    hidden = sorted(bot.password_columns)
    settings = {
        "url": text(bot.url),
        "user": text(sign_in.user),
        "password": text(site_secret(task.site)),
        "by_hand": str(sign_in.by_hand),
        "secrets": listed(map(text, task.secrets)),
        "columns": listed(map(text, task.columns)),
        "key": listed(
            text(c) for c in ([task.key] if task.key else task.columns) if c not in hidden
        ),
        "hidden": listed(map(text, hidden)),
        "results": listed(map(text, task.extract)),
    }
    do_row = "\n    ".join(
        ["def do_row(page: Page, row: Row) -> None:", *(steps.lines or ["pass"])]
    )
    job = "\n".join(["JOB = Job(", *(f"    {k}={v}," for k, v in settings.items()), ")"])
    start = ['if __name__ == "__main__":', "    sys.exit(main(do_row, JOB))"]
    if steps.gaps:
        unfinished = "Write the steps that raise NotImplementedError, then delete this line."
        start.insert(1, f"    sys.exit({text(unfinished)})")
    ending = [job, "\n".join(start)]
    imports, definitions = needed_by("\n".join([do_row, *ending]))
    head = "\n\n".join([_ABOUT, "from __future__ import annotations", "\n".join(imports)])
    signs_in = [site_secret(task.site)] if sign_in.user and not sign_in.by_hand else []
    source = "\n\n\n".join([head, do_row, *definitions, *ending]) + "\n"
    return Script(source, [*signs_in, *task.secrets], steps.gaps)
