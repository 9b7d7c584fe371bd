"""Working on Series that have either a value for each row, or one value for all rows."""

from collections.abc import Callable

import polars as pl

DType = pl.DataType | type[pl.DataType]


def one(value: object, dtype: DType = pl.String) -> pl.Series:
    return pl.Series([value], dtype=dtype)


def stretched(series: pl.Series, count: int) -> pl.Series:
    return series if len(series) >= count else series.new_from_index(0, count)


def compute(build: Callable[..., pl.Expr], first: pl.Series, *others: pl.Series) -> pl.Series:
    """Run one Polars expression. Its inputs are finished columns, so using one twice costs nothing."""
    inputs = [stretched(first, max(map(len, (first, *others)))), *others]
    columns = {str(place): series for place, series in enumerate(inputs) if place == 0 or len(series) > 1}
    arguments = [
        pl.col(str(place)) if str(place) in columns else pl.lit(series.item(), series.dtype)
        for place, series in enumerate(inputs)
    ]
    return pl.DataFrame(columns).select_seq(build(*arguments)).to_series()


def pick(where: pl.Series, then: pl.Series, otherwise: pl.Series) -> pl.Series:
    return compute(lambda test, a, b: pl.when(test).then(a).otherwise(b), where, then, otherwise)


def without(series: pl.Series, where: pl.Series) -> pl.Series:
    return pick(where, one(None, series.dtype), series) if where.any() else series


def erased(text: pl.Series, where: pl.Series) -> pl.Series:
    """A null only masks a text, and some Polars calls go on working on the bytes beneath."""
    return without(pick(where, one(""), text), where) if where.any() else text


def either(first: pl.Series, second: pl.Series) -> pl.Series:
    return compute(pl.coalesce, first, second) if first.has_nulls() else first


def is_blank(series: pl.Series) -> bool:
    return series.null_count() == len(series)
