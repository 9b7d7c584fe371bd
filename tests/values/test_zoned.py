from decimal import Decimal
from typing import get_args

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedport.values.zoned import Sign, parse_zoned, write_zoned

SIGNS = [None, *get_args(Sign)]


def read(text, sign=None, places=0, integer=False):
    parsed = parse_zoned(pl.Series([text, None]), sign=sign, implied_decimals=places, integer=integer)
    assert parsed.values.dtype == (pl.Int64 if integer else pl.Decimal(38, 10))
    assert parsed.values[1] is None
    return parsed.values[0] if parsed.why is None else parsed.why[0]


def write(number, sign=None, places=0, width=None):
    values = pl.Series([Decimal(number), None], dtype=pl.Decimal(38, 10))
    written = write_zoned(values, sign=sign, implied_decimals=places, width=width)
    assert written.values[1] is None
    assert (written.values[0] is None) == (written.why is not None)
    return written.values[0] or written.why[0]


@pytest.mark.parametrize(("text", "number"), [("0012{", 120), ("0012}", -120), ("0012J", -121), ("0012I", 129)])
def test_an_overpunch_is_read_in_a_signed_field_alone(text, number):
    assert read(text, "overpunch", integer=True) == number
    assert "not an unsigned number" in read(text, "unsigned", integer=True)
    assert "not a number" in read(text, None, 2)


@pytest.mark.parametrize(
    ("text", "sign", "places", "number"),
    [
        ("00820", None, 2, "8.20"),
        ("5", "unsigned", 3, "0.005"),
        ("-  820", "leading", 2, "-8.20"),
        ("820 -", "trailing", 2, "-8.20"),
        ("820", "trailing", 2, "8.20"),
        ("12.5-", "trailing", 0, "-12.5"),
        ("J20", "leading_overpunch", 1, "-12"),
        ("00120", "overpunch", 0, "120"),
        ("}", "overpunch", 2, "0"),
        ("8.20", None, 2, "8.20"),
        ("8,2J", "overpunch", 2, "-8.21"),
        ("0" * 30 + "1", None, 10, "1e-10"),
    ],
)
def test_signs_and_implied_decimals(text, sign, places, number):
    assert read(text, sign, places) == Decimal(number)


@pytest.mark.parametrize(
    ("text", "sign", "places", "why"),
    [
        ("8.2", None, 2, "2 decimal places are implied"),
        ("1,234", None, 2, "2 decimal places are implied"),
        ("1,234.50", None, 2, "2 decimal places are implied"),
        ("-1", "unsigned", 0, "not an unsigned number"),
        ("1-", "leading", 0, "leading sign"),
        ("-1", "trailing", 0, "trailing sign"),
        ("-1-", None, 1, "not a number"),
        ("1 2", None, 1, "not a number"),
        ("J1", "overpunch", 0, "in the last"),
        ("9" * 21, None, 2, "too large"),
    ],
)
def test_what_could_be_misread_is_refused(text, sign, places, why):
    assert why in read(text, sign, places)


def test_a_whole_number_may_have_implied_zeros_only():
    assert read("1200", None, 2, integer=True) == 12
    assert "not a whole number" in read("1250", None, 2, integer=True)


@pytest.mark.parametrize(
    ("sign", "plus", "minus"),
    [
        (None, "00820", "-0820"),
        ("leading", "+0820", "-0820"),
        ("trailing", "0820+", "0820-"),
        ("overpunch", "0082{", "0082}"),
        ("leading_overpunch", "{0820", "}0820"),
    ],
)
def test_each_sign_is_written_in_its_place(sign, plus, minus):
    assert [write("8.2", sign, 2, 5), write("-8.2", sign, 2, 5)] == [plus, minus]


def test_no_digit_and_no_sign_is_lost_in_writing():
    assert "does not fit in 3" in write("100", "leading", 0, 3)
    assert "more than 2 decimal places" in write("1.005", None, 2, 9)
    assert "is negative" in write("-1", "unsigned", 0, 9)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(-(10**17), 10**17), max_size=8), st.sampled_from(SIGNS), st.integers(0, 10), st.booleans())
def test_what_is_written_reads_back(units, sign, places, is_filled):
    numbers = [Decimal(abs(n) if sign == "unsigned" else n).scaleb(-places) for n in units]
    values = pl.Series(numbers, dtype=pl.Decimal(38, 10))
    text = write_zoned(values, sign=sign, implied_decimals=places, width=20 if is_filled else None).values

    assert parse_zoned(text, sign=sign, implied_decimals=places, integer=False).values.to_list() == numbers
    assert not is_filled or all(len(each) == 20 for each in text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("019{}AJR+-., é", min_size=1, max_size=5)), st.sampled_from(SIGNS), st.integers(0, 3))
def test_any_text_has_a_value_or_a_reason(texts, sign, places):
    parsed = parse_zoned(pl.Series(texts, dtype=pl.String), sign=sign, implied_decimals=places, integer=False)

    assert parsed.values.count() + (0 if parsed.why is None else parsed.why.count()) == len(texts)
