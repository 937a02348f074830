"""Serving the console on loopback."""

from __future__ import annotations

import os
import re
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from rpa_agent.console.app import create_app
from rpa_agent.console.jobs import Jobs
from rpa_agent.console.uploads import Uploads
from rpa_agent.console.visit import Console
from rpa_agent.fleet.front import Fleet
from rpa_agent.model.errors import InputError
from rpa_agent.model.workspace import Workspace

TOKEN_VARIABLE = "RPA_SECRET_CONSOLE_TOKEN"


def serve(workspace: Workspace, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` gets the address, token included."""
    if not workspace.root.is_dir():
        raise InputError(f"There is no folder {workspace.root}. Check --workspace.")
    token = _token()
    # uvicorn passes the signal on once it has stopped, and the jobs and uploads must go too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _listen(port) as listener,
        Fleet(workspace.root) as fleet,
        closing(Uploads(workspace)) as uploads,
        closing(Jobs(workspace)) as jobs,
    ):
        config = uvicorn.Config(
            create_app(Console(workspace, token, fleet, jobs, uploads)),
            log_level="warning",
            access_log=False,  # each address holds the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        config.load()
        ready(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(sockets=[listener])


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{24,200}", token):
        raise InputError(f'{TOKEN_VARIABLE} needs 24 to 200 letters, digits, "-" or "_".')
    return token


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {cause}. Give another --port.") from None
    # asyncio leaves Nagle's algorithm on for a socket it did not open: 40 ms more per answer.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
