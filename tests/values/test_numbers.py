from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedport.values import parse_integer, parse_number
from tests.values.reading import quick, read, reason, values

WHOLE = {
    "12": 12, "+12": 12, "-0": 0, "007": 7, "0" * 50 + "7": 7, "12.0": 12, "12,00": 12, "12.": 12, "1e3": 1000,
    "1.5E+3": 1500, "1200e-2": 12, "0e99": 0, "9.9e10": 99 * 10**9, "1.23456789012E+11": 123456789012,
    "１２３": 123, "−5": -5, "(123)": -123, "123-": -123, "1,234,567": 1234567, "1.234.567": 1234567,
    "1'234": 1234, "1’234": 1234, "1 234": 1234, "1\u00a0234": 1234, "1\u202f234,00": 1234, "1,234.00": 1234,
    "12,34,567": 1234567, "1234.000": 1234, "(1.234,00)": -1234,
}  # fmt: skip
NO_NUMBERS = [
    "NaN", "inf", "-Infinity", "0x1F", "12 pts", "$12", "12%", "12O", "1_000", "10²", "½", "-", ".", "e5", "1e",
    "--1", "+-1", "(-1)", "-1-", "(1", "1 2", "1,23,4", "1,234 567.0", "12,34.5", "1.2.3", "0,123,456", "1e1.5",
]  # fmt: skip


@pytest.mark.parametrize(("cell", "expected"), WHOLE.items())
def test_a_whole_number_reads_the_same_in_any_spelling(cell, expected):
    assert values(parse_integer, [cell], decimal_mark=None) == [expected]
    assert values(parse_number, [cell], decimal_mark=None, decimals=0) == [expected]


@pytest.mark.parametrize("mark", [None, ".", ","])
def test_what_is_no_number_is_refused(mark):
    assert {why for _, why in read(parse_integer, NO_NUMBERS, decimal_mark=mark)} == {
        "is not a whole number. Send digits only."
    }
    assert not any(values(parse_number, NO_NUMBERS, decimal_mark=mark, decimals=None))


@pytest.mark.parametrize(
    ("cell", "mark", "expected"),
    [
        ("12,5", None, "12.5"),
        (".5", None, "0.5"),
        ("0.125", None, "0.125"),
        ("0,125", None, "0.125"),
        ("1234,567", None, "1234.567"),
        ("1 234,567", None, "1234.567"),
        ("1.234e0", None, "1.234"),
        ("1.5e-3-", None, "-0.0015"),
        ("1.50000000000000000000", None, "1.5"),
        ("999999999999999999.9999999999", None, "999999999999999999.9999999999"),
        ("1,234", ".", "1234"),
        ("1.234", ".", "1.234"),
        ("1,234", ",", "1.234"),
        ("1.234", ",", "1234"),
    ],
)
def test_a_number_is_read_exactly(cell, mark, expected):
    assert values(parse_number, [cell], decimal_mark=mark, decimals=None) == [Decimal(expected)]


@pytest.mark.parametrize(
    ("cell", "mark", "cause"),
    [
        *((cell, None, "decimal_mark") for cell in ["1,234", "1.234", "1.000", "-999,000", "(1.500)", "１，２３４"]),
        ("12,5", ".", "decimal_mark"),
        ("12.0", ",", "decimal_mark"),
        ("1,234.00", ",", "decimal_mark"),
        ("1.23457E+11", None, "lost digits"),
        ("1,23457E+15", ",", "lost digits"),
        ("1E+11", None, "lost digits"),
        ("1e400", None, "too large"),
        ("9223372036854775808", None, "too large"),
        ("-9,223,372,036,854,775,809", None, "too large"),
        ("9" * 60, None, "too large"),
    ],
)
def test_the_reason_names_the_cause(cell, mark, cause):
    assert cause in reason(parse_integer, cell, decimal_mark=mark)
    assert cause in reason(parse_number, cell, decimal_mark=mark, decimals=None)


@pytest.mark.parametrize(
    ("cell", "decimals", "cause"),
    [("8.205", 2, "more than 2"), ("0.00000000001", None, "more than 10"), ("1e-50", 12, "more than 10")],
)
def test_nothing_is_rounded(cell, decimals, cause):
    assert cause in reason(parse_number, cell, decimal_mark=".", decimals=decimals)
    assert "whole number" in reason(parse_integer, cell, decimal_mark=".")


def test_the_ends_of_the_integer_range_are_read():
    cells = ["9223372036854775807.0", "(9223372036854775808)"]
    assert values(parse_integer, cells, decimal_mark=None) == [2**63 - 1, -(2**63)]


def test_k29_an_amount_of_8_20_is_820_cents():
    amounts = values(parse_number, ["8.20", "8,20", "8.2000", "82e-1"], decimal_mark=None, decimals=2)
    assert [amount * 100 for amount in amounts] == [820] * 4


@st.composite
def spelled(draw, mark):
    """A number and one of its spellings."""
    digits = draw(st.integers(0, 10 ** draw(st.integers(1, 30))))
    number = Decimal(f"{digits}e-{draw(st.integers(0, 12))}")
    separator = draw(st.sampled_from(["", "'", " ", "\u2009", "," if mark == "." else "."]))
    body = draw(st.sampled_from([f"{number:,f}", f"{number:e}"])).translate({ord(","): separator, ord("."): mark})
    sign = draw(st.sampled_from(["{}", "+{}", "-{}", "−{}", "({})", "{}-"]))
    return number if sign in ("{}", "+{}") else number.copy_negate(), sign.format(body)


@pytest.mark.parametrize("mark", ".,")
@quick
@given(data=st.data(), decimals=st.integers(0, 10))
def test_numbers_agree_with_python(mark, data, decimals):
    numbers, cells = zip(*data.draw(st.lists(spelled(mark), min_size=10, max_size=30)), strict=True)
    fitting = [n if -(10**18) < n < 10**18 and 10**decimals % n.as_integer_ratio()[1] == 0 else None for n in numbers]
    whole = [n if -(2**63) <= n < 2**63 and n == int(n) else None for n in numbers]
    assert values(parse_number, cells, decimal_mark=mark, decimals=decimals) == fitting
    assert values(parse_integer, cells, decimal_mark=mark) == whole


@quick
@given(st.lists(st.text("0001259.,", min_size=1, max_size=9), min_size=30, max_size=60))
def test_without_a_mark_a_number_reads_only_if_it_has_one_reading(cells):
    unknown, point, comma = (values(parse_number, cells, decimal_mark=m, decimals=None) for m in (None, ".", ","))
    readings = [set(both) - {None} for both in zip(point, comma, strict=True)]
    assert unknown == [each.pop() if len(each) == 1 else None for each in readings]
