"""A row that a filter leaves out is answered, not dropped."""

import pytest

from tests.mapping.support import MEMBER, POINTS, activity, formula, made, refusal_of
from tests.reading.support import check, problems, refusal, template

TIER = {"name": "tier", "column": "Level", "aliases": ["Rank"]}


def codes(feedport, *rows):
    return feedport.run("t", feedport.write("\n".join(["member,points,Level", *rows]))).codes


@pytest.mark.parametrize("name", ["tier", "Level", "Rank"])
def test_a_row_is_skipped_before_its_values_are_checked_but_not_if_it_is_broken(feedport, name):
    feedport.apply(*activity(MEMBER, POINTS, TIER, filter=f"${{{name}:equals('Gold')}}"))
    rows = ["1001,5, Gold ", "1001,7,Blue", "1001,x,Blue", "1001,x,Gold", "1001,9,", "1001,Blue"]
    assert codes(feedport, *rows) == ["Y", "SK", "SK", "BR", "SK", "BR"]
    assert feedport.balances()["1001"] == 5


def test_a_fields_filter_sees_its_cell_and_a_skipped_row_uses_up_no_key(feedport):
    feedport.apply(*activity(MEMBER, POINTS | {"filter": "${header_value:gt(5)}"}, TIER))
    assert codes(feedport, "1001,5,", "1001,6,") == ["SK", "Y"]
    feedport.apply(*activity(MEMBER, POINTS, TIER))
    assert codes(feedport, "1001,5,", "1001,6,") == ["Y", "DR"]


def test_a_filter_that_fails_makes_the_row_a_bad_one(blank):
    result = check(blank, "n\n0\n5\n20\n", {"name": "n", "filter": "exp{10 / hdr{n} > 1}"})
    assert result.lines == [{"n": "5"}]
    assert problems(result)[2].startswith("BR Invalid n. The filter of the field n fails. ")
    assert problems(result)[4] == "SK Skipped. The filter of the field n leaves this row out."


def test_a_filter_on_a_result_does_not_hide_a_row_that_has_none(blank):
    points = made("points", "integer", formula("amount / 2", rounding="down"), filter="${points:gt(0)}")
    result = check(blank, "amount\n1\nx\n4\n", points, {"name": "amount", "type": "number"})
    assert [problem.split(".")[0] for problem in problems(result).values()] == ["SK Skipped", "BR Invalid amount"]


def test_a_column_that_the_file_lacks_is_null_unless_it_is_needed(blank):
    blank.apply(template("a", "b") | {"filter": "${b:isNull()}"})
    assert len(blank("check", "t", blank.write("a\n1\n")).lines) == 1
    assert blank("check", "t", blank.write("a,b\n1,\n")).lines == []
    blank.apply(template("a", "b") | {"filter": "exp{'hdr{b}' == ''}"})
    assert "the header lacks b" in refusal(blank("check", "t", blank.write("a\n1\n")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("${HOME:isNull()}", "names HOME, which is no field"),
        ("${header_value:isNull()}", "names header_value, which is no field"),
        ("a == 1", "is never true"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(blank, text, words):
    assert words in refusal_of(blank, "a", filter=text)
