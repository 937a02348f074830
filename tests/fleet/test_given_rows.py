"""Rows and options that come from a program."""

import shutil

import pytest

from rpa_agent import InputError
from tests.fleet.test_claims import POLICIES, ROWS


@pytest.fixture(autouse=True)
def _with_a_bot(tmp_path):
    shutil.copytree(POLICIES / "sign", tmp_path / "policies" / "sign")


def test_a_data_frames_blank_is_not_typed_as_nan(fleet):
    run = fleet.submit("sign", [{"title": "a", "full_name": float("nan")}])
    assert fleet.rows(run)[0].cells == {"title": "a", "full_name": ""}


def test_one_value_is_not_taken_letter_by_letter(fleet):
    with pytest.raises(InputError, match="list of rows"):
        fleet.submit("sign", ROWS, again="ab")
    with pytest.raises(InputError, match="list of mappings"):
        fleet.submit("sign", ROWS[0])
