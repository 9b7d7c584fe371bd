"""Reading and writing dates."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial

import polars as pl

from feedport.core.date_patterns import Token, tokenize
from feedport.expressions import limits
from feedport.expressions.numbers import whole
from feedport.expressions.operands import Instant, Operand, Text, is_of_a_date
from feedport.expressions.scope import Scope
from feedport.expressions.series import either, one, pick, without
from feedport.values import Parsed, parse_date, pattern_fault
from feedport.values.readers import once_each

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_FIRST, _LAST = ((day.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND for day in (datetime.min, datetime.max))  # noqa: DTZ901
_READING = pl.Struct({"instant": pl.Int64, "why": pl.String})

_GIVEN = "The text given to toDate() "
_MISFIT = "does not fit its pattern. Send the date in that form, or change the pattern."
_NO_DATE = "format() is given neither a date nor epoch milliseconds. Read the text with toDate() first."
_OUT_OF_RANGE = "format() is given a time outside the years 1 to 9999. Give it milliseconds since 1970."
_NO_ZONE = "The time zone is not known. Use a name such as UTC or Europe/London."
_NO_PATTERN = f"The date pattern is empty, or over {limits.PATTERN_CHARACTERS} characters. Give one such as yyyy-MM-dd."


def now(scope: Scope) -> Instant:
    return Instant(one((scope.now - _EPOCH) // _MILLISECOND, pl.Int64))


def to_date(scope: Scope, subject: Operand, pattern: Operand, zone: Operand | None = None) -> Instant:
    # A spreadsheet may have saved a date field's cell again as ISO 8601, which the field takes.
    reader = partial(_read, or_iso=is_of_a_date(subject))
    read = scope.grouped(reader, [subject.text.str.strip_chars()], _settings(pattern, zone), _READING)
    why = read.struct.field("why")
    scope.fail(why.is_not_null(), why)
    return Instant(read.struct.field("instant"))


def format_date(scope: Scope, subject: Operand, pattern: Operand, zone: Operand | None = None) -> Text:
    instants = _milliseconds(scope, subject)
    scope.fail(is_outside := ~instants.is_between(_FIRST, _LAST), _OUT_OF_RANGE)
    return Text(scope.grouped(_write, [without(instants, is_outside)], _settings(pattern, zone), pl.String))


def _settings(pattern: Operand, zone: Operand | None) -> list[pl.Series]:
    return [pattern.text, one("UTC") if zone is None else zone.text.fill_null("UTC")]


def _milliseconds(scope: Scope, subject: Operand) -> pl.Series:
    """A date that has become text on the way is in ISO 8601, and is still a date."""
    # The digits in a date field's cell, such as 20260131, are no milliseconds.
    instants = one(None, pl.Int64) if is_of_a_date(subject) else whole(scope, subject)
    if not isinstance(subject, Text) or not instants.has_nulls():
        return instants
    text = subject.text.str.strip_chars()
    instants = either(instants, parse_date(text, pattern="yyyy-MM-dd", zone="UTC").values.dt.epoch("ms"))
    scope.fail(instants.is_null() & (text != ""), _NO_DATE)
    return instants


def _read(text: pl.Series, pattern: str | None, zone: str, or_iso: bool) -> pl.Series:
    _check_zone(zone)
    if pattern is None:
        return one(None, _READING)
    start, letters = _completion(pattern)
    parsed = parse_date(start + text if start else text, pattern=letters + pattern, zone=zone, or_iso=or_iso)
    why = text.clear(len(text))
    if parsed.why is not None:
        why = _GIVEN + pick(parsed.why.str.contains("date_format", literal=True), one(_MISFIT), parsed.why)
    return pl.DataFrame({"instant": parsed.values.dt.epoch("ms"), "why": why}).to_struct()


@lru_cache(maxsize=256)
def _completion(pattern: str) -> tuple[str, str]:
    """What must go before the text and its pattern, since a date without a year or day is in 1970 or on its first."""
    has = {token.text[0] for token in _tokens(pattern) if not token.literal}
    start, letters = ("", "") if "y" in has else ("1970|", "yyyy|")
    if has and not has & set("yMdD"):
        start, letters = "1970|01|01|", "yyyy|MM|dd|"
    if fault := pattern_fault(letters + pattern if has else pattern):
        raise ValueError(f"The date pattern {fault}")
    return start, letters


def _write(instants: pl.Series, pattern: str | None, zone: str) -> pl.Series:
    _check_zone(zone)
    if pattern is None:
        return one(None)
    return once_each(partial(_written, tokens=_tokens(pattern), zone=zone))(instants).values


def _written(instants: pl.Series, tokens: tuple[Token, ...], zone: str) -> Parsed:
    local = instants.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    text = local.dt.to_string("".join(token.strftime for token in tokens))
    if Token("XXX") in tokens:
        in_utc = local.dt.to_string("".join("Z" if token == Token("XXX") else token.strftime for token in tokens))
        text = pick(local.dt.replace_time_zone(None).to_physical() == instants, in_utc, text)
    return Parsed(text, None)


def _tokens(pattern: str) -> tuple[Token, ...]:
    if not pattern.strip() or len(pattern) > limits.PATTERN_CHARACTERS:
        raise ValueError(_NO_PATTERN)
    return tokenize(pattern)


@lru_cache(maxsize=1024)
def _check_zone(zone: str) -> None:
    # Polars panics at `*`, and takes some offsets but not others.
    if not zone[:1].isalpha():
        raise ValueError(_NO_ZONE)
    try:
        one(0, pl.Int64).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone).dt.to_string("%z")
    except pl.exceptions.PolarsError as error:
        raise ValueError(_NO_ZONE) from error
