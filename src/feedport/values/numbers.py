"""Whole and decimal numbers. Nothing is rounded, and nothing passes through a float."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from feedport.values.characters import to_ascii
from feedport.values.number_spellings import standardise
from feedport.values.parsed import Parsed
from feedport.values.readers import (
    first_fault,
    in_turn,
    keep,
    matching,
    merge,
    once_each,
    only,
    parse,
    refuse_matching,
    refused,
)

_SCALE = 10
_DECIMAL = pl.Decimal(38, _SCALE)
# Spreadsheets switch to an exponent, and drop digits, from this many digits on.
_SHORTENED_FROM = 12
_MAY_BE_A_NUMBER = r"^[^A-DF-Za-df-z]+$"

_NOT_WHOLE = "is not a whole number. Send digits only."
_NOT_A_NUMBER = "is not a number. Send digits with at most one decimal mark, and no unit."
_OUT_OF_RANGE = "is too large. Send a whole number from -9223372036854775808 to 9223372036854775807."
_TOO_LARGE = "is too large. Send at most 18 digits before the decimal mark."
_SHORTENED = "has lost digits, as a spreadsheet shortens long numbers. Format the column as text and send every digit."


@dataclass(frozen=True)
class _Limits:
    whole_digits: int
    too_large: str
    places: int
    too_precise: str


def parse_integer(text: pl.Series, *, decimal_mark: str | None) -> Parsed:
    """Read whole numbers as Int64."""
    spelled = matching(_MAY_BE_A_NUMBER, partial(_spelled_integer, mark=decimal_mark))
    return parse(text, pl.Int64(), _plain_integer, spelled, otherwise=_NOT_WHOLE)


def parse_number(text: pl.Series, *, decimal_mark: str | None, decimals: int | None) -> Parsed:
    """Read numbers as Decimal(38, 10), with at most `decimals` significant places."""
    places = _SCALE if decimals is None else min(decimals, _SCALE)
    limits = _Limits(18, _TOO_LARGE, places, _too_precise(places))
    plain = partial(_plain, mark=decimal_mark, limits=limits)
    spelled = matching(_MAY_BE_A_NUMBER, partial(_unusual, mark=decimal_mark, limits=limits))
    return parse(text, _DECIMAL, plain, spelled, otherwise=_NOT_A_NUMBER)


def plain_number(value: pl.Expr) -> pl.Expr:
    """A decimal with no zeros at the end of its fraction."""
    return value.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")


def _too_precise(places: int) -> str:
    if places == 0:
        return _NOT_WHOLE
    return f"has more than {places} decimal {'place' if places == 1 else 'places'}. Round it before sending."


def _plain_integer(text: pl.Series) -> Parsed:
    return Parsed(text.cast(pl.Int64, strict=False), None)


def _spelled_integer(text: pl.Series, mark: str | None) -> Parsed:
    limits = _Limits(19, _OUT_OF_RANGE, 0, _NOT_WHOLE)
    exact = in_turn(text, partial(_plain, mark=mark, limits=limits), partial(_unusual, mark=mark, limits=limits))
    if exact.values.null_count() == len(text):
        return exact
    values = (exact.values.to_physical() // 10**_SCALE).cast(pl.Int64, strict=False)
    return merge(Parsed(values, exact.why), refused(exact.values.is_not_null() & values.is_null(), _OUT_OF_RANGE))


def _plain(text: pl.Series, mark: str | None, limits: _Limits) -> Parsed:
    """Read digits with a sign and a decimal mark. The cast rounds, so it gets only what is within the limits."""
    plain = keep(text, text.str.contains(_plain_regex(mark, limits)))
    if mark == ",":
        plain = plain.str.replace(",", ".", literal=True)
    return Parsed(plain.cast(_DECIMAL, strict=False), None)


def _plain_regex(mark: str | None, limits: _Limits) -> str:
    lengths = _clear_lengths(mark)
    fractions = "|".join(f"[0-9]{{{min(n, limits.places)}}}0{{{max(n - limits.places, 0)}}}" for n in lengths)
    return rf"^[+-]?[0-9]{{1,{limits.whole_digits}}}(?:[{mark or '.'}](?:{fractions}))?$"


def _clear_lengths(mark: str | None) -> list[int]:
    """Without a known mark, three places could be a group of thousands."""
    return [length for length in range(1, _SCALE + 1) if mark or length != 3]


def _unusual(text: pl.Series, mark: str | None, limits: _Limits) -> Parsed:
    too_precise = refuse_matching(_too_precise_regex(mark, limits), limits.too_precise)
    return in_turn(text, too_precise, once_each(partial(_spelled, mark=mark, limits=limits)))


def _too_precise_regex(mark: str | None, limits: _Limits) -> str:
    """Plain numbers with too many places, which tend to come by the whole column."""
    before_last = [str(length - 1) for length in _clear_lengths(mark) if length > limits.places] + [f"{_SCALE},"]
    fractions = "|".join(f"[0-9]{{{count}}}[1-9]" for count in before_last)
    return rf"^[+-]?[0-9]{{1,{limits.whole_digits}}}[{mark or '.,'}](?:{fractions})$"


def _spelled(text: pl.Series, mark: str | None, limits: _Limits) -> Parsed:
    standard = standardise(to_ascii(text), mark)
    readers = partial(_plain, mark=".", limits=limits), partial(_by_digits, limits=limits)
    read = only(standard.values, standard.values.is_not_null(), lambda numbers: in_turn(numbers, *readers))
    return merge(Parsed(read.values.clear(len(text)), standard.why), read)


def _by_digits(standard: pl.Series, limits: _Limits) -> Parsed:
    """Judge a number by its significant digits and the power of ten of the last one."""
    digits, power = pl.col("digits"), pl.col("power")
    whole_digits = _length(digits) + power
    why = first_fault(
        [
            (whole_digits > limits.whole_digits, limits.too_large),
            ((whole_digits >= _SHORTENED_FROM) & (pl.col("written_power") > 0), _SHORTENED),
            (-power > limits.places, limits.too_precise),
        ]
    )
    exact = pl.when(pl.col("why").is_null()).then(pl.concat_str("sign", digits, pl.lit("e"), power))
    judged = _significant(standard).with_columns(why=why).select("why", value=exact.cast(_DECIMAL, strict=False))
    return Parsed(judged["value"], judged["why"])


def _significant(standard: pl.Series) -> pl.DataFrame:
    regex = r"^(?<sign>-?)(?<whole>[0-9]*)\.?(?<fraction>[0-9]*)(?:[eE](?<exponent>.+))?$"
    written = pl.col("written")
    digits = written.str.strip_chars_end("0")
    is_zero = written == ""
    return (
        standard.str.extract_groups(regex)
        .struct.unnest()
        .with_columns(
            written=pl.concat_str("whole", "fraction").str.strip_chars_start("0"),
            written_power=pl.col("exponent").cast(pl.Int64).fill_null(0) - _length(pl.col("fraction")),
        )
        .with_columns(
            digits=pl.when(is_zero).then(pl.lit("0")).otherwise(digits),
            power=pl.when(is_zero).then(0).otherwise(pl.col("written_power") + _length(written) - _length(digits)),
        )
    )


def _length(text: pl.Expr) -> pl.Expr:
    return text.str.len_bytes().cast(pl.Int64)
