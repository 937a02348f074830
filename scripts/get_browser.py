"""Get a browser if there is none: Playwright's download, or else the system's package."""

import asyncio
import os
import shutil
import subprocess
import sys

from rpa_agent import InputError
from rpa_agent.browser.launch import launcher
from rpa_agent.model.settings import Settings

PACKAGES = [
    ["apt-get", "install", "-y", "-qq", "chromium-headless-shell", "chromium"],
    ["apt-get", "install", "-y", "-qq", "chromium"],
    ["dnf", "install", "-y", "chromium"],
    ["pacman", "-S", "--noconfirm", "chromium"],
    ["zypper", "--non-interactive", "install", "chromium"],
]


async def problem():
    try:
        async with launcher(Settings.from_environment()) as browsers:
            await (await browsers.launch()).close()
    except InputError as error:
        return str(error)
    return None


def attempts():
    yield [sys.executable, "-m", "playwright", "install", "chromium"]
    as_root = ["sudo"] if hasattr(os, "geteuid") and os.geteuid() else []
    if shutil.which("apt-get"):
        yield [*as_root, "apt-get", "update", "-qq"]
    yield from ([*as_root, *command] for command in PACKAGES if shutil.which(command[0]))


def main():
    commands = attempts()
    while message := asyncio.run(problem()):
        if (command := next(commands, None)) is None or not shutil.which(command[0]):
            sys.exit(message)
        print(f"Getting a browser: {' '.join(command)}", flush=True)
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    main()
