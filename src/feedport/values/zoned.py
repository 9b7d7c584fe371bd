"""Numbers as fixed-width files hold them: with an implied decimal point, and a sign that may share a digit's place."""

from functools import partial
from typing import Literal

import polars as pl

from feedport.values.numbers import parse_integer, parse_number
from feedport.values.parsed import Parsed
from feedport.values.readers import first_fault, in_turn, keep, matching, parse, refuse_matching

Sign = Literal["unsigned", "leading", "trailing", "overpunch", "leading_overpunch"]

_DIGITS, _PLUS, _MINUS = "0123456789", "{ABCDEFGHI", "}JKLMNOPQR"
_UNPUNCHED = dict(zip(_PLUS + _MINUS, _DIGITS * 2, strict=True))
_PUNCH, _BODY = "[0-9{}A-R]", "[0-9][0-9.,]*"
_PUNCHED = "an overpunched number. Send digits, with any sign in the {}: {{ or A to I for plus, }} or J to R for minus."
# For each sign, the texts that it reads, and what any other text is not.
_SHAPES: dict[Sign | None, tuple[str, str]] = {
    None: (f"[+-]? *{_BODY}|{_BODY} *[+-]", "a number. Send digits, with any sign before or after them."),
    "unsigned": (_BODY, "an unsigned number. Send digits only, or set the field's `sign`."),
    "leading": (f"[+-]? *{_BODY}", "a number with a leading sign. Send digits, with any + or - before them."),
    "trailing": (f"{_BODY} *[+-]?", "a number with a trailing sign. Send digits, with any + or - after them."),
    "overpunch": (f"(?:{_BODY})?{_PUNCH}", _PUNCHED.format("last")),
    "leading_overpunch": (f"{_PUNCH}[0-9.,]*", _PUNCHED.format("first")),
}


def parse_zoned(
    text: pl.Series,
    *,
    sign: Sign | None,
    implied_decimals: int,
    integer: bool,
    decimal_mark: str | None = None,
    decimals: int | None = None,
) -> Parsed:
    """Read Int64 or Decimal(38, 10). `decimal_mark` is for a field with no implied decimals."""
    shape, expected = _SHAPES[sign]
    mark = "." if implied_decimals else decimal_mark
    typed = partial(parse_integer) if integer else partial(parse_number, decimals=decimals)

    def read(numbers: pl.Series) -> Parsed:
        return typed(_ordinary(numbers, sign, implied_decimals), decimal_mark=mark)

    def read_clear(numbers: pl.Series) -> Parsed:
        # A mark that stands where the implied one does cannot be misread.
        why = f"has a decimal mark, but {implied_decimals} decimal places are implied. Send digits with no mark."
        clear = rf"^[^.,]*(?:[.,](?:[0-9]{{{implied_decimals}}} *[+-]?|[0-9]{{{implied_decimals - 1}}}{_PUNCH}))?$"
        return in_turn(numbers, matching(clear, read), refuse_matching("[.,]", why))

    dtype = pl.Int64() if integer else pl.Decimal(38, 10)
    shaped = matching(f"^(?:{shape})$", read_clear if implied_decimals else read)
    return parse(text, dtype, shaped, otherwise=f"is not {expected}")


def _ordinary(text: pl.Series, sign: Sign | None, places: int) -> pl.Series:
    """Rewrite like `-1234.50`."""
    negative = text.str.contains("[-}J-R]")
    if sign in ("overpunch", "leading_overpunch"):
        text = text.str.replace_many(_UNPUNCHED)
    elif sign != "unsigned":
        text = text.str.strip_chars("+- ")
    if places:
        if text.str.contains("[.,]").any():
            text = text.str.replace_many({".": "", ",": ""})
        text = text.str.pad_start(places + 1, "0")
        text = text.str.head(-places) + "." + text.str.tail(places)
    return ("-" + text).zip_with(negative, text) if negative.any() else text


def write_zoned(values: pl.Series, *, sign: Sign | None, implied_decimals: int, width: int | None) -> Parsed:
    """Write whole or decimal numbers, filled with zeros. With no `sign`, only a negative one has a sign, before it."""
    value, digits, fraction = pl.col("value"), pl.col("digits"), pl.col("fraction")
    parts = value.str.strip_prefix("-").str.split_exact(".", 1).struct
    shifted = parts[0] + fraction.str.pad_end(implied_decimals, "0")
    room = (width or 0) - (pl.col("negative").cast(pl.Int64) if sign is None else int(sign in ("leading", "trailing")))
    faults = [(fraction.str.len_bytes() > implied_decimals, _too_precise(implied_decimals))]
    if sign == "unsigned":
        faults.append((pl.col("negative"), "is negative, and the field is unsigned. Give the field another `sign`."))
    if width:
        faults.append((pl.col("text").str.len_bytes() > width, f"does not fit in {width} places. Widen the field."))
    written = (
        pl.LazyFrame({"value": values.cast(pl.String)})
        .with_columns(negative=value.str.starts_with("-"), fraction=parts[1].fill_null("").str.strip_chars_end("0"))
        .with_columns(digits=shifted.str.strip_chars_start("0"))
        .with_columns(text=_signed(digits.str.pad_start(pl.max_horizontal(room, 1), "0"), pl.col("negative"), sign))
        .select("text", why=first_fault(faults))
        .collect()
    )
    text, why = written["text"].alias(values.name), written["why"].alias(values.name)
    return Parsed(keep(text, why.is_null()), why) if why.count() else Parsed(text, None)


def _too_precise(places: int) -> str:
    return f"has more than {places} decimal places. Round it, or raise the field's `implied_decimals`."


def _signed(digits: pl.Expr, negative: pl.Expr, sign: Sign | None) -> pl.Expr:
    mark = pl.when(negative).then(pl.lit("-")).otherwise(pl.lit("+" if sign in ("leading", "trailing") else ""))
    if sign == "overpunch":
        return digits.str.head(-1) + _punched(digits.str.tail(1), negative)
    if sign == "leading_overpunch":
        return _punched(digits.str.head(1), negative) + digits.str.slice(1)
    return digits + mark if sign == "trailing" else mark + digits


def _punched(digit: pl.Expr, negative: pl.Expr) -> pl.Expr:
    return pl.lit(_PLUS + _MINUS).str.slice(digit.cast(pl.Int64) + negative.cast(pl.Int64) * len(_PLUS), 1)
