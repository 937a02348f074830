import gzip
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rpa_agent.dispatch.logs import (
    EventLog,
    Layout,
    LoggedTask,
    read_log,
    reading,
    records,
    write_log,
)
from rpa_agent.model.errors import InputError
from rpa_agent.model.text import fold
from tests.dispatch.samples import MONDAY, task

HEADER = "case_id,activity,resource,start_time,end_time\n"
CLEAN = (
    HEADER
    + "1,Check,007,2024-01-15 09:00:00,2024-01-15 09:05:00\n"
    + "1,Sign,Ann,2024-01-15 09:05:00,2024-01-15 13:05:00\n"
)
TASKS = [task(1, "Check", "007", 0, 5), task(1, "Sign", "Ann", 5, 240)]
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def read(content, name="log.csv", **layout):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(folder / name, Layout(**layout))

    return read


def xes(*events, before=""):
    body = "".join(
        f'<event><string key="concept:name" value="{activity}"/>'
        f'<string key="org:resource" value="Ann"/>'
        f'<string key="lifecycle:transition" value="{transition}"/>'
        f'<date key="time:timestamp" value="2024-01-15T09:{minute:02}:00Z"/></event>'
        for activity, transition, minute in events
    )
    return f'{before}<log><trace><string key="concept:name" value="1"/>{body}</trace></log>'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n") + ",,,,\n",
        "Case report, January\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + HEADER,
        CLEAN.replace(HEADER, "Case ID,ACTIVITY,org:resource,Start Timestamp,Complete Timestamp\n"),
        HEADER + "".join(reversed(CLEAN.splitlines(keepends=True)[1:])),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(15),
)
def test_a_log_reads_the_same_however_it_was_saved(read, content):
    assert read(content).tasks == TASKS


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-15T14:05:00+01:00",
        "2024-01-15T13:05:00.000Z",
        "2024/01/15 13:05 UTC",
        "15.01.2024 13:05",
        "15.1.2024 13.05",
        "2024-01-15 13.05.00",
        "Monday, 15/1/24 13:05",
        "13:05 15/01/2024",
        "1/15/2024 1:05 PM",
        "15-Jan-2024 13:05",
        "January 15, 2024 1:05 pm",
        "Mon, 15 Jan 2024 15:05:00 GMT+2",
        "1705323900",
        "1705323900000",
        "45306.545138888889",
    ],
)
def test_times_are_read_in_any_clear_spelling(read, spelling):
    log = read(CLEAN.replace("2024-01-15 13:05:00", f'"{spelling}"'), timezone="UTC")
    assert log.tasks == TASKS


def test_a_date_with_two_readings_needs_an_option(read):
    content = CLEAN.replace("2024-01-15", "01/02/2024")
    with pytest.raises(InputError, match=r'line 2: "01/02/2024 09:00:00".*--day-first'):
        read(content)
    assert read(content, day_first=True).tasks[0].start.month == 2
    assert read(content, day_first=False).tasks[0].start.month == 1


def test_one_clear_date_settles_the_others(read):
    content = CLEAN.replace("2024-01-15 13", "13/02/2024 13").replace("2024-01-15", "01/02/2024")
    assert read(content).tasks[0].start.month == 2


def test_a_named_zone_counts_the_change_to_summer_time(read):
    content = HEADER + "1,Check,Ann,2024-03-31 01:30,2024-03-31 03:30\n"
    assert read(content, timezone="Europe/Paris").tasks[0].minutes == 60


def test_names_that_differ_in_case_are_one_name(read):
    log = read(CLEAN + "2,Sign,Ann,2024-01-16,2024-01-17\n3, SIGN,ann,2024-01-16,2024-01-17\n")
    assert {(task.activity, task.resource) for task in log.tasks[1:]} == {("Sign", "Ann")}


def test_unusual_columns_are_named_by_options(read):
    content = CLEAN.replace(HEADER, "Order,Step,Who,From,Until\n")
    with pytest.raises(InputError, match=r'no case column.*"Order".*--case-column'):
        read(content)
    log = read(content, case="order", activity="Step", resource="Who", start="From", end="Until")
    assert log.tasks == TASKS


def test_unfinished_rows_are_left_out_and_counted(read):
    log = read(CLEAN + "2,Check,Ann,2024-01-15 10:00,\n3,Check,Ann,2024-01-15 10:00,NULL\n")
    assert log.tasks == TASKS
    assert log.notes == ["Left out, for lack of a case, activity, resource or end time: 2"]


def test_a_complete_event_ends_the_oldest_open_start(read):
    events = [("A", "complete", 9), ("A", "start", 2), ("A", "COMPLETE", 5), ("A", "start", 0)]
    log = read(xes(*events, ("B", "complete", 7), ("C", "start", 8), ("D", "assign", 1)), "a.xes")
    assert log.tasks == [
        task(1, "A", "Ann", 0, 5),
        task(1, "A", "Ann", 2, 7),
        task(1, "B", "Ann", 7, 0),
    ]
    assert len(log.notes) == 3


