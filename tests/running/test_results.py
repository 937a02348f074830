import csv
import json
import re
import zipfile
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rpa_agent.model.errors import InputError
from rpa_agent.running.results import write_table
from rpa_agent.running.rows import read_rows
from rpa_agent.running.rows_grid import BLANKS

SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl"]
FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1", "-", "-A1"]

pieces = st.sampled_from([*"=+-@'\",;|\t\n 01", "_x0041_", "<r>", "</r>", "&amp;", "Total"])
cells = st.lists(pieces | st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=6).map(
    lambda parts: normalize("NFC", "".join(parts).strip(BLANKS))
)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_csv_file_starts_with_a_byte_order_mark(tmp_path):
    write_table(tmp_path / "out.csv", ["name"], [["Zoë"]])
    assert (tmp_path / "out.csv").read_bytes() == "\ufeffname\r\nZoë\r\n".encode()


def test_no_csv_cell_starts_a_formula(tmp_path):
    write_table(tmp_path / "out.csv", FORMULAS, [FORMULAS])
    assert read_csv(tmp_path / "out.csv") == [[f"'{cell}" for cell in FORMULAS]] * 2


def test_negative_numbers_and_ordinary_text_are_unchanged(tmp_path):
    row = ["-5", "-0.25", "-1,234.50", "-1e-3", "-7%", "a=b", "'tis", ""]
    write_table(tmp_path / "out.csv", row, [])
    assert read_csv(tmp_path / "out.csv") == [row]


def test_every_xlsx_cell_is_text(tmp_path):
    row = [*FORMULAS, "00123", "{=1}", "<r><f>1</f></r>"]
    write_table(tmp_path / "out.xlsx", row, [row])
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml").decode()
    assert re.findall(r'<c [^>]*t="(\w+)"', sheet) == ["inlineStr"] * 2 * len(row)
    assert "<f>" not in sheet


def test_json_lines_keep_columns_that_share_a_name(tmp_path):
    write_table(tmp_path / "out.jsonl", ["a", "a", "a (2)"], [["=1", "2", "3"]])
    record = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert record == {"a": "=1", "a (3)": "2", "a (2)": "3"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_write_that_breaks_off_leaves_the_earlier_file(tmp_path, suffix):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    path = tmp_path / f"out{suffix}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["a"], rows())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_half_a_character_from_a_page_does_not_lose_the_results(tmp_path, suffix):
    write_table(tmp_path / f"out{suffix}", ["a"], [["cut \ud83d"]])
    assert read_rows(tmp_path / f"out{suffix}", ["a"]).rows[0].cells == ("cut ?",)


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(InputError, match=r"out\.csv: cannot be written"):
        write_table(tmp_path / "out.csv", ["a"], [])


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_a_results_file_reads_back_as_its_input(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round-trip{suffix}"
    header = ["name", "+note", "rpa_status", "rpa_message"]
    write_table(path, header, [[*row, "failed", "=why"] for row in rows])
    table = read_rows(path, ["name", "+note"])
    assert table.header == ("name", "+note")
    assert [row.cells for row in table.rows] == rows
