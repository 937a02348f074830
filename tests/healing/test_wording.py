import pytest

from rpa_agent.healing.wording import keeps_its_deed, negated


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("Save changes", "Update order", True),
        ("Sign document", "Confirm signature", True),
        ("Approve", "Approve this order", True),
        ("Approve", "Escalate", False),
        ("Approve", "Save", False),
        ("Approve", "Approve and ship", False),
        ("Mark as paid", "Mark as shipped", False),
        ("Submit for review", "Submit for payment", False),
        ("Save", "", False),
    ],
)
def test_a_records_button_keeps_its_deed_only_if_no_new_word_tells_of_another(old, new, same):
    assert keeps_its_deed(old, new, "Orders record") is same


def test_a_label_is_negated_by_a_word_or_a_prefix():
    assert negated("Active", "Inactive")
    assert negated("Do not notify", "Notify")
    assert not negated("Do not notify", "Never notify")
