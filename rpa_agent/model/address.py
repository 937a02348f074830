"""Addresses: origins, and the patterns that the site map keeps in place of links."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from rpa_agent.model.errors import InputError
from rpa_agent.model.sitemap import BLANK

_DEFAULT_PORTS = {"http": 80, "https": 443}


def checked_url(url: str) -> str:
    """A site's address as a person gave it."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if "@" in url.partition("//")[2].partition("/")[0]:
        raise InputError("Leave the user and password out of the address: give --user instead.")
    if not usable:
        raise InputError(f'"{url}" is not a web address. Start it with http:// or https://.')
    return parts._replace(path=parts.path or "/").geturl()


def origin(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(f':{_DEFAULT_PORTS.get(parts.scheme)}')}"


def local(url: str) -> str:
    """Path, query and route. A fragment is a route if it has a slash or an equals sign."""
    parts = urlsplit(url)
    route = f"#{parts.fragment}" if re.search("[/=]", parts.fragment) else ""
    return (parts.path or "/") + (f"?{parts.query}" if parts.query else "") + route


def path_of(address: str) -> str:
    """A local address without its queries."""
    return re.sub(r"\?[^#]*", "", address)


def query_of(address: str) -> list[tuple[str, str]]:
    pairs = (pair for query in re.findall(r"\?([^#]*)", address) for pair in query.split("&"))
    return [(unquote(k), unquote(v)) for k, _, v in (pair.partition("=") for pair in pairs) if k]


@lru_cache(maxsize=4096)
def blanks_pattern(text: str, blank: str = ".*") -> re.Pattern[str]:
    return re.compile(blank.join(map(re.escape, text.split(BLANK))), re.DOTALL)


def fits(pattern: str, url: str) -> bool:
    """Whether `url` is an instance of a stored address. It may have more in its query."""
    address = local(url)
    wanted = blanks_pattern(path_of(pattern).rstrip("/"), "[^/]*")
    if not wanted.fullmatch(path_of(address).rstrip("/")):
        return False
    query = query_of(address)
    return all(BLANK in value or (key, value) in query for key, value in query_of(pattern))


class Move:
    """Carries the addresses of a recorded site over to another copy of the same app."""

    def __init__(self, recorded: str, given: str | None = None) -> None:
        old = urlsplit(recorded).path.rstrip("/").split("/")
        self.url = recorded if given is None else checked_url(given)
        if given is not None and local(self.url) == "/":
            self.url = origin(self.url) + local(recorded)
        new = urlsplit(self.url).path.rstrip("/").split("/")
        while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
            del old[-1], new[-1]
        self._old, self._new = "/".join(old), "/".join(new)
        self.site = origin(self.url) + self._new
        """The site's normalised address, which is part of a row's identity."""

    def fits(self, pattern: str, url: str) -> bool:
        return fits(pattern, url) or fits(self.apply(pattern), url)

    def apply(self, address: str) -> str:
        return self._new + address.removeprefix(self._old)
