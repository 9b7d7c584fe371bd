"""Whole columns into and out of SQL as single values, so that no Python object is made per row.

A table that `listed` or `paired` gives serves one statement, once.
"""

from typing import Any

import polars as pl
import sqlalchemy as sa

from feedport.core.frames import GUARD, guarded_lines


def listed(values: pl.Series) -> sa.TableValuedAlias:
    """A table with the column `value`."""
    if values.dtype == pl.String:
        return _table("[", _joined(_json(values)), "]")
    return _table("[", values.to_frame().write_csv(include_header=False, line_terminator=",")[:-1], "]")


def paired(keys: pl.Series, values: pl.Series) -> sa.TableValuedAlias:
    """A table with two columns of text: `key`, from whole numbers, and `value`."""
    return _table("{", _joined(pl.concat_str(pl.lit('"'), keys, pl.lit('":'), _json(values))), "}")


def fetch(connection: sa.Connection, query: sa.Select[Any]) -> pl.DataFrame:
    """Run a query of whole numbers and of texts that hold no line break, none null. Rows come in no set order."""
    columns = query.subquery().columns
    joined = connection.execute(sa.select(*(sa.func.aggregate_strings(_text(c), "\n") for c in columns))).one()
    return pl.DataFrame([_split(column, text) for column, text in zip(columns, joined, strict=True)])


def _text(column: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    return sa.cast(column, sa.Text)


def _split(column: sa.ColumnElement[Any], text: str | None) -> pl.Series:
    dtype = pl.String if isinstance(column.type, sa.String) else pl.Int64
    if text is None:
        return pl.Series(column.key, dtype=dtype)
    return guarded_lines(GUARD + text.encode()).cast(dtype).alias(column.key or "")


def _json(values: pl.Series) -> pl.Expr:
    return pl.struct(v=values).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")


def _joined(parts: pl.Expr) -> str:
    return str(pl.select(parts.str.join(",")).item())


def _table(*document: str) -> sa.TableValuedAlias:
    """A statement lives until the next garbage collection, so it gives up its long text as it runs."""
    text = sa.bindparam(None, type_=sa.Text, callable_=["".join(document)].pop)
    return sa.func.json_each(text).table_valued("key", "value")
