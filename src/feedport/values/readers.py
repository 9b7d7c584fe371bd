"""Chain readers from cheap to costly, so that each sees only the cells that the earlier ones left open.

A reader gives a cell a value, refuses it with a reason, or leaves it open with neither. What becomes of a cell never
depends on its neighbours, so a file reads the same at any batch size.
"""

from collections.abc import Callable, Sequence

import polars as pl

from feedport.core import frames
from feedport.values.parsed import Parsed

Reader = Callable[[pl.Series], Parsed]
Fault = tuple[pl.Expr, str | pl.Expr]

# Under this many cells, finding the distinct ones costs more than reading them all.
_FEW = 500


def parse(text: pl.Series, dtype: pl.DataType, *readers: Reader, otherwise: str) -> Parsed:
    """Try the readers in turn, and refuse what none of them settles."""
    if text.null_count() == len(text):
        return Parsed(nulls(text, dtype), None)
    parsed = in_turn(text, *readers, refuse(otherwise))
    values = nulls(text, dtype) if _is_blank(parsed.values) else parsed.values.alias(text.name)
    return Parsed(values, None if parsed.why is None or _is_blank(parsed.why) else parsed.why.alias(text.name))


def in_turn(text: pl.Series, first: Reader, *later: Reader) -> Parsed:
    parsed = first(text)
    if not later or parsed.values.null_count() == text.null_count():
        return parsed
    still_open = text.is_not_null() & parsed.values.is_null()
    if parsed.why is not None:
        still_open &= parsed.why.is_null()
    return merge(parsed, only(text, still_open, lambda rest: in_turn(rest, *later)))


def only(text: pl.Series, chosen: pl.Series, read: Reader) -> Parsed:
    """Read the chosen cells and leave the others open. The reader is given no null."""
    count = chosen.sum()
    if count == 0:
        return Parsed(nulls(text), None)
    if count == len(text):
        return read(text)
    return _gather(read(text.filter(chosen)), keep(chosen.cum_sum() - 1, chosen))


def matching(regex: str, read: Reader) -> Reader:
    return lambda text: only(text, text.str.contains(regex), read)


def once_each(read: Reader) -> Reader:
    """Read each distinct text once, where there are enough repeats to pay for it."""

    def read_distinct(text: pl.Series) -> Parsed:
        if len(text) < _FEW or text.approx_n_unique() > len(text) // 2:  # type: ignore[operator]
            return read(text)
        distinct = text.unique().to_frame("text").with_row_index()
        rows = text.to_frame("text").join(distinct, on="text", how="left", maintain_order="left")
        return _gather(read(distinct["text"]), rows["index"])

    return read_distinct


def refuse(why: str) -> Reader:
    return lambda text: refused(text.is_not_null(), why)


def refuse_matching(regex: str, why: str) -> Reader:
    return lambda text: refused(text.str.contains(regex), why)


def refuse_unless(regex: str, why: str) -> Reader:
    return lambda text: refused(~text.str.contains(regex), why)


def first_fault(faults: Sequence[Fault]) -> pl.Expr:
    """The reason of the first fault that holds, or null."""
    why = pl.lit(None, pl.String)
    for holds, reason in reversed(faults):
        why = pl.when(holds).then(pl.lit(reason) if isinstance(reason, str) else reason).otherwise(why)
    return why


def merge(first: Parsed, second: Parsed) -> Parsed:
    """Join two readings that settle different cells."""
    values = _coalesce(first.values, second.values)
    if first.why is None or second.why is None:
        return Parsed(values, second.why if first.why is None else first.why)
    return Parsed(values, _coalesce(first.why, second.why))


def keep(values: pl.Series, chosen: pl.Series) -> pl.Series:
    """The chosen values, with null in place of the others."""
    return values if chosen.all(ignore_nulls=False) else values.zip_with(chosen, nulls(values, values.dtype))


def nulls(like: pl.Series, dtype: pl.DataType | None = None) -> pl.Series:
    return frames.nulls(len(like), dtype or pl.Boolean).alias(like.name)


def refused(bad: pl.Series, why: str) -> Parsed:
    if not bad.any():
        return Parsed(nulls(bad), None)
    return Parsed(nulls(bad), keep(pl.Series([why]).new_from_index(0, len(bad)), bad))


def _gather(parsed: Parsed, rows: pl.Series) -> Parsed:
    values = nulls(rows) if _is_blank(parsed.values) else parsed.values.gather(rows)
    return Parsed(values, None if parsed.why is None else parsed.why.gather(rows))


def _coalesce(first: pl.Series, second: pl.Series) -> pl.Series:
    if _is_blank(first):
        return second
    return first if _is_blank(second) else first.zip_with(first.is_not_null(), second)


def _is_blank(series: pl.Series) -> bool:
    return series.null_count() == len(series)
