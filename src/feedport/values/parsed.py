"""What a parser returns."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Parsed:
    """A column of cells, read.

    `values` is null where the cell was null or bad. `why` is None when no cell is bad. Otherwise it is null except
    for bad cells, where it completes a sentence that starts with the quoted cell.
    """

    values: pl.Series
    why: pl.Series | None
