"""A web server for small test pages. Tests judge a bot by what it received."""

import json
import threading
from base64 import b64encode
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import rpa_agent

SAVED = "<p>Thank you, it was saved.</p>"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    form: dict
    headers: dict


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Reply()


def redirect(to, **headers):
    return Reply(status=303, headers={"Location": to, **headers})


def form(inside, button="Save", action="/save"):
    return f'<form method="post" action="{action}">{inside}<button>{button}</button></form>'


def _parse(kind, body):
    if "json" in kind:
        return json.loads(body)
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    if "multipart" in kind:
        message = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {kind}\n\n".encode() + body)
        pairs = [
            (
                part.get_param("name", header="content-disposition"),
                part.get_payload(decode=True).decode(),
            )
            for part in message.iter_parts()
        ]
    values = {}
    for name, value in pairs:
        values[name] = f"{values[name]}|{value}" if name in values else value
    return values


class Site:
    """`site[path]` is HTML, a Reply, or a function from a Request to either."""

    def __init__(self, folder):
        self.folder, self.pages, self.requests = folder, {"POST /save": SAVED}, []
        self.messages = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def log_message(self, *args):
                pass

            def talk(self):
                """A WebSocket that takes short messages and says "ok" to each."""
                key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
                self.send_response(101)
                self.send_header("Upgrade", "websocket")
                self.send_header("Connection", "Upgrade")
                self.send_header(
                    "Sec-WebSocket-Accept", b64encode(sha1(key.encode()).digest()).decode()
                )
                self.end_headers()
                self.close_connection = True
                while (head := self.rfile.read(6))[:1] == b"\x81":
                    masked = self.rfile.read(head[1] & 127)
                    site.messages.append(bytes(b ^ head[2 + n % 4] for n, b in enumerate(masked)))
                    self.wfile.write(b"\x81\x02ok")

            def answer(self):
                if self.headers.get("Upgrade") == "websocket":
                    self.talk()
                    return
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                sent = _parse(self.headers.get("Content-Type", ""), body)
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), sent, self.headers
                )
                site.requests.append(request)
                if (reply := site.reply(request)) is HANG_UP:
                    self.close_connection = True
                    return
                data = (
                    reply.body
                    if isinstance(reply.body, bytes)
                    else f"<!doctype html>{reply.body}".encode()
                )
                self.send_response(reply.status)
                headers = {"Content-Type": "text/html; charset=utf-8", **reply.headers}
                for name, value in {**headers, "Content-Length": len(data)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_DELETE = answer

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *args: None  # a browser may hang up at any time
        self.url = f"http://127.0.0.1:{self.server.server_port}/"
        self.other_origin = f"http://localhost:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *args):
        self.server.shutdown()
        self.server.server_close()

    def __setitem__(self, path, page):
        self.pages[path] = page

    def reply(self, request):
        folder = request.path.rpartition("/")[0] + "/*"
        keys = [
            f"{request.method} {request.path}",
            request.path,
            f"{request.method} {folder}",
            folder,
        ]
        page = next((self.pages[key] for key in keys if key in self.pages), Reply("Not found", 404))
        page = page(request) if callable(page) else page
        return page if isinstance(page, Reply) else Reply(page)

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    @property
    def saved(self):
        return [request.form for request in self.writes if request.path == "/save"]

    def record(self, **options):
        return rpa_agent.record(
            self.url, name="app", workspace=self.folder, **{"tabs": 1, **options}
        )

    def train(self, fields, *, top="", goal='text = "was saved"', **options):
        task = self.folder / "job.toml"
        task.write_text(f'site = "app"\n{top}\n[fields]\n{fields}\n[goal]\n{goal}\n', "utf-8")
        return rpa_agent.train(task, workspace=self.folder, **options)

    def run(self, *rows, **options):
        """Each row's outcome."""
        result = rpa_agent.run("job", rows or [{}], workspace=self.folder, **options)
        return [row.outcome for row in result.rows]

    def do(self, page, fields, *rows, **task):
        """Record one page, train on it and run the rows. Returns their statuses."""
        self["/"] = page
        self.record()
        self.train(fields, **task)
        self.outcomes = self.run(*rows)
        return [outcome.status for outcome in self.outcomes]
