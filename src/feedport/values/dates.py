"""Dates and times, as instants in UTC."""

from functools import partial

import polars as pl

from feedport.values.date_spellings import NOT_A_DATE, spelled_reader
from feedport.values.iso_dates import read_iso
from feedport.values.parsed import Parsed
from feedport.values.patterned_dates import misfit, pattern_readers
from feedport.values.readers import matching, parse
from feedport.values.zones import INSTANT

_IN_UTC = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z$"


def parse_date(text: pl.Series, *, pattern: str | None, zone: str, or_utc: bool = False, or_iso: bool = True) -> Parsed:
    """Read dates by a Java pattern or, with none, in any spelling that has one reading.

    A value without an offset is in `zone`, and a date without a time is the first instant of that day there.
    With `or_iso`, a pattern also takes dates that start with the year, as a spreadsheet may have saved them.
    With `or_utc`, an ISO 8601 instant that ends in Z is read as such whatever the pattern.
    """
    if pattern is None:
        return parse(text, INSTANT, partial(read_iso, zone=zone), spelled_reader(zone), otherwise=NOT_A_DATE)
    utc = [matching(_IN_UTC, partial(read_iso, zone=zone))] if or_utc else []
    return parse(text, INSTANT, *utc, *pattern_readers(pattern, zone, or_iso), otherwise=misfit(pattern))
