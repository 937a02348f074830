import json
import re
import time
import zipfile
from datetime import date, datetime, timedelta
from datetime import time as clock

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from rpa_agent.model.errors import InputError
from rpa_agent.running import rows_grid
from rpa_agent.running.rows import read_rows
from rpa_agent.running.rows_numbers import format_number

COLUMNS = ["login", "full_name"]
PEOPLE = [{"login": "007", "full_name": "Zoë  Ng"}, {"login": "bo", "full_name": "李波"}]


@pytest.fixture
def save(tmp_path):
    def save(content, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """A cell is a value, or a value and its number format."""

    def workbook(**sheets):
        path = tmp_path / "rows.xlsx"
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    for place, cell in enumerate(row):
                        value, code = cell if isinstance(cell, tuple) else (cell, "General")
                        sheet.write(index, place, value, book.add_format({"num_format": code}))
        return path

    return workbook


def values(path, columns=COLUMNS, **options):
    table = read_rows(path, columns, **options)
    assert all(len(row.cells) == len(table.header) for row in table.rows)
    return [table.values(row) for row in table.rows]


def refusal(path, columns=COLUMNS, **options):
    with pytest.raises(InputError) as error:
        read_rows(path, columns, **options)
    assert str(path) in str(error.value)
    return str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "login,full_name\n007,Zoë  Ng\nbo,李波\n",
        "login;full_name\r\n007;Zoë  Ng\r\nbo;李波",
        "login\tfull_name\r007\tZoë  Ng\rbo\t李波\r",
        "login | full_name\n007 | Zoë  Ng\nbo | 李波\n",
        "\ufeffsep=:\nlogin:full_name\n007:Zoë  Ng\nbo:李波\n",
        "Staff, by login, in May\n\nLogin;Full Name\n007;Zoë  Ng\n;\n\nbo;李波\n;\n",
        'FULL-NAME*, "login"\n"Zoe\u0308  Ng", 007\u00a0\n李波,bo\u200b\n',
        ",login,full_name,,\n,007,Zoë  Ng,,\n,bo,李波\n",
        "login,full_name\n007,Zoë  Ng\n\ufeffLogin,Full name\nbo,李波\n",
        "login,full_name,note,note\n007,Zoë  Ng\nbo,李波,a,b,,\n",
        "login,full_name,days\n007,Zoë  Ng,2\nbo,李波,3\nTotal,,5\n\nExported on 2 May\n",
        "login,full_name\n007,Zoë  Ng\nbo,李波\n(2 rows)\n",
        "```csv\nlogin,full_name\n007,Zoë  Ng\nbo,李波\n```\n",
    ],
)
def test_each_way_of_saving_gives_the_same_rows(save, text):
    assert values(save(text)) == PEOPLE


def test_rows_know_their_line_and_the_header_keeps_its_spelling(save):
    table = read_rows(save('sep=,\nTitle\nFull Name,Login\n"a\r\nb",x\n\nc,y\n'), COLUMNS)
    assert table.header == ("Full Name", "Login")
    assert table.rows == [(4, ("a\nb", "x")), (7, ("c", "y"))]


def test_the_header_is_found_when_the_task_uses_no_column(save):
    table = read_rows(save("Report, May\na;b;c\n1,5;2;3\n4;5;6\n"), [])
    assert table.header == ("a", "b", "c")
    assert len(table.rows) == 2


def test_one_column_is_not_split_at_another_separator(save):
    assert values(save("login\na;b\nc|d\n"), ["login"]) == [{"login": "a;b"}, {"login": "c|d"}]


def test_a_header_alone_gives_no_rows(save):
    assert values(save("login,full_name\n")) == []


