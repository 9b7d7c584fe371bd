"""No row may vanish into a title, into its neighbour, or behind a missing column."""

import pytest

from tests.harness import HEADER, row


def test_k20_two_stray_quotes_do_not_post_the_rows_between_them_as_one(feedport):
    lines = ['1001,,5,4321,,,,,,,"12 inch,Y1,,,', "1002,,6,4321,,,,,,,x,Y2,,,", '1003,,7,4321,,,,,,,pizza 12",Y3,,,']

    result = feedport.post(*lines, row(points=1))

    assert result.codes == ["BR", "Y"]
    assert (
        "line 2: BR Invalid Row. A quote joins this line to 2 more"
        in feedport("runs", "show", result.report["run"]).out
    )
    assert feedport.balances() == {"1001": 1, "1002": 0, "1003": 0}


def test_a_short_row_of_data_above_the_header_refuses_the_file(feedport):
    result = feedport.run("backend-points", feedport.write(f"1001,,50,4321\n{HEADER}\n{row()}\n"))

    assert result.report["status"] == "refused"
    assert "line 1: this looks like a row of data" in result.err


def test_a_file_with_no_points_column_is_refused_and_keeps_its_name_free(feedport):
    fields = [
        {"name": "member", "target": "loyaltyId"},
        {"name": "points", "target": "value", "type": "integer"},
        {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"},
    ]
    template = {"kind": "template", "name": "t", "process": "activity", "fields": fields}
    feedport.apply(template, {"kind": "integration", "name": "t", "template": "t"})

    refused = feedport.run("t", feedport.write("member\n1001\n", "day.csv"))
    mended = feedport.run("t", feedport.write("member,points\n1001,5\n", "day.csv"))

    assert "the header lacks points" in refused.err
    assert mended.codes == ["Y"]


@pytest.mark.parametrize("ragged", [row(reference="é")[:-1], row(reference="é") + ',"more"'])
def test_k21_a_thousand_ragged_rows_are_answered_as_one_is(feedport, ragged):
    one, many = feedport.post(ragged, row()), feedport.post(*[ragged] * 1000, "1,2", row(points=1))

    reasons = [feedport("runs", "show", r.report["run"], "--json").report["rejections"][0] for r in (one, many)]
    assert many.codes == ["BR"] * 1001 + ["Y"]
    assert many.response.splitlines()[:2] == one.response.splitlines()[:2]
    assert reasons[0] == reasons[1]
