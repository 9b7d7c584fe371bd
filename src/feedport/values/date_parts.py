"""From the parts of a date, as the named groups of a regex capture them, to an instant."""

import polars as pl

from feedport.values.characters import to_ascii
from feedport.values.parsed import Parsed
from feedport.values.readers import Fault, Reader, first_fault, keep, matching, merge, only
from feedport.values.zones import DAY, HOUR, MINUTE, SECOND, at_offset, day_in_zone, time_in_zone

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def _names(names: list[str]) -> str:
    return "|".join(f"{name[:3]}(?:{name[3:]})?".lower() for name in names)


MONTH_NAME = f"(?<month_name>{_names(_MONTHS)}|sept)"
WEEKDAY = f"(?<weekday>{_names(_WEEKDAYS)})"
MERIDIEM = r"(?<meridiem>[ap])(?:m|\.m\.)"
OFFSET = "(?<offset>z|utc|gmt|(?:utc|gmt)?[+-][0-9]{2}(?::?[0-9]{2})?)"

_NUMBERS = ["year", "short_year", "month", "day", "day_of_year", "first", "second_part", "hour", "minute", "second"]
_TEXTS = ["month_name", "weekday", "fraction", "meridiem", "offset"]

_EARLY_YEAR = "has a year before 1000. Send the full year, as in 2026-01-31."
_NO_SUCH_DAY = "is not a day in the calendar. Check the day and the month."
_NO_SUCH_TIME = "has a time that no clock shows. Send one from 00:00:00 to 23:59:59."
_NO_SUCH_OFFSET = "has an offset that no place uses. Send one from -18:00 to +18:00."
_WRONG_WEEKDAY = "names a weekday on which that date does not fall. Correct one of the two."
_EITHER_ORDER = "could be {} or {}. Send it as 2026-01-31, or set the field's date_format."


def tidy(text: pl.Series) -> pl.Series:
    """The text that the regexes expect: in lower case, with single spaces and no look-alikes."""
    return to_ascii(text).str.to_lowercase().str.replace_all(r"\s\s+|[\t\r\n]", " ")


def by_parts(regex: str, zone: str) -> Reader:
    """Settle the tidied cells that match. `first` and `second_part` are a day and a month in unknown order."""
    return matching(regex, lambda text: _assemble(text.str.extract_groups(regex).struct.unnest(), zone))


def _assemble(captured: pl.DataFrame, zone: str) -> Parsed:
    absent = [pl.lit(None, pl.String).alias(name) for name in _NUMBERS + _TEXTS if name not in captured.columns]
    parts = (
        captured.lazy()
        .with_columns(absent)
        .with_columns(pl.col(_NUMBERS).cast(pl.Int64))
        .with_columns(**_year_month_day(), **_offset_parts())
        .with_columns(date=_date())
        .select(
            clock=pl.col("date").cast(pl.Int64) * DAY + _time_of_day(),
            offset=pl.col("offset_sign") * (pl.col("offset_hours") * HOUR + pl.col("offset_minutes") * MINUTE),
            has_time=pl.col("hour").is_not_null(),
            why=first_fault(_date_faults() + _time_faults()),
        )
        .collect(engine="in-memory")
    )
    placed = _place(keep(parts["clock"], parts["why"].is_null()), parts["offset"], parts["has_time"], zone)
    return merge(Parsed(placed.values.clear(len(parts)), parts["why"]), placed)


def _place(clock: pl.Series, offset: pl.Series, has_time: pl.Series, zone: str) -> Parsed:
    times = only(clock, offset.is_null() & has_time, lambda clocks: time_in_zone(clocks, zone))
    days = only(clock, offset.is_null() & ~has_time, lambda midnights: day_in_zone(midnights, zone))
    return merge(at_offset(clock, offset), merge(times, days))


def _year_month_day() -> dict[str, pl.Expr]:
    # Where only one order is possible, the smaller number is the month.
    either = "first", "second_part"
    return {
        "year": pl.coalesce("year", pl.col("short_year") + 2000),
        "month": pl.coalesce("month", _position("month_name", _MONTHS), pl.min_horizontal(either), 1),
        "day": pl.coalesce("day", "day_of_year", pl.max_horizontal(either), 1),
    }


def _position(column: str, names: list[str]) -> pl.Expr:
    numbers = {name[:3].lower(): number for number, name in enumerate(names, 1)}
    return pl.col(column).str.head(3).replace_strict(numbers, default=None, return_dtype=pl.Int64)


def _date() -> pl.Expr:
    """A day that does not exist spills into another month, since `pl.date` would raise."""
    first_of_month = pl.date("year", pl.col("month").clip(1, 12), 1)
    return (first_of_month.cast(pl.Int64) + pl.col("day") - 1).cast(pl.Date)


def _offset_parts() -> dict[str, pl.Expr]:
    signed = pl.col("offset").str.strip_chars_start("zutcgm")
    return {
        "offset_sign": 1 - 2 * signed.str.starts_with("-").cast(pl.Int64),
        "offset_hours": signed.str.slice(1, 2).cast(pl.Int64, strict=False).fill_null(0),
        "offset_minutes": signed.str.slice(3).str.strip_prefix(":").cast(pl.Int64, strict=False).fill_null(0),
    }


def _time_of_day() -> pl.Expr:
    hour, meridiem = pl.col("hour"), pl.col("meridiem")
    hours = pl.when(meridiem == "a").then(hour % 12).when(meridiem == "p").then(hour % 12 + 12).otherwise(hour)
    microseconds = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64)
    return pl.sum_horizontal(hours * HOUR, pl.col("minute") * MINUTE, pl.col("second") * SECOND, microseconds)


def _date_faults() -> list[Fault]:
    date, month, day = pl.col("date"), pl.col("month"), pl.col("day")
    spilled = (date.dt.year() != pl.col("year")) | (pl.col("day_of_year").is_null() & (date.dt.month() != month))
    return [
        (pl.col("year") < 1000, _EARLY_YEAR),
        (spilled, _NO_SUCH_DAY),
        ((pl.col("first") != pl.col("second_part")) & (day <= 12), _both_readings(month, day)),
        (_position("weekday", _WEEKDAYS) != date.dt.weekday(), _WRONG_WEEKDAY),
    ]


def _both_readings(month: pl.Expr, day: pl.Expr) -> pl.Expr:
    months = list(enumerate(_MONTHS, 1))
    texts = [_EITHER_ORDER.format(f"{b} {name_a}", f"{a} {name_b}") for a, name_a in months for b, name_b in months]
    return pl.lit(pl.Series(texts)).gather((month.clip(1, 12) - 1) * 12 + day.clip(1, 12) - 1)


def _time_faults() -> list[Fault]:
    hour, meridiem, minutes = pl.col("hour"), pl.col("meridiem"), pl.col("offset_minutes")
    return [
        ((hour > 23) | (pl.col("minute") > 59) | (pl.col("second") > 59), _NO_SUCH_TIME),
        (((meridiem == "a") & (hour > 12)) | ((meridiem == "p") & (hour == 0)), _NO_SUCH_TIME),
        ((minutes > 59) | (pl.col("offset_hours") * 60 + minutes > 18 * 60), _NO_SUCH_OFFSET),
    ]
