from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedport.core.date_patterns import to_strftime
from feedport.values import parse_date, pattern_fault
from tests.values.reading import quick, reason, values

SPELLINGS = {
    "2026-01-31": [
        "2026-01-31", "20260131", "2026/01/31", "2026.1.31", "31 Jan 2026", "31-JAN-2026", "31Jan2026", "31/01/2026",
        "January 31, 2026", "Jan. 31st, 2026", "1/31/2026", "31.1.2026", "01-31-2026", "Saturday, 31 January 2026",
        "２０２６/０１/３１", "2026-Jan-31", "1/31/2026 12:00 AM",
    ],
    "2026-01-31T10:15": [
        "2026-01-31T10:15:00+00:00", "2026-01-31 10:15:00", "2026-01-31T10:15", "2026-01-31t10:15:00z",
        "2026-01-31T11:15:00+01", "2026-01-31T11:15:00+0100", "2026-01-31 11:15:00 +01:00", "2026-01-31T06:45-03:30",
        "2026-01-31T10:22:00+00:07", "20260131T101500Z", "20260131T1115+01", "2026-01-31 10:15:00 UTC",
        "Sat, 31 Jan 2026 10:15:00 GMT", "1/31/2026 10:15\u202fAM", "31 Jan 2026  10:15 a.m.",
    ],
    "2026-01-31T12:15": ["1/31/2026 12:15:00 PM"],
    "2026-01-31T10:15:00.25": ["2026-01-31T10:15:00.25Z", "2026-01-31T10:15:00,250", "2026-01-31 11:15:00.25+01"],
    "2026-01-31T10:15:59.999999": ["2026-01-31T10:15:59.9999999Z", "2026-01-31T10:15:59.999999999999Z"],
    "2026-02-02": ["02/02/2026"],
    "9999-12-31": ["9999-12-31"],
}  # fmt: skip
REFUSALS = {
    "could be 2 January or 1 February": ["01/02/2026", "2.1.2026 10:15"],
    "two-digit year": ["31/01/26", "26-01-31", "31-Jan-26", "Jan 31, 26", "26-01-31T10:15:00+00:00"],
    "spreadsheet": ["46053", "46053.4271"],
    "not a day": ["2026-02-30", "30 February 2026", "2026-02-29T10:15:00Z", "13/13/2026", "2026-31-01", "0/5/2026"],
    "before 1000": ["0026-01-31", "0001-01-01T00:00:00Z"],
    "no clock": ["2026-01-31T10:15:60Z", "2026-01-31T24:00:00", "2026-01-31 13:00 AM"],
    "offset": ["2026-01-31T10:15:00+25:00", "2026-01-31T10:15:00+01:60", "2026-01-31 10:15:00 IST"],
    "weekday": ["Mon, 31 Jan 2026"],
    "after the year 9999": ["9999-12-31T23:00:00-05:00"],
    "not a date": ["soon", "2026", "2026-01", "1769854500", "2026-01-31T10:15:0", "2026-01-31T10:15:001", "31012026"],
}


def utc(iso):
    return datetime.fromisoformat(iso).replace(tzinfo=UTC)


@pytest.mark.parametrize(("expected", "cells"), SPELLINGS.items())
def test_a_date_reads_the_same_in_any_spelling(expected, cells):
    assert values(parse_date, cells, pattern=None, zone="UTC") == [utc(expected)] * len(cells)


@pytest.mark.parametrize(("cell", "cause"), [(cell, cause) for cause, cells in REFUSALS.items() for cell in cells])
def test_the_reason_names_the_cause(cell, cause):
    assert cause in reason(parse_date, cell, pattern=None, zone="UTC")


@pytest.mark.parametrize("clock", ["2026-03-29 01:30", "2026-10-25 01:30"])
def test_a_time_that_the_clocks_skip_or_repeat_needs_an_offset(clock):
    for cell, pattern in [(clock, None), (f"{clock}:00", None), (clock, "yyyy-MM-dd HH:mm")]:
        assert "Add its offset" in reason(parse_date, cell, pattern=pattern, zone="Europe/London")
    assert values(parse_date, [f"{clock}Z"], pattern=None, zone="Europe/London") == [utc(clock)]


@pytest.mark.parametrize(
    ("day", "zone", "expected"),
    [
        ("2018-11-04", "America/Sao_Paulo", "2018-11-04T03:00"),
        ("2023-11-05", "America/Havana", "2023-11-05T04:00"),
        ("1919-03-31", "America/Toronto", "1919-03-31T04:30"),
        ("2011-12-30", "Pacific/Apia", "2011-12-30T10:00"),
        ("2150-07-01", "Europe/London", "2150-06-30T23:00"),
    ],
)
def test_a_date_without_a_time_is_the_first_instant_of_its_day(day, zone, expected):
    cells = [day, day.replace("-", "/"), None]
    for pattern in (None, "yyyy/MM/dd"):
        assert values(parse_date, cells, pattern=pattern, zone=zone) == [utc(expected), utc(expected), None]


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("dd/MM/yyyy", "01/02/2026", "2026-02-01"),
        ("MM/dd/yyyy", "01/02/2026", "2026-01-02"),
        ("dd/MM/yyyy", "1/2/2026", "2026-02-01"),
        ("dd/MM/yyyy", "2026-02-01 10:15:00", "2026-02-01T10:15"),
        ("dd/MM/yy", "01/02/99", "2099-02-01"),
        ("yyyy-dd-MM", "2026-01-02", "2026-02-01"),
        ("DD-MMM-YY", "01-FEB-26", "2026-02-01"),
        ("yyyyDDD", "2024366", "2024-12-31"),
        ("MM/yyyy", "02/2026", "2026-02-01"),
        ("yyyyMMdd Hmm", "20260201 915", "2026-02-01T09:15"),
        ("yyyyMMdd HH", "20260201 09", "2026-02-01T09:00"),
        ("yyyy年M月d日", "2026年2月1日", "2026-02-01"),
        ("dd.MM.yyyy '100%' HH:mm", "01.02.2026 100% 10:15", "2026-02-01T10:15"),
    ],
)
def test_the_pattern_decides(pattern, cell, expected):
    assert values(parse_date, [cell], pattern=pattern, zone="UTC") == [utc(expected)]


