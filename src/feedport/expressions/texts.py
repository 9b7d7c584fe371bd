"""Functions on text. Lengths and places count characters."""

from collections.abc import Callable

import polars as pl

from feedport.expressions import limits
from feedport.expressions.numbers import whole
from feedport.expressions.operands import Flag, Number, Operand, Text, readings_of
from feedport.expressions.scope import Scope, size_of
from feedport.expressions.series import compute, one, pick, stretched, without
from feedport.expressions.terms import join

Finder = Callable[[pl.Series, pl.Series], pl.Series]

_TOO_WIDE = f"A text may be padded to at most {limits.PADDING:,} characters. Ask for fewer."


def to_string(_: Scope, subject: Operand) -> Text:
    return Text(subject.text, readings_of(subject))


def to_upper(_: Scope, subject: Operand) -> Text:
    return Text(subject.text.str.to_uppercase())


def to_lower(_: Scope, subject: Operand) -> Text:
    return Text(subject.text.str.to_lowercase())


def trim(_: Scope, subject: Operand) -> Text:
    return Text(subject.text.str.strip_chars(), readings_of(subject))


def prepend(scope: Scope, subject: Operand, start: Operand) -> Text:
    return join(scope, start, subject)


def starts_with(_: Scope, subject: Operand, start: Operand) -> Flag:
    return Flag(compute(lambda text, part: text.str.starts_with(part), subject.text, start.text))


def ends_with(_: Scope, subject: Operand, end: Operand) -> Flag:
    return Flag(compute(lambda text, part: text.str.ends_with(part), subject.text, end.text))


def contains(_: Scope, subject: Operand, sought: Operand) -> Flag:
    return Flag(_holds(subject.text, sought.text))


def _holds(text: pl.Series, sought: pl.Series) -> pl.Series:
    # Polars makes a regex of what it seeks, and raises if that is huge.
    if (size_of(sought) > limits.REGEX_CHARACTERS).any():
        return first_place(text, sought).is_not_null()
    return compute(lambda whole, part: whole.str.contains(part, literal=True), text, sought)


def length(_: Scope, subject: Operand) -> Number:
    return Number.of_wholes(length_of(subject.text).fill_null(0))


def length_of(text: pl.Series) -> pl.Series:
    return text.str.len_chars().cast(pl.Int64)


def first_place(text: pl.Series, sought: pl.Series) -> pl.Series:
    """Null where it is absent. Polars' own `find` counts bytes."""
    before = compute(lambda whole, part: whole.str.splitn(part, 2).struct[0], text, sought)
    place = without(length_of(before), before == text)
    return pick((sought == "") & text.is_not_null(), one(0, pl.Int64), place)


def last_place(text: pl.Series, sought: pl.Series) -> pl.Series:
    """Splitting is quick, but misses a last match that overlaps the one before, as `aa` does in `aaa`."""
    after = compute(lambda whole, part: whole.str.split(part).list.last(), text, sought)
    rest = without(length_of(after), after == text)
    if (length_of(sought) != 1).any():
        beyond = cut(text, length_of(text) - rest - length_of(sought) + 1, one(None, pl.Int64))
        if ((sought == "") | _holds(beyond, sought)).any():
            rest = first_place(_reversed(text), _reversed(sought))
    return length_of(text) - length_of(sought) - rest


def _reversed(text: pl.Series) -> pl.Series:
    """Polars' own `reverse` keeps accents behind their letters."""
    return text.str.split("").list.reverse().list.join("")


def index_of(find: Finder, _: Scope, subject: Operand, sought: Operand) -> Number:
    return Number.of_wholes(find(subject.text, sought.text).fill_null(-1))


def before(find: Finder, _: Scope, subject: Operand, sought: Operand) -> Text:
    text, mark = subject.text.fill_null(""), _unless_empty(sought.text)
    return Text(cut(text, one(0, pl.Int64), find(text, mark)))


def after(find: Finder, _: Scope, subject: Operand, sought: Operand) -> Text:
    text, mark = subject.text.fill_null(""), _unless_empty(sought.text)
    return Text(cut(text, (find(text, mark) + length_of(mark)).fill_null(0), one(None, pl.Int64)))


def _unless_empty(text: pl.Series) -> pl.Series:
    return without(text, text == "")


def substring(scope: Scope, subject: Operand, start: Operand, end: Operand | None = None) -> Text:
    return Text(between(subject.text, whole(scope, start), None if end is None else whole(scope, end)).fill_null(""))


def between(text: pl.Series, start: pl.Series, end: pl.Series | None) -> pl.Series:
    """Null where the range is not inside the text."""
    size = length_of(text)
    stop = size if end is None else end
    is_bad = ~((start >= 0) & (start <= stop) & (stop <= size)).fill_null(False)
    count = one(None, pl.Int64) if end is None else (end - start).clip(0, 2**31)
    return without(cut(text, start.clip(0, 2**31), count), is_bad)


def cut(text: pl.Series, start: pl.Series, count: pl.Series) -> pl.Series:
    """A null count takes the rest."""
    return compute(lambda whole, offset, size: whole.str.slice(offset, size), text, start, count)


def replace(scope: Scope, subject: Operand, sought: Operand, substitute: Operand) -> Text:
    text, old, new = subject.text, _unless_empty(sought.text), substitute.text.fill_null("")
    if ((growth := size_of(new) - size_of(old)) > 0).any():
        count = (size_of(text) - size_of(_replaced(text, old, one("")))) // size_of(old).clip(1)
        text = scope.with_room(text, size_of(text) + count * growth)
    return Text(_replaced(text, old, new))


def _replaced(text: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    if len(old) == len(new) == 1 and not old.has_nulls():
        return text.str.replace_all(old.item(), new.item(), literal=True)
    return pick(old.is_null(), text, compute(lambda whole, a, b: whole.str.split(a).list.join(b), text, old, new))


def pad(on_left: bool, scope: Scope, subject: Operand, width: Operand, filler: Operand | None = None) -> Text:
    text, widths = subject.text, whole(scope, width)
    scope.fail(too_wide := widths > limits.PADDING, _TOO_WIDE)
    lacking = without(widths, too_wide).fill_null(0).clip(0) - length_of(text)
    text = scope.with_room(text, size_of(text) + lacking.clip(0))
    fillers = one("_") if filler is None else _unless_empty(filler.text).fill_null("_")
    padding = Text(scope.grouped(_repeated, [lacking.fill_null(0).clip(0)], [fillers], pl.String))
    padded = join(scope, padding, Text(text)) if on_left else join(scope, Text(text), padding)
    return Text(without(padded.text, text.is_null()))


def _repeated(count: pl.Series, filler: str) -> pl.Series:
    plenty = (filler * (limits.PADDING // len(filler) + 1))[: limits.PADDING]
    return cut(stretched(one(plenty), len(count)), one(0, pl.Int64), count)
