"""From a clock reading to an instant. Both are held as microseconds since 1970, which is the cheapest to add to."""

import calendar
from datetime import date

import polars as pl

from feedport.values.parsed import Parsed
from feedport.values.readers import keep, merge, refused

INSTANT = pl.Datetime("us", "UTC")
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_CLOCK_CHANGE = "is skipped or repeated when the clocks change in {zone}. Add its offset, such as +01:00."
_TOO_LATE = "is after the year 9999 in UTC. Send an earlier date."


def start_of(year: int) -> int:
    return (date(year, 1, 1) - date(1970, 1, 1)).days * DAY


_END_OF_TIME = start_of(9999) + 365 * DAY
# Polars knows of no daylight saving from this year on.
_END_OF_RULES = 2100


def at_offset(clock: pl.Series, offset: pl.Series | int) -> Parsed:
    return _instants(clock - offset)


def time_in_zone(clock: pl.Series, zone: str) -> Parsed:
    if zone == "UTC":
        return _instants(clock)
    shift = _shift_into_rules(clock)
    utc = _to_utc(clock - shift, zone, ambiguous="null") + shift
    unclear = refused(clock.is_not_null() & utc.is_null(), _CLOCK_CHANGE.format(zone=zone))
    return merge(_instants(utc), unclear)


def day_in_zone(midnight: pl.Series, zone: str) -> Parsed:
    """The first instant of each day, even where the clocks skip or repeat midnight."""
    if zone == "UTC":
        return _instants(midnight)
    shift = _shift_into_rules(midnight)
    clock = midnight - shift
    utc = _to_utc(clock, zone, ambiguous="earliest")
    if utc.null_count() > clock.null_count():
        skipped = clock.filter(utc.is_null()).drop_nulls().unique()
        utc = utc.zip_with(utc.is_not_null(), clock.replace_strict(skipped, _end_of_gap(skipped, zone), default=None))
    return _instants(utc + shift)


def _instants(utc: pl.Series) -> Parsed:
    late = utc >= _END_OF_TIME
    if not late.any():
        return Parsed(utc.cast(INSTANT), None)
    return Parsed(keep(utc, ~late).cast(INSTANT), refused(late, _TOO_LATE).why)


def _to_utc(clock: pl.Series, zone: str, *, ambiguous: str) -> pl.Series:
    naive = clock.cast(pl.Datetime("us"))
    return naive.dt.replace_time_zone(zone, ambiguous=pl.Series([ambiguous]), non_existent="null").to_physical()


def _end_of_gap(skipped: pl.Series, zone: str) -> pl.Series:
    """Find by bisection the second at which the clocks jumped over each reading."""
    before = skipped - DAY
    for power in reversed(range(18)):
        probe = before + 2**power * SECOND
        clock = probe.cast(INSTANT).dt.convert_time_zone(zone).dt.replace_time_zone(None).to_physical()
        before = probe.zip_with(clock < skipped, before)
    return before + SECOND


def _shift_into_rules(clock: pl.Series) -> pl.Series | int:
    """How far back each reading must go to reach a year with known rules and the same calendar."""
    if not (clock >= start_of(_END_OF_RULES)).any():
        return 0
    twins = {_calendar(year): start_of(year) for year in range(_END_OF_RULES - 28, _END_OF_RULES)}
    new_year = clock.cast(pl.Datetime("us")).dt.truncate("1y")
    twin = (new_year.dt.weekday() + 7 * new_year.dt.is_leap_year().cast(pl.Int8)).replace_strict(twins, default=None)
    return keep(new_year.to_physical() - twin, clock >= start_of(_END_OF_RULES)).fill_null(0)


def _calendar(year: int) -> int:
    return date(year, 1, 1).isoweekday() + 7 * calendar.isleap(year)