def test_a_total_is_left_out_aloud_but_a_company_named_total_stays(save, caplog):
    assert len(values(save("name,due\nA,10\nB,5\nTotal,70\n"), ["name"])) == 3
    assert len(values(save("name,due\nA,10\nB,5\nTotal,15\n"), ["name"])) == 2
    assert "line 4: left out" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("login,ful name,age\na,b,c\n", 'no column "full_name" (closest: "ful name", "age")'),
        ("login,Full Name,full-name\n", '"Full Name" (column 2) and "full-name" (column 3)'),
        ("login,full_name\na,b\nc,Ng, Zoë\n", "line 3: 3 cells, but the header has 2"),
        ("login,full_name,\na,b,\nc,Ng, Zoë,\n", "line 3: 3 cells, but the header has 2"),
        ('login,full_name\na,"b\nc,d\n', "line 2: a double quote"),
        ('login,full_name\na,"b\nc,"d, e"\n', "line 2: a double quote"),
        ("login,full_name\na,b\nfull_name,login\nc,d\n", "line 3: a second header"),
        ("login,full_name,x\na,b,c\n\nAsk before use\n", "line 4: one cell alone"),
        ("login,full_name\na,\0\n", "line 2: a NUL character"),
        ("login,full_name,pay\n,,EUR\na,b,1\nc,d,2\n", "line 2: this looks like a line of units"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(save, text, message):
    assert message in refusal(save(text))


def test_a_file_with_no_header_does_not_have_its_cells_quoted(save):
    assert "hunter2" not in refusal(save("ann,hunter2\nbo,swordfish\n"))


def test_another_encoding_has_to_be_named(save):
    path = save("login,full_name\nz,Zoë\n".encode("cp1252"))
    assert re.search("line 2.*--encoding", refusal(path))
    assert values(path, encoding="cp1252") == [{"login": "z", "full_name": "Zoë"}]


def test_an_apostrophe_stays_in_a_file_that_is_not_a_results_file(save):
    assert values(save("login\n'=1\n"), ["login"]) == [{"login": "'=1"}]


def test_json_values_arrive_as_written(save):
    path = save(
        '{"a": 1.50, "b": true}\n\n{"c": [1], "a": 12345678901234567890, "b": null}\n', "r.jsonl"
    )
    assert read_rows(path, ["A"]).rows == [
        (1, ("1.50", "true", "")),
        (3, ("12345678901234567890", "", "[1]")),
    ]
    assert 'line 3, column "c": holds a list' in refusal(path, ["c"])


@pytest.mark.parametrize("line", ["[1]", '{"a": 1', '{"a": 1, "a": 2}', r'{"a": "\ud800"}'])
def test_a_bad_json_line_is_named(save, line):
    assert "line 2: not JSON Lines" in refusal(save(f'{{"a": 0}}\n{line}\n', "r.jsonl"), ["a"])


def test_spreadsheet_cells_arrive_as_they_were_shown(workbook):
    shown = {
        "00123": "00123",
        "42": 42.0,
        "0.3": 0.1 + 0.2,
        "00501": (501, "00000"),
        "19.90": (19.9, 2),
        "7%": (0.07, 9),
        "TRUE": True,
        "2024-02-01": (date(2024, 2, 1), "dd/mm/yy"),
        "2024-02-01T09:30": (datetime(2024, 2, 1, 9, 30), 22),
        "17:05:09": (clock(17, 5, 9), "h:mm:ss"),
        "26:00": (timedelta(hours=26), "[h]:mm"),
    }
    path = workbook(Data=[[], [None, "Report"], *([None, v] for v in ["value", *shown.values()])])
    table = read_rows(path, ["value"])
    assert [row.cells for row in table.rows] == [(text,) for text in shown]
    assert table.rows[0].line == 4


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1e21, None, "1000000000000000000000"),
        (1e-7, None, "0.0000001"),
        (1.005, "0.00", "1.01"),
        (-0.001, "0.00", "0.00"),
        (-1234567.5, "#,##0.00", "-1,234,567.50"),
        (0.125, "0.0%", "12.5%"),
        (2, "0.##", "2"),
        (1.5, ".00", "1.50"),
        (1500000, '0.0,,"M"', "1.5M"),
        (12345, "0.00E+00", "1.23E+04"),
        (12345678, "000-00-0000", "012-34-5678"),
        (2025550143, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(202) 555-0143"),
        (7, '"INV-"0000', "INV-0007"),
        (9.5, r"#,##0.00\ [$€-407]", "9.50 €"),
        (-5, "0.00_);(0.00)", "(5.00)"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (0, '_(* #,##0.00_);_(* (#,##0.00);_(* "-"??_);_(@_)', "0"),
        (3, 'General" kg"', "3 kg"),
        (1.5, "# ?/?", "1.5"),
    ],
)
def test_number_formats(value, code, shown):
    assert format_number(value, code) == shown


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.floats(), st.text('0#?.,%;E+-"\\_*[]$<=1/ @', max_size=12))
def test_no_number_format_makes_a_number_vanish(value, code):
    assert format_number(value, code)


