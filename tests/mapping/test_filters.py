"""A row that a filter leaves out is answered, not dropped."""

import pytest

from tests.mapping.support import MEMBER, POINTS, Mapping, activity, expression, formula, made, refusal_of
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


SPELLINGS = [
    ({"decimal_mark": ","}, "4,50", "1.200"),
    ({"decimal_mark": "."}, "(1,200.00)", "1,200.00"),
    ({"implied_decimals": 2}, "000450", "120000"),
    ({"sign": "overpunch"}, "0012J", "0120{"),
    ({"default": "1200"}, "4", ""),
]


@pytest.mark.parametrize(("settings", "small", "large"), SPELLINGS)
@pytest.mark.parametrize(
    "condition",
    [
        "${n:gt(5)}",
        "${n:trim():replaceNull(0):minus(1):ge(5)}",
        "${k:equals('a'):ifElse(${n}, 0):gt(5)}",
        "exp{hdr{n} * 2 == 2400}",
        "exp{'hdr{n}' > 5}",
    ],
)
def test_where_a_number_is_needed_a_cell_is_read_as_its_field_reads_it(settings, small, large, condition):
    fields = [{"name": "k"}, {"name": "n", "type": "number", "filter": condition, **settings}]
    result = Mapping(fields, {"k": ["a", "a"], "n": [small, large]}, conditions=[condition])
    assert (result.values("n"), result.mapped.rejected["code"].to_list()) == (["1200"], ["SK"])
    assert result.mapper.holds(result.mapped, condition).to_list() == [False, True]


@pytest.mark.parametrize(("settings", "small", "large"), SPELLINGS)
@pytest.mark.parametrize("text", ["hdr{n}", "${n:replaceNull(0)}", "exp{hdr{n}}", "${n:plus(0)}"])
def test_so_it_is_in_a_transform(settings, small, large, text):
    fields = [{"name": "n", "type": "number", **settings}, made("copy", "number", expression(text))]
    result = Mapping(fields, {"n": [small, large]})
    assert result.values("copy") == result.values("n")
    assert len(result.values("n")) == 2


def test_a_transforms_own_cell_is_read_by_its_decimal_mark():
    field = {"name": "n", "type": "integer", "decimal_mark": ",", "transform": expression("exp{hdr{n} * 100}")}
    assert Mapping([field], {"n": ["8,20", "1.250"]}).values("n") == ["820", "125000"]


def test_as_a_text_a_number_stays_as_it_is_written():
    field = {"name": "n", "type": "number", "decimal_mark": ",", "filter": "${n:equals('08,20')}"}
    assert Mapping([field], {"n": ["8,2", "08,20"]}).reasons().keys() == {1}


def test_digits_that_cannot_be_read_are_not_taken_for_a_small_number(blank):
    field = {"name": "n", "type": "number", "filter": "${k:equals('a'):and(${n:gt(5)})}"}
    found = problems(check(blank, "k,n\na,1.200\nb,1.200\na,n/a\n", "k", field))
    assert [problem[:2] for problem in found.values()] == ["BR", "SK", "SK"]
    assert "The cell of n could have a decimal mark or a thousands separator" in found[2]


@pytest.mark.parametrize(("name", "kept"), [("points", ["820", "20"]), ("amount", ["820"]), ("header_value", ["820"])])
def test_a_name_that_is_no_column_means_the_result(name, kept):
    field = POINTS | {"column": "amount", "transform": formula("amount * 100"), "filter": f"${{{name}:gt(5)}}"}
    assert Mapping([field], {"points": ["8.20", "0.20", "0.02"]}).values("points") == kept


def test_a_date_that_its_field_can_read_is_no_bad_text_to_a_filter():
    condition = "${day:toDate('dd/MM/yyyy'):format('MM'):equals('01')}"
    field = {"name": "day", "type": "date", "date_format": "dd/MM/yyyy", "filter": condition}
    assert len(Mapping([field], {"day": ["31/01/2026", "2026-01-31", "2026-02-01"]}).values("day")) == 2


@pytest.mark.parametrize("condition", ["${day:lt(${end})}", "${day:lt(${now()})}", "${paid}", "${day:lt(20260201)}"])
def test_dates_and_booleans_are_read_as_their_fields_read_them(condition):
    day = {"name": "day", "type": "date", "date_format": "yyyyMMdd", "filter": condition}
    fields = [day, {"name": "end", "type": "date"}, {"name": "paid", "type": "boolean"}]
    result = Mapping(fields, {"day": ["20260131", "20990101"], "end": ["2026-02-01"] * 2, "paid": ["Y", "N"]})
    assert result.values("day") == ["2026-01-31T00:00:00Z"]


def test_the_digits_of_a_date_are_not_taken_for_milliseconds():
    fields = [{"name": "day", "type": "date", "date_format": "ddMMyyyy"}]
    result = Mapping([*fields, made("year", "string", expression("${day:format('yyyy')}"))], {"day": ["31012026"]})
    assert "Read the text with toDate() first" in result.reasons()[1]
