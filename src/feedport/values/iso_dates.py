"""The fast way for the usual ISO 8601 forms. It reads what it is sure of, and leaves the rest open.

Polars is quick only on a format of fixed width, so the clock, the fraction and the offset are read apart.
"""

from functools import cache, partial

import polars as pl

from feedport.values.parsed import Parsed
from feedport.values.readers import keep, merge, nulls, only
from feedport.values.zones import MINUTE, at_offset, day_in_zone, start_of, time_in_zone

_DATE_WIDTH = len("2026-01-31")
_MINUTES_WIDTH = len("2026-01-31T10:15")
_CLOCK_WIDTH = len("2026-01-31T10:15:00")


def read_iso(text: pl.Series, zone: str) -> Parsed:
    length = text.str.len_bytes()
    days = only(text, length == _DATE_WIDTH, lambda dates: day_in_zone(read_clock(dates, "%Y-%m-%d"), zone))
    minutes = only(text, length == _MINUTES_WIDTH, partial(_read_minutes, zone=zone))
    return merge(merge(days, minutes), only(text, length >= _CLOCK_WIDTH, partial(_read_times, zone=zone)))


def read_clock(text: pl.Series, strftime: str) -> pl.Series:
    clock = text.str.to_datetime(strftime, time_unit="us", strict=False, cache=False).to_physical()
    # Polars takes a year of any length.
    return keep(clock, (clock >= start_of(1000)) & (clock < start_of(9999)))


def with_suffix(clock: pl.Series, suffix: pl.Series, zone: str) -> Parsed:
    """Place each clock reading by the offset that follows it, or in the zone if nothing does."""
    offsets = _usual_offsets()
    first = suffix[0]
    if (suffix == first).all():
        if first in offsets:
            return at_offset(clock, offsets[first])
        return time_in_zone(clock, zone) if first == "" else Parsed(nulls(clock), None)
    known = suffix.cast(pl.Enum(pl.Series(list(offsets))), strict=False).to_physical()
    placed = at_offset(clock, pl.Series(list(offsets.values()), dtype=pl.Int64).gather(known))
    return merge(placed, only(clock, suffix == "", partial(time_in_zone, zone=zone)))


def _read_minutes(text: pl.Series, zone: str) -> Parsed:
    return time_in_zone(read_clock(text.str.replace(" ", "T", literal=True), "%Y-%m-%dT%H:%M"), zone)


def _read_times(text: pl.Series, zone: str) -> Parsed:
    raw = text.cast(pl.Binary)
    separator = raw.bin.get(_DATE_WIDTH)
    # Polars reads second 60 as the next minute.
    sound = raw.bin.get(_CLOCK_WIDTH - 2) <= ord("5")
    with_t, with_space = (
        only(text, sound & (separator == ord(each)), partial(_read_separated, separator=each, zone=zone))
        for each in "T "
    )
    return merge(with_t, with_space)


def _read_separated(text: pl.Series, separator: str, zone: str) -> Parsed:
    clock = read_clock(text.str.head(_CLOCK_WIDTH), f"%Y-%m-%d{separator}%H:%M:%S")
    rest = text.str.slice(_CLOCK_WIDTH)
    has_fraction = rest.str.starts_with(".")
    if not has_fraction.any():
        return with_suffix(clock, rest, zone)
    suffix = rest.str.strip_chars_start(".0123456789").zip_with(has_fraction, rest)
    return with_suffix(clock + _microseconds(rest, rest.str.len_bytes() - suffix.str.len_bytes()), suffix, zone)


def _microseconds(rest: pl.Series, width: pl.Series) -> pl.Series:
    """Read the fraction, such as `.25`, that fills the first `width` characters."""
    fraction = keep(rest.str.head(pl.lit(width)), width <= len(".123456789"))
    nanoseconds = fraction.cast(pl.Decimal(18, 9), strict=False).to_physical().cast(pl.Int64)
    return (nanoseconds // 1000).zip_with(width > 0, width.cast(pl.Int64))


@cache
def _usual_offsets() -> dict[str, int]:
    offsets = {"Z": 0, " UTC": 0}
    for sign, direction in (("+", 1), ("-", -1)):
        for total in range(0, 14 * 60 + 1, 15):
            hours, minutes = f"{sign}{total // 60:02}", f"{total % 60:02}"
            spellings = [f"{hours}:{minutes}", f"{hours}{minutes}", f" {hours}:{minutes}", f" {hours}{minutes}"]
            offsets |= dict.fromkeys([*spellings, hours] if minutes == "00" else spellings, direction * total * MINUTE)
    return offsets
