"""Who may ask: only a client on this machine that has the token.

The token is the first part of each address, or a bearer token. It is never a cookie, because
browsers send a host's cookies to all of its ports, and so to every other local server.
"""

from __future__ import annotations

import re
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 256 * 2**20

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # With no-referrer, the console's own forms would come with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        first, _, rest = scope["path"][1:].partition("/")
        if in_address := self._is_token(first):
            scope = {**scope, "path": f"/{rest}"}
        app = self._refusal(Headers(scope=scope), in_address=in_address) or self._app
        await app(scope, receive, send_with_headers)

    def _is_token(self, text: str) -> bool:
        return compare_digest(text.encode(errors="replace"), self._token.encode())

    def _refusal(self, headers: Headers, *, in_address: bool) -> Response | None:
        host, own = headers.get("host", ""), f"http://{headers.get('host')}"
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("The console answers only as 127.0.0.1 or localhost.\n", 403)
        if headers.get("origin", own) != own:
            return PlainTextResponse("The console does not answer other sites' pages.\n", 403)
        if not (in_address or (scheme.lower() == "bearer" and self._is_token(bearer))):
            return PlainTextResponse(
                "Open the whole address that `rpa console` printed. Its token changes at each start.\n",
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        if "transfer-encoding" in headers:
            return PlainTextResponse("Send a Content-Length.\n", 411)
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return PlainTextResponse(f"An upload may have {MAX_BODY // 2**20} MB in all.\n", 413)
        return None
