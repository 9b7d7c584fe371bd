"""A hash index that is built once and probed by many batches."""

import polars as pl

from feedport.core.frames import nulls

SLOTS_PER_KEY = 4
# Few keys get far more room, so that a search ends within three indexes.
MOST_SPARE_SLOTS = 1 << 21


class Index:
    """Finds values among keys. A Polars join would build its table anew for every batch, at eight times the cost."""

    def __init__(self, keys: pl.Series, depth: int = 0) -> None:
        self._keys, self._depth = keys.rechunk(), depth
        self._size = (SLOTS_PER_KEY * len(keys) + min(256 * len(keys), MOST_SPARE_SLOTS)) | 1
        slots = self._slots(self._keys)
        positions = pl.int_range(len(keys), dtype=pl.UInt32, eager=True)
        self._table = pl.zeros(self._size, pl.UInt32, eager=True).scatter(slots, positions)
        # Keys that lost their slot to another key go to a smaller index behind this one.
        self._displaced = (self._keys.gather(self._table.gather(slots)) != self._keys).arg_true()
        self._behind = Index(self._keys.gather(self._displaced), depth + 1) if len(self._displaced) else None

    def find(self, values: pl.Series) -> pl.Series:
        """Give the position of a key equal to each value, or null. Equal values get the same position."""
        if self._keys.is_empty() or not values.count():
            return nulls(len(values), pl.UInt32)
        positions = self._table.gather(self._slots(values))
        if values.has_nulls():
            positions = positions.zip_with(values.is_not_null(), nulls(len(values), pl.UInt32))
        missed = (self._keys.gather(positions) != values).arg_true()
        if missed.is_empty():
            return positions
        if self._behind is None:
            return positions.scatter(missed, None)
        return positions.scatter(missed, self._displaced.gather(self._behind.find(values.gather(missed))))

    def _slots(self, values: pl.Series) -> pl.Series:
        # IDs are consecutive and keys are random, so either spreads well as it is.
        if self._depth == 0 and values.dtype in (pl.Int64, pl.UInt64):
            return (values % self._size).cast(pl.UInt32)
        return (values.hash(self._depth) % self._size).cast(pl.UInt32)