def test_the_sheet_is_chosen_by_its_columns_or_by_name(workbook):
    may, june = [COLUMNS, ["a", "A"]], [COLUMNS, ["b", "B"]]
    assert values(workbook(Notes=[["Read me"]], May=may))[0]["login"] == "a"
    path = workbook(May=may, June=june)
    assert re.search('"May", "June".*--sheet', refusal(path))
    assert values(path, sheet="june")[0]["login"] == "b"
    assert 'no sheet "July"' in refusal(path, sheet="July")


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in [COLUMNS, ["007", "Zoë"]]
    )
    with zipfile.ZipFile(tmp_path / "r.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert values(tmp_path / "r.ods") == [{"login": "007", "full_name": "Zoë"}]


def test_a_cell_merged_over_rows_counts_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["login", "a", "b"])
        sheet.write("B1", "team")
        sheet.merge_range("B2:B3", "Sales")
    assert values(tmp_path / "r.xlsx", ["team"]) == [{"team": "Sales"}] * 2


@pytest.mark.parametrize(("result", "message"), [("#N/A", "an error"), ("", "no stored result")])
def test_a_formula_without_a_value_matters_only_in_a_column_of_the_task(tmp_path, result, message):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["good", "bad"])
        sheet.write_formula("A2", "=1+1", value=2)
        sheet.write_formula("B2", "=NA()", value=result)
    assert values(tmp_path / "r.xlsx", ["good"]) == [{"good": "2"}]
    assert re.search(f'line 2, column "bad".*{message}', refusal(tmp_path / "r.xlsx", ["bad"]))


def test_a_missing_or_damaged_workbook_is_refused(workbook, save, tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.xlsx")
    assert "not a workbook" in refusal(save("login,full_name\n", "text.xlsx"))
    whole = workbook(Data=[COLUMNS])
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "cut.xlsx", "w") as cut:
        for name in source.namelist():
            cut.writestr(name, source.read(name)[: -40 if "sheet1" in name else None])
    assert "damaged" in refusal(tmp_path / "cut.xlsx")


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", COLUMNS)
        sheet.write("XFD1048576", "x")
    assert "limit" in refusal(tmp_path / "r.xlsx")


def test_the_row_limit_is_exact(save, monkeypatch):
    monkeypatch.setattr(rows_grid, "MAX_ROWS", 3)
    assert len(values(save("login\n" + "a\n" * 3), ["login"])) == 3
    assert "limit of 3 rows" in refusal(save("login\n" + "a\n" * 4), ["login"])
    assert "limit of 3 rows" in refusal(save(f"{json.dumps(PEOPLE[0])}\n" * 4, "r.jsonl"))


def test_a_hundred_thousand_rows_load_in_seconds(save):
    path = save("login,full_name\n" + "".join(f"u{n},Name {n}\n" for n in range(100_000)))
    start = time.process_time()
    assert len(read_rows(path, COLUMNS).rows) == 100_000
    assert time.process_time() - start < 5
