"""Launcher for the MiniWoB++ task pages."""

import sys

from launcher import HOST, App, main


class MiniWoB(App):
    """The MiniWoB++ task pages, served as static files. They keep nothing on the server."""

    name = "miniwob"
    versions = {"1.1": "miniwob==1.1.0"}
    start_path = "/miniwob/"
    tables = {"tasks": "miniwob/*.html"}

    @property
    def pages(self):
        return next(self.home.glob("lib/python*/site-packages/miniwob/html"))

    def command(self):
        return [sys.executable, "-m", "http.server", "-b", HOST, "-d", self.pages, self.port]

    def records(self, table):
        return [
            {"task": page.stem, "url": f"{self.origin}{self.start_path}{page.name}"}
            for page in sorted(self.pages.glob(self.tables[table]))
        ]


main(MiniWoB)