def test_a_csv_file_may_hold_start_and_complete_events(read):
    content = (
        "case:concept:name,concept:name,org:resource,lifecycle:transition,time:timestamp\n"
        "1,Check,007,complete,2024-01-15 11:05+02:00\n1,Check,007,start,2024-01-15 12:00+03:00\n"
    )
    assert read(content).tasks == TASKS[:1]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        (HEADER, "a.csv", "no events"),
        ("case,activity,resource,timestamp\n1,A,Ann,2024-01-15\n", "a.csv", "no task has a dur"),
        (xes(("A", "complete", 1), ("B", "complete", 5)), "a.xes", "no task has a duration"),
        (CLEAN.replace("13:05", "08:05"), "a.csv", "line 3: the task ends .* before it starts"),
        (CLEAN.replace("2024-01-15 13", "13"), "a.csv", 'line 3: "13:05:00" is not a clear date'),
        (CLEAN.replace("13:05:00", "13:05 IST"), "a.csv", "line 3: .* is not a clear date"),
        (CLEAN.replace("13:05:00", "13:05Z"), "a.csv", "line 2: .* no time zone, but line 3"),
        (
            CLEAN.replace("2024-01-15 13", "1/15/24 13").replace("2024-01-15", "15/1/24"),
            "a.csv",
            "line 3: .* with the day first",
        ),
        (CLEAN.replace("2024-", "24-"), "a.csv", "line 2: .* is not a clear date"),
        (CLEAN.replace("2024-01-15", "01 02 2024"), "a.csv", "line 2: .* is not a clear date"),
        (CLEAN + "," * 100_001, "a.csv", "a line of over 100,000 characters"),
        (CLEAN + "2,Check,An", "a.csv", "line 4: 3 cells"),
        (CLEAN.replace("Sign", "Sign, seal"), "a.csv", "line 3: 6 cells"),
        (CLEAN.replace("Sign", '"Sign'), "a.csv", "after line 2: damaged CSV"),
        (CLEAN.replace("end_time", "end_time,resource"), "a.csv", "two columns"),
        (CLEAN.replace("Ann", "Zoë").encode("cp1252"), "a.csv", "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "a.csv.gz", "damaged gzip"),
        (xes(("A", "start", 1))[:-9], "a.xes", "damaged XES"),
        ("<html/>", "a.xes", "not XES"),
        ("<log>" + "<a>" * 200, "a.xes", "nested too deeply"),
        (b"PK\x03\x04", "a.xlsx", "Save the log as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_log_gets_a_message_that_says_why(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("entity", ['"Check"', 'SYSTEM "other.txt"'])
def test_xml_entities_are_never_expanded(read, entity):
    doctype = f"<!DOCTYPE log [<!ENTITY name {entity}>]>"
    with pytest.raises(InputError, match="DOCTYPE"):
        read(xes(("&name;", "start", 0), ("&name;", "complete", 1), before=doctype), "a.xes")


def test_unpacking_stops_at_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    bomb = gzip.compress(bytes(2**23)) * 2000
    with pytest.raises(InputError, match="limit of 1 MB, unpacked"):
        read(bomb, "bomb.csv.gz")


def test_too_many_rows_or_events_are_refused(read, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORDS", 1)
    for content, name in (CLEAN, "a.csv"), (xes(("A", "start", 0), ("A", "complete", 1)), "a.xes"):
        with pytest.raises(InputError, match="limit of 1 rows or events"):
            read(content, name)


def test_a_written_name_is_never_a_formula(tmp_path):
    write_log(EventLog([task("=1+1", "@A", "-b", 0, 1)]), tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text().splitlines()[1].startswith("'=1+1,'@A,'-b,")


def test_written_xes_is_well_formed_whatever_the_names(tmp_path):
    write_log(EventLog([task("<a>", 'x\x00"&', "b", 0, 1)]), tmp_path / "log.xes")
    assert read_log(tmp_path / "log.xes").tasks == [task("<a>", 'x\ufffd"&', "b", 0, 1)]


def test_the_name_must_choose_a_format(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.csv"):
        write_log(EventLog(TASKS), tmp_path / "log.txt")


names = st.text("aß é中,;\t\n\"'=-<&", min_size=1, max_size=5).map(str.strip).filter(bool)


@st.composite
def logs(draw):
    name = st.sampled_from(draw(st.lists(names, min_size=1, max_size=3, unique_by=fold)))
    tasks = [LoggedTask(draw(name), draw(name), draw(name), MONDAY, MONDAY + timedelta(1))]
    for _ in range(draw(st.integers(0, 6))):
        zone = timezone(timedelta(hours=draw(st.integers(-3, 3))))
        start = datetime(2024, 1, 15, draw(st.integers(0, 3)), 0, 0, 250, UTC).astimezone(zone)
        end = start + timedelta(hours=draw(st.integers(0, 3)))
        tasks.append(LoggedTask(draw(name), draw(name), draw(name), start, end))
    return EventLog(tasks)


@quick
@given(logs(), st.sampled_from(["log.csv", "log.xes", "log.csv.gz", "log.xes.gz"]))
def test_a_written_log_reads_back_the_same(tmp_path_factory, log, name):
    path = tmp_path_factory.getbasetemp() / name
    write_log(log, path)
    assert read_log(path).tasks == log.tasks


@settings(quick, max_examples=300)
@given(
    st.sampled_from([(CLEAN, "a.csv"), (xes(("A", "start", 0), ("A", "complete", 1)), "a.xes")]),
    st.floats(0, 1),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text('0159,;"\n:/.-+TZ <>&', max_size=8).map(str.encode),
)
def test_a_damaged_log_is_read_or_refused_and_never_crashes(read, sample, share, cut, junk):
    data, place = sample[0].encode(), int(share * len(sample[0]))
    try:
        log = read(data[:place] + junk + data[place + cut :], sample[1])
    except InputError as error:
        assert sample[1] in str(error)
    else:
        assert all(task.start <= task.end and all(task[:3]) for task in log.tasks)
