"""Serve the site, by default on loopback, until interrupted."""

from __future__ import annotations

import argparse
import contextlib
import os
import socket
import sqlite3
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from .accounts import DEFAULT_PASSWORD, set_password
from .app import create_app
from .database import connect
from .seed import USERNAME, seed_if_new


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder for esign.sqlite3")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    looks = parser.add_mutually_exclusive_group()
    looks.add_argument("--redesigned", action="store_true", help="serve it in its new skin")
    looks.add_argument("--mutate", type=int, metavar="SEED", help="serve it with seeded changes")
    options = parser.parse_args()

    try:
        listener = socket.create_server((options.host, options.port))
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {options.port}: {error}")
    # asyncio leaves Nagle's algorithm on for a socket it did not open: 40 ms more per answer.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    try:
        db = connect(options.data / "esign.sqlite3")
        with db:
            seed_if_new(db)
            set_password(db, USERNAME, os.environ.get("ESIGN_PASSWORD") or DEFAULT_PASSWORD)
    except (OSError, sqlite3.Error) as error:
        parser.error(f"cannot keep data in {options.data}: {error}")

    app: ASGIApp = create_app(db)
    if options.redesigned or options.mutate is not None:
        from .redesign import Design, Redesigned

        design = Design.skin() if options.redesigned else Design.drawn(options.mutate)
        app = Redesigned(app, db, design)
    config = uvicorn.Config(
        app, log_level="warning", timeout_keep_alive=120, timeout_graceful_shutdown=2
    )
    config.load()
    print(f"ready http://{options.host}:{listener.getsockname()[1]}/", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(sockets=[listener])


if __name__ == "__main__":
    main()
