"""A hash index that is built once and probed by many batches."""

import polars as pl

SLOTS_PER_KEY = 6


class Index:
    """Finds values among keys. A Polars join would build its table anew for every batch, at eight times the cost."""

    def __init__(self, keys: pl.Series, seed: int = 0) -> None:
        self._keys, self._seed = keys.rechunk(), seed
        self._size = SLOTS_PER_KEY * len(keys) + 1
        slots = self._slots(self._keys)
        positions = pl.int_range(len(keys), dtype=pl.UInt32, eager=True)
        self._table = pl.zeros(self._size, pl.UInt32, eager=True).scatter(slots, positions)
        # Keys that lost their slot to another key go to a smaller index behind this one.
        self._displaced = (self._keys.gather(self._table.gather(slots)) != self._keys).arg_true()
        self._behind = Index(self._keys.gather(self._displaced), seed + 1) if len(self._displaced) else None

    def find(self, values: pl.Series) -> pl.Series:
        """Give the position of a key equal to each value, or null."""
        if self._keys.is_empty() or values.null_count() == len(values):
            return nulls(len(values), pl.UInt32)
        positions = self._table.gather(self._slots(values))
        missed = self._keys.gather(positions).ne_missing(values).arg_true()
        if missed.is_empty():
            return positions
        if self._behind is None:
            return positions.scatter(missed, None)
        return positions.scatter(missed, self._displaced.gather(self._behind.find(values.gather(missed))))

    def _slots(self, values: pl.Series) -> pl.Series:
        return (values.hash(self._seed) % self._size).cast(pl.UInt32)


def nulls(count: int, dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    return pl.Series(dtype=dtype).clear(count)


def spread(some: pl.DataFrame, positions: pl.Series, count: int) -> pl.DataFrame:
    """Lay the rows of `some` at `positions` of a frame that is otherwise null."""
    sources = nulls(count, pl.UInt32).scatter(positions, pl.int_range(some.height, dtype=pl.UInt32, eager=True))
    return some[sources] if some.height else some.clear(count)
