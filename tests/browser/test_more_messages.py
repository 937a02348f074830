import pytest

from tests.pages import form

PAGE = form("<label>Name <input name=name></label>")


@pytest.mark.parametrize(
    ("words", "status"),
    [("A name must be longer.", "rejected"), ("The mail could not be sent.", "needs_review")],
)
def test_a_warning_rejects_a_row_only_if_it_refuses_the_input(site, words, status):
    site["/"] = PAGE
    site["POST /save"] = f"<div id=warning><b>Warning:</b> {words}</div>{PAGE}"
    site.record()
    site.train('Name = "Bo"')
    assert site.run()[0].status == status
