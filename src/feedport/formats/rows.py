"""What a reader is asked for, and what it gives."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Column:
    """A column that a template reads. `names` are the spellings of its header, the usual one first."""

    names: tuple[str, ...]
    needed: bool


@dataclass(frozen=True)
class Block:
    """Some rows of a file, in order. An empty cell is null.

    A `broken` row has its cells too, padded or cut, so that it can be echoed. Only a broken row holds a NUL.
    """

    lines: pl.Series
    cells: pl.DataFrame
    # Why each row cannot be read, or null where it can.
    broken: pl.Series
    # Each row's own text, where that is just what the file's dialect writes for its cells, or else null.
    written: pl.Series
    # Whether every cell is known to be ASCII, with no padding and no carriage return.
    tidy: bool
