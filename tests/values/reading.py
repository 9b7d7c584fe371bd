"""Checks that every parser's result must pass."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from hypothesis import HealthCheck, settings

from feedport.values import Parsed

Parser = Callable[..., Parsed]
quick = settings(
    derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def read(parser: Parser, cells: Sequence[str | None], **options: Any) -> list[tuple[Any, str | None]]:
    """Each cell's value and reason, of which a cell with text has exactly one."""
    parsed = parser(pl.Series("cell", cells, pl.String), **options)
    assert parsed.values.dtype == parser(pl.Series([], dtype=pl.String), **options).values.dtype
    assert parsed.why is None or (parsed.why.dtype == pl.String and parsed.why.is_not_null().any())
    reasons = [None] * len(cells) if parsed.why is None else parsed.why.to_list()
    results = list(zip(parsed.values.to_list(), reasons, strict=True))
    for cell, (value, why) in zip(cells, results, strict=True):
        assert (value is not None) + (why is not None) == (cell is not None), cell
    return results


def values(parser: Parser, cells: Sequence[str | None], **options: Any) -> list[Any]:
    return [value for value, _ in read(parser, cells, **options)]


def reason(parser: Parser, cell: str, **options: Any) -> str:
    [(value, why)] = read(parser, [cell], **options)
    assert why is not None, f"{cell} was read as {value}"
    return why
