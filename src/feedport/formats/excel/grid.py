"""Laying a list of cells out in rows and columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self, cast

import polars as pl

from feedport.core.frames import nulls
from feedport.formats.kinds import most_rows
from feedport.formats.text import PIECE_BYTES


class Grid:
    """Some whole rows of a sheet, from its cells that are not empty."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self.cells = cells
        self.lines = cells["row"].rle().struct.field("value").alias("line")
        self.width = cast(int, cells["column"].max()) + 1

    @classmethod
    def each(cls, cells: pl.DataFrame, least_width: int) -> Iterator[Self]:
        """Few bytes of a workbook may stand for many empty cells, or for a long text many times."""
        width = max(least_width, cast(int, cells["column"].max()) + 1)
        most = most_rows(width)
        sizes = cells["text"].str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum()
        rows, start = cells["row"].rle_id().cast(pl.Int64), 0
        while start < len(cells):
            fullest = min(sizes.search_sorted(sizes[start] + PIECE_BYTES), len(cells) - 1)
            end = rows.search_sorted(min(rows[start] + most - 1, rows[fullest]), "right")
            yield cls(cells[start:end])
            start = end

    def column(self, number: int, part: str = "text") -> pl.Series:
        count, values = len(self.lines), self.cells[part]
        if number >= self.width:
            return nulls(count, values.dtype)
        return values.gather(self._index.slice(number * count, count))

    def joined(self, left: int, separator: str) -> pl.Series:
        """Each row from a column to its last value."""
        cells = (
            self.column(number).fill_null("").alias(str(number)) for number in range(left, max(self.width, left + 1))
        )
        return pl.select(pl.concat_str(cells, separator=separator).str.strip_chars_end(separator)).to_series()

    def only(self, chosen: pl.Series) -> Self:
        """`chosen` has a value for each row, and at least one is true."""
        return self if chosen.all() else type(self)(self.cells.filter(chosen.gather(self._rows)))

    def first_reasons(self, cells: pl.DataFrame) -> pl.Series:
        """For each row, the `why` of the first of these cells that is in it."""
        if cells.is_empty():
            return nulls(len(self.lines), pl.String)
        firsts = cells.unique("row", keep="first").select(line="row", why="why")
        return self.lines.to_frame().join(firsts, on="line", how="left", maintain_order="left")["why"]

    def merged(self, merges: pl.DataFrame, columns: Sequence[int]) -> pl.Series:
        """Whether each row has a merge that hides one of these columns' cells, or spreads one over several rows."""
        top, bottom, left, right = map(pl.col, ("top", "bottom", "left", "right"))
        read, first = pl.lit(pl.Series(sorted(columns), dtype=pl.Int64)), left + (top == bottom).cast(pl.Int64)
        near = merges.filter(top <= self.lines[-1], bottom >= self.lines[0])
        spans = near.filter(read.search_sorted(first, "left") < read.search_sorted(right, "right")).sort("top")
        reach = self.lines.to_frame().join_asof(spans.select(top, bottom.cum_max()), left_on="line", right_on="top")
        return (reach["bottom"] >= self.lines).fill_null(False)

    @cached_property
    def _rows(self) -> pl.Series:
        return self.cells["row"].rle_id()

    @cached_property
    def _index(self) -> pl.Series:
        """Column by column, where each row's cell is in the list."""
        places = self.cells["column"] * len(self.lines) + self._rows
        count = pl.int_range(len(places), dtype=pl.UInt32, eager=True)
        return pl.Series(dtype=pl.UInt32).clear(self.width * len(self.lines)).scatter(places, count)
