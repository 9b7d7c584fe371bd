"""Types, required values, defaults, patterns and unique keys."""

import pytest

from tests.reading.support import apply_purchases, cells, check, problems, template


def read(feedport, *texts, **settings):
    lines = "".join(f'{n},"{text}"\n' for n, text in enumerate(texts))
    result = check(feedport, f"n,v\n{lines}", "n", {"name": "v", **settings})
    return [value for _, value in cells(result)], list(problems(result).values())


@pytest.mark.parametrize(
    ("settings", "texts", "values"),
    [
        ({}, [" a ", "", "e\u0301"], ["a", "", "é"]),
        ({"trim": False}, [" a ", " "], [" a ", " "]),
        ({"type": "integer"}, ["007", " +5 ", "-3", "5.00", "1 000", ""], [7, 5, -3, 5, 1000, None]),
        ({"type": "number"}, ["8.20", "8,20", "100", "0", "1,234.5"], ["8.2", "8.2", "100", "0", "1234.5"]),
        ({"type": "number", "decimals": 2}, ["8.2", "100"], ["8.20", "100.00"]),
        ({"type": "number", "decimal_mark": ","}, ["1.234", "1,234"], ["1234", "1.234"]),
        ({"type": "number", "implied_decimals": 2}, ["000820", "7", ""], ["8.2", "0.07", None]),
        ({"type": "number", "implied_decimals": 2, "default": "100"}, ["100", ""], ["1", "100"]),
        ({"type": "integer", "sign": "overpunch"}, ["0012{", "0012}", "0012J"], [120, -120, -121]),
        ({"type": "number", "sign": "trailing", "decimal_mark": ","}, ["1,250-", "5+"], ["-1.25", "5"]),
        ({"type": "boolean"}, ["true", "N", "1", ""], [True, False, True, None]),
        ({"type": "date"}, ["2026-01-31", "31/01/2026", "2026-01-31T01:00:00+01:00"], ["2026-01-31T00:00:00Z"] * 3),
        ({"type": "date", "date_format": "dd/MM/yyyy"}, ["01/02/2026"], ["2026-02-01T00:00:00Z"]),
        ({"type": "json"}, ['{""a"": 1}'], ['{"a": 1}']),
        ({"default": "x", "required": True}, ["", " ", "y"], ["x", "x", "y"]),
        ({"type": "integer", "default": "3"}, ["", "0"], [3, 0]),
        ({"type": "number", "default": "1.5"}, ["", "2"], ["1.5", "2"]),
        ({"type": "boolean", "default": "no"}, ["", "yes"], [False, True]),
        ({"type": "date", "default": "2026-01-31"}, [""], ["2026-01-31T00:00:00Z"]),
        ({"pattern": "[A-Z]{2}"}, ["GB", " FR ", ""], ["GB", "FR", ""]),
    ],
)
def test_a_field_reads_its_cells(blank, settings, texts, values):
    assert read(blank, *texts, **settings) == (values, [])


@pytest.mark.parametrize(
    ("settings", "text", "words"),
    [
        ({"type": "integer"}, "12O", '"12O" is not a'),
        ({"type": "integer"}, "1.5", "whole"),
        ({"type": "integer", "default": "1"}, "x", '"x"'),
        ({"type": "number"}, "1.234", "decimal_mark"),
        ({"type": "number", "decimals": 2}, "0.125", "decimal"),
        ({"type": "integer", "sign": "unsigned"}, "0012{", "unsigned"),
        ({"type": "number", "implied_decimals": 3, "decimals": 2}, "1255", "more than 2 decimal places"),
        ({"type": "date"}, "01/02/2026", "date_format"),
        ({"type": "date"}, "2026-02-30", '"2026-02-30"'),
        ({"type": "boolean"}, "perhaps", '"perhaps"'),
        ({"type": "json"}, "[1]", "JSON object"),
        ({"required": True}, " ", "Field v is empty"),
        ({"required": True, "default": ""}, "", "Field v is empty"),
        ({"unique_key": True}, "", "Field v is empty"),
        ({"pattern": "a|b"}, "ab", "does not match the pattern a|b"),
        ({"pattern": r"\d{2}", "sensitive": True}, "4111111111111111", 'Field v: "****1111" does not'),
    ],
)
def test_a_bad_value_is_rejected_with_its_field_and_cause(blank, settings, text, words):
    values, (problem,) = read(blank, text, **settings)
    assert values == []
    assert problem.startswith("BR Invalid v. ")
    assert words in problem


@pytest.mark.parametrize("name", ["line", "*", "^a.*$", "{}", "value 0"])
def test_a_field_may_have_any_name(blank, name):
    result = check(blank, f"{name},b\n1,2\nx,3\n", {"name": name, "type": "integer"}, "b")
    assert result.lines == [{name: 1, "b": "2"}]
    assert f"Field {name}:" in problems(result)[3]


def test_a_date_with_no_offset_is_in_the_partners_zone(blank):
    partner = {"kind": "partner", "name": "acme", "time_zone": "America/New_York"}
    blank.apply(partner, template({"name": "at", "type": "date"}) | {"partner": "acme"})
    result = blank("check", "t", blank.write("at\n2026-07-01 12:00\n2026-07-01T12:00:00Z\n"))
    assert cells(result) == [["2026-07-01T16:00:00Z"], ["2026-07-01T12:00:00Z"]]


def test_a_unique_key_may_have_several_fields(feedport):
    apply_purchases(feedport, {"name": "till", "unique_key": True}, {"name": "receipt", "unique_key": True})
    rows = ["1001,5,1,23", "1001,5,12,3", "1001,5,,123", "1001,5,123,", "1001,5,1,23", "1001,6,1,23", "1001,5,,"]
    result = feedport.run("t", feedport.write("\n".join(["member,points,till,receipt", *rows])))
    assert result.codes == ["Y", "Y", "Y", "Y", "DR", "RC", "BR"]


def test_with_no_unique_key_equal_rows_all_post_and_a_longer_resend_posts_what_is_new(feedport):
    apply_purchases(feedport)
    assert feedport.run("t", feedport.write("member,points\n" + "1001,5\n" * 2)).codes == ["Y", "Y"]
    assert feedport.run("t", feedport.write("member,points\n" + "1001,5\n" * 3)).codes == ["DR", "DR", "Y"]
