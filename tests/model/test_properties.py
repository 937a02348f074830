"""Seeded properties of the small parsers, and of the ledger's marks."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rpa_agent.browser.guard import is_graphql_query
from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.entries import Entries, Print
from rpa_agent.model import template
from rpa_agent.model.address import Move, fits
from rpa_agent.model.errors import InputError
from rpa_agent.model.outcome import Outcome, Refused
from rpa_agent.model.sitemap import SiteMap
from rpa_agent.model.text import label_key
from rpa_agent.model.values import as_date, choose, same_content
from rpa_agent.model.workspace import Workspace
from rpa_agent.recording.addresses import Addresses

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
words = st.text("abcdefghijklmnop", min_size=1, max_size=6)


@seeded
@given(st.text(), st.text())
def test_text_and_cells_stay_text_in_a_template(text, cell):
    written = template.check(template.escape(text) + "{a}")
    assert template.render(written, {"a": cell}, secret=None) == text + cell
    assert (template.literal(written), template.columns(written)) == (text, ["a"])


@seeded
@given(st.lists(words, min_size=1), st.sampled_from(["", ":", " *", ": *"]))
def test_labels_ignore_case_spacing_and_a_trailing_mark(parts, mark):
    assert label_key("  ".join(parts).upper() + mark) == label_key(" ".join(parts))


@seeded
@given(st.dates().filter(lambda day: day.year > 1900))
def test_a_date_is_read_right_or_refused(day):
    assert as_date(day.isoformat(), None).date() == as_date(f"{day:%d %B %Y}", None).date() == day
    assert as_date(f"{day:%m/%d/%Y}", "month-first").date() == day
    if day.day > 12 or day.day == day.month:
        assert as_date(f"{day:%d.%m.%Y}", None).date() == day
    else:
        with pytest.raises(Refused, match="day-first or month-first"):
            as_date(f"{day:%d/%m/%Y}", None)


@pytest.mark.parametrize(
    ("asked", "shown", "same"),
    [
        ("1234.5", "1,234.50", True),
        ("5550100123", "(555) 010-0123", True),
        ("2027-03-14", "2027/03/14", True),
        ("00123", "123", False),
        ("1.5", "15", False),
        ("-5", "5", False),
        ("1234", "1.234", False),
        ("2027-03-14", "2027/03/15", False),
        ("dana", "Dana", False),
        ("ann marie", "annmarie", False),
    ],
)
def test_a_change_of_format_is_no_change_of_content(asked, shown, same):
    assert same_content(asked, shown) == same


@seeded
@given(st.lists(words, min_size=1, unique=True), st.data())
def test_an_option_is_chosen_by_equality_alone(options, data):
    wanted = data.draw(st.sampled_from(options))
    assert options[choose(wanted.upper(), [[option] for option in options])] == wanted
    with pytest.raises(Refused):
        choose(wanted, [[option + "z"] for option in options])


@seeded
@given(st.lists(words | st.integers(0).map(str) | st.uuids().map(str), max_size=4), st.uuids())
def test_an_address_fits_its_own_pattern_which_has_no_id(segments, token):
    url = f"https://app.test/{'/'.join(segments)}?view=list&token={token.hex}"
    pattern = Addresses({}).pattern(url)
    assert fits(pattern, url)
    assert not any(char.isdigit() for char in pattern)
    assert not fits(pattern, url.replace("?", "/more?"))


@pytest.mark.parametrize(
    ("given_url", "site", "moved"),
    [
        ("https://PROD.test:443", "https://prod.test", "/admin/users"),
        ("https://prod.test/admin", "https://prod.test", "/admin/users"),
        ("https://prod.test/crm/admin/", "https://prod.test/crm", "/crm/admin/users"),
    ],
)
def test_a_site_moves_with_its_prefix(given_url, site, moved):
    move = Move("http://staging.test/admin/", given_url)
    assert (move.site, move.apply("/admin/users")) == (site, moved)


@seeded
@given(
    st.lists(st.sampled_from(["query A { mutation }", "fragment F on T { a }", "# mutation\n"])),
    st.data(),
)
def test_a_mutation_anywhere_makes_graphql_a_write(parts, data):
    parts = ['query Q($a: S = "} mutation {") { a }', *parts]
    assert is_graphql_query(json.dumps({"query": " ".join(parts)}).encode())
    parts.insert(data.draw(st.integers(0, len(parts))), "mutation M { wipe }")
    assert not is_graphql_query(json.dumps({"query": " ".join(parts)}).encode())


@settings(seeded, max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=12))
def test_of_runs_that_saw_the_same_ledger_one_marks_a_row(moves):
    row, marks, winners = Print("id", "", "", "", 0, ""), [0, 0, 0], []
    with (
        tempfile.TemporaryDirectory() as folder,
        Ledger.of(Workspace(Path(folder))) as ledger,
        ledger.writing() as db,
    ):
        book = Entries(ledger, "bot")
        for run, marking in moves:
            if marking and not marks[run]:
                marks[run] += book.mark(db, "run", row, 0)
                winners += [run] * marks[run]
            elif not marks[run]:
                book.finish(db, "run", row, 0, Outcome("failed"))
        assert len(winners) == any(marking for _, marking in moves)
        assert any(entry.sent for entry in book.all(db).values()) == bool(winners)


def test_a_file_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "map.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        SiteMap.load(tmp_path / "map.json")
