"""Finding a browser and starting it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, Error, Playwright, ProxySettings, async_playwright

from rpa_agent.browser.runtime import Runtime
from rpa_agent.model.errors import InputError
from rpa_agent.model.settings import Settings

_PRIVATE = ("RPA_SECRET_", "RPA_DATABASE", "RPA_WEBHOOK", "PGPASSWORD")
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    r"%ProgramFiles%\Microsoft\Edge\Application\msedge.exe",
)

# Chromium heeds only the last such switch, so this repeats Playwright's list. A test compares them.
_FEATURES_OFF = (
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView",
    "TcpPortRandomizationWin",
    "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion",
    "msForceBrowserSignIn",
    "RenderDocument",  # ours: a new compositor for each page is a quarter of the cost of loading it
)


def find_browser(playwright: Playwright, settings: Settings, *, headed: bool) -> str | None:
    """The browser's path, or None for the one that Playwright downloaded."""
    if settings.browser:
        if found := shutil.which(settings.browser):
            return found
        raise InputError(f'RPA_BROWSER is "{settings.browser}", which is not a program.')
    if Path(playwright.chromium.executable_path).exists():
        return None
    for name in _BROWSERS if headed else _SHELLS + _BROWSERS:
        if found := shutil.which(os.path.expandvars(name)):
            return found
    raise InputError(
        f"No browser was found. Run `{Path(sys.executable)} -m playwright install chromium`, or "
        "install Chrome, Edge or Chromium, or set RPA_BROWSER to a browser's path."
    )


def _proxy(settings: Settings) -> ProxySettings | None:
    if not settings.proxy:
        return None
    parts = urlsplit(settings.proxy if "//" in settings.proxy else f"http://{settings.proxy}")
    proxy: ProxySettings = {"server": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"}
    if parts.username:
        proxy["username"], proxy["password"] = (
            unquote(parts.username),
            unquote(parts.password or ""),
        )
    if settings.proxy_bypass:
        proxy["bypass"] = settings.proxy_bypass
    return proxy


def _trust(ca_file: Path, home: Path) -> None:
    """Chromium on Linux takes extra authorities from an NSS database in its home folder."""
    if sys.platform != "linux" or not shutil.which("certutil"):
        raise InputError(
            "RPA_CA_FILE needs Linux and certutil (the libnss3-tools package). Elsewhere, add the "
            "certificate to the system's own store."
        )
    pem = ca_file.read_bytes() if ca_file.is_file() else b""
    certificates = re.findall(
        rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", pem, re.S
    )
    if not certificates:
        raise InputError(f"RPA_CA_FILE: {ca_file} holds no PEM certificate.")
    (store := home / ".pki" / "nssdb").mkdir(parents=True)
    certutil = ["certutil", "-d", f"sql:{store}"]
    subprocess.run([*certutil, "-N", "--empty-password"], check=True)
    for n, certificate in enumerate(certificates):
        add = [*certutil, "-A", "-a", "-n", f"private-{n}", "-t", "C,,"]
        if subprocess.run(add, input=certificate, capture_output=True).returncode:
            raise InputError(f"RPA_CA_FILE: certificate {n + 1} in {ca_file} is damaged.")


@dataclass(frozen=True)
class Launcher:
    playwright: Playwright
    settings: Settings
    headed: bool
    environment: dict[str, str | float | bool]
    scratch: Path

    async def launch(self, *, fresh_connections: bool = False) -> Browser:
        """With `fresh_connections` it neither shares a connection nor opens one ahead of need."""
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        path = find_browser(self.playwright, self.settings, headed=self.headed)
        switches = [f"--disable-features={','.join(_FEATURES_OFF)}"]
        options: dict[str, Any] = {
            "executable_path": path,
            "args": switches + ["--disable-http2", "--disable-quic"] * fresh_connections,
            "headless": not self.headed,
            "chromium_sandbox": self.settings.sandbox and not is_root,
            "proxy": _proxy(self.settings),
            "env": self.environment,
            "handle_sigint": False,
            "handle_sigterm": False,
        }
        is_shell = re.search("headless.shell", path) if path else not self.headed
        try:
            if is_shell or not fresh_connections:
                return await self.playwright.chromium.launch(**options)
            return await self._without_preconnecting(options)
        except Error as error:
            cause = error.message.splitlines()[0]
            if re.search("x ?server|DISPLAY", error.message, re.IGNORECASE):
                cause = "there is no display to show it on"
            elif "sandboxing failed" in error.message or "No usable sandbox" in error.message:
                cause = (
                    "its sandbox cannot run here. Set RPA_BROWSER to the system's Chromium or "
                    "Chrome or, in a container, set RPA_SANDBOX=0"
                )
            raise InputError(f"The browser did not start: {cause}.") from None

    async def _without_preconnecting(self, options: dict[str, Any]) -> Browser:
        """Only a profile's preference turns it off. The headless shell never does it."""
        profile = Path(tempfile.mkdtemp(dir=self.scratch))
        (profile / "Default").mkdir()
        (profile / "Default" / "Preferences").write_text('{"net":{"network_prediction_options":2}}')
        first = await self.playwright.chromium.launch_persistent_context(profile, **options)
        assert first.browser is not None
        first.browser.on("disconnected", lambda _: shutil.rmtree(profile, ignore_errors=True))
        return first.browser


@asynccontextmanager
async def launcher(
    settings: Settings, *, headed: bool = False, runtime: Runtime | None = None
) -> AsyncIterator[Launcher]:
    environment: dict[str, str | float | bool] = {
        name: value for name, value in os.environ.items() if not name.startswith(_PRIVATE)
    }
    with tempfile.TemporaryDirectory(prefix="rpa-", ignore_cleanup_errors=True) as scratch:
        if settings.ca_file:
            environment["HOME"] = scratch
            _trust(settings.ca_file, Path(scratch))
        async with (runtime.playwright if runtime else async_playwright)() as playwright:
            yield Launcher(playwright, settings, headed, environment, Path(scratch))
