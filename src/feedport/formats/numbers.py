"""Numbers that a file holds as numbers, as JSON and workbooks do."""

import polars as pl

from feedport.core.columns import Column


def spelt_for(column: Column, text: pl.Series, is_number: pl.Series) -> pl.Series:
    """A field's `decimal_mark` says how its texts are written, so real numbers are spelt to suit it."""
    if column.decimal_mark == ",":
        change = r"\.", ","
    elif column.decimal_mark is None and column.type in ("integer", "number"):
        # With no decimal mark, 1.234 could be a thousand and more.
        change = r"^(-?[1-9][0-9]{0,2}\.[0-9]{3})$", "${1}0"
    else:
        return text
    if not text.str.contains(".", literal=True).any():
        return text
    return text.str.replace(*change).zip_with(is_number.fill_null(False), text)
