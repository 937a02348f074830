"""What calamine does not tell about an xlsx sheet: number formats, formulas and errors."""

from __future__ import annotations

import functools
import posixpath
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from rpa_agent.running.rows_grid import check_size
from rpa_agent.running.rows_header import HEAD_LINES

# The formats that a file names by number only (ECMA-376, 18.8.30), less dates and fractions.
BUILT_IN_FORMATS = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "11": "0.00E+00",
    **dict.fromkeys(("37", "38", "41"), "#,##0;(#,##0)"),
    **dict.fromkeys(("39", "40", "43"), "#,##0.00;(#,##0.00)"),
}


@dataclass
class Markup:
    """Cells are named by line and place."""

    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    formulas: list[tuple[int, int]] = field(default_factory=list)
    """Those whose result is not text, and so cannot be empty unless it was never worked out."""
    errors: list[tuple[int, int]] = field(default_factory=list)


def scan_sheet(path: Path, name: str) -> Markup:
    """Also refuses a sheet past the limits, before calamine sets memory aside for all of it."""
    with zipfile.ZipFile(path) as archive:
        links = _parse(archive, "xl/_rels/workbook.xml.rels")
        parts = {link.attrib["Id"]: link.attrib["Target"] for link in links}
        sheets = _parse(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        [sheet] = [sheet for sheet in sheets if sheet.get("name") == name]
        [link_id] = [value for key, value in sheet.items() if key.endswith("}id")]
        scanner = _Scanner(path, _style_formats(archive))
        with archive.open(posixpath.join("/xl", parts[link_id]).lstrip("/")) as part:
            scanner.parser.ParseFile(part)
    return scanner.markup


def _parse(archive: zipfile.ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(part))


def _style_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """The number format of each cell style that has one, by the style's number."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = _parse(archive, "xl/styles.xml")
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN_FORMATS | {
        item.attrib["numFmtId"]: item.attrib["formatCode"] for item in custom
    }
    ids = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): codes[id] for number, id in enumerate(ids) if id in codes}


@functools.cache
def _place(letters: str) -> int:
    return functools.reduce(lambda total, letter: total * 26 + int(letter, 36) - 9, letters, 0) - 1


class _Scanner:
    def __init__(self, path: Path, formats: dict[str, str]) -> None:
        self.path, self.formats = path, formats
        self.markup = Markup()
        self.checked = False
        self.line, self.place, self.width = 0, -1, 0
        self.cell: dict[str, str] = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            self.cell = attributes
            address = attributes.get("r")
            self.place = _place(address.rstrip("0123456789")) if address else self.place + 1
        elif tag == "v" or tag == "is":
            self._value()
        elif tag == "row":
            self.line, self.place = int(attributes.get("r", self.line + 1)), -1
            self.checked = False
        elif tag == "f" and self.cell.get("t") != "str":
            self.markup.formulas.append((self.line, self.place))
        elif tag == "extLst":
            self.parser.StartElementHandler = None  # its rules have "f" elements of their own

    def _value(self) -> None:
        if self.place >= self.width or not self.checked:
            self.width, self.checked = max(self.width, self.place + 1), True
            check_size(self.path, rows=self.line - HEAD_LINES, columns=self.width)
        kind = self.cell.get("t", "n")
        if kind == "e":
            self.markup.errors.append((self.line, self.place))
        elif kind == "n" and (code := self.formats.get(self.cell.get("s", "0"))):
            self.markup.formats[self.line, self.place] = code