@pytest.mark.parametrize(
    ("pattern", "cell", "cause"),
    [
        ("dd/MM/yyyy", "01/02/26", "does not fit"),
        ("dd/MM/yyyy", "01/31/2026", "not a day"),
        ("dd/MM/yyyy", "01/02/0026", "before 1000"),
        ("dd/MM/yyyy", "46053", "spreadsheet"),
        ("dd/MM/yyyy HH:mm:ss", "01/02/2026 10:15:60", "no clock"),
        ("dd/MM/yyyy HH:mmZ", "01/02/2026 10:15", "does not fit"),
        ("yyyy-dd-MM", "2026-01-31", "not a day"),
        ("yyyy/dd/MM", "2026-01-02", "does not fit"),
        ("ddMMyyyy", "20260131", "before 1000"),
        ("dMyyyy", "1112026", "does not fit"),
        ("yyyyDDD", "2026366", "not a day"),
    ],
)
def test_a_cell_that_breaks_the_pattern_is_refused(pattern, cell, cause):
    assert cause in reason(parse_date, cell, pattern=pattern, zone="UTC")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("yyyy-mm-dd", "no month"), ("dd/MM", "no year"), ("yyyy-MM-dd HH:MM", "twice"), ("yyyy-MM-dd hh:mm", "AM or PM")],
)
def test_a_pattern_that_would_misread_reads_nothing(pattern, cause):
    assert cause in pattern_fault(pattern)
    assert cause in reason(parse_date, "2026-02-01", pattern=pattern, zone="UTC")


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [("yyyy-MM-dd'T'HH:mm:ss'Z'", "2026-07-01T10:15:00Z"), ("dd/MM/yyyy HH:mm 'UTC'", "01/07/2026 10:15 UTC")],
)
def test_a_cell_that_says_utc_is_in_utc_even_if_the_pattern_quotes_it(pattern, cell):
    assert values(parse_date, [cell], pattern=pattern, zone="Asia/Tokyo") == [utc("2026-07-01T10:15")]


def clocks(first, last):
    return st.datetimes(utc(f"{first}-01-02").replace(tzinfo=None), utc(f"{last}-12-30").replace(tzinfo=None))


@quick
@given(st.lists(st.tuples(clocks(1000, 9999), st.integers(-56, 56), st.sampled_from("T ")), min_size=1, max_size=20))
def test_offsets_agree_with_python(drawn):
    moments = [clock.replace(tzinfo=timezone(timedelta(minutes=15 * quarters))) for clock, quarters, _ in drawn]
    cells = [moment.isoformat(separator) for moment, (*_, separator) in zip(moments, drawn, strict=True)]
    assert values(parse_date, cells, pattern=None, zone="Asia/Tokyo") == moments


@pytest.mark.parametrize("zone", ["Europe/London", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("year", [1996, 2026, 2100, 2404])
def test_every_hour_of_a_year_agrees_with_zoneinfo(zone, year):
    start = datetime(year, 1, 1, 0, 15, tzinfo=ZoneInfo(zone))
    hours = [start + timedelta(hours=hour) for hour in range(365 * 24)]
    expected = [
        hour.astimezone(UTC) if hour.utcoffset() == hour.replace(fold=1).utcoffset() else None for hour in hours
    ]
    assert values(parse_date, [hour.isoformat()[:19] for hour in hours], pattern=None, zone=zone) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        "dd/MM/yyyy HH:mm:ss.SSS",
        "yyMMddHHmmssSSS",
        "EEE, d MMMM yy h:mm:ss.SSS a",
        "dd-MMM-yyyy HH:mm:ss,SSS Z",
        "yyyy-MM-ddTHH:mm:ss.SSSXXX",
        "M/d/yyyy H:mm:ss.SSS",
    ],
)
@quick
@given(st.lists(clocks(2000, 2099), min_size=1, max_size=10))
def test_what_a_pattern_writes_it_reads(pattern, drawn):
    moments = pl.Series(drawn).dt.truncate("1ms").dt.replace_time_zone("Asia/Kolkata")
    cells = moments.dt.to_string(to_strftime(pattern)).to_list()
    assert values(parse_date, cells, pattern=pattern, zone="Asia/Kolkata") == moments.to_list()
