"""getDelimitedField."""

import polars as pl

from feedport.expressions.numbers import whole
from feedport.expressions.operands import Flag, Operand, Text
from feedport.expressions.scope import Scope
from feedport.expressions.series import compute, one, without

_MARKS = (",", '"', "\\")
_NOT_ONE = "The delimiter, quote and escape of getDelimitedField() are one character each. Give exactly one."


def delimited_field(scope: Scope, subject: Operand, index: Operand, *options: Operand) -> Text:
    marks = [options[n].text.fill_null(mark) if n < len(options) else one(mark) for n, mark in enumerate(_MARKS)]
    strip = options[3] if len(options) > 3 else Flag(one(False, pl.Boolean))
    places = whole(scope, index).clip(0, 2**31) - 1
    inputs = [subject.text, without(places, places < 0)]
    return Text(scope.grouped(_field, inputs, [*marks, strip.truth], pl.String).fill_null(""))


def _field(text: pl.Series, place: pl.Series, delimiter: str, quote: str, escape: str, strip: bool) -> pl.Series:
    if not len(delimiter) == len(quote) == len(escape) == 1:
        raise ValueError(_NOT_ONE)
    if not text.str.contains_any([quote, escape]).any():
        return _item(text.str.split(delimiter), place)
    d, q, e = (rf"\x{{{ord(mark):x}}}" for mark in (delimiter, quote, escape))
    escaped = "" if escape == quote else f"{e}.?|"
    fields = (delimiter + text).str.extract_all(f"(?s){d}(?:{escaped}{q}(?:{escaped}[^{q}{e}])*{q}?|[^{q}{e}{d}])*")
    field = _item(fields, place).str.slice(1)
    if strip and escape == quote:
        return field.str.strip_prefix(quote).str.strip_suffix(quote).str.replace_all(quote * 2, quote, literal=True)
    return field.str.replace_all(f"(?s){e}(.?)|{q}", "${1}") if strip else field


def _item(lists: pl.Series, place: pl.Series) -> pl.Series:
    return compute(lambda items, index: items.list.get(index, null_on_oob=True), lists, place)
