"""Scratch space for more rows than memory holds."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

MEMORY_BYTES = 16 << 20


@dataclass(frozen=True)
class _Stored:
    offset: int
    size: int
    schema: pl.Schema


class Scratch(ExitStack):
    """A run's temporary files. They have no names, so even a kill leaves no partner's data behind."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(dir=self._folder, buffering=0))


class Spill:
    """Frames in numbered bins: in memory while they are few, then on disk. One thread adds, and any may read."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._file: IO[bytes] | None = None
        self._bins: dict[int, list[pl.DataFrame | _Stored]] = defaultdict(list)
        self._room = MEMORY_BYTES

    def add(self, number: int, frame: pl.DataFrame) -> None:
        if frame.height:
            self._room -= int(frame.estimated_size()) + 8 * frame.height * frame.width
            self._bins[number].append(frame if self._room > 0 else self._store(frame))

    def deal(self, frame: pl.DataFrame, numbers: pl.Series | pl.Expr) -> None:
        """Add each row to the bin that `numbers` gives for it."""
        parts = frame.with_columns(_bin=numbers).partition_by("_bin", as_dict=True, include_key=False)
        for (number,), part in parts.items():
            self.add(number, part)

    def frames(self, number: int) -> Iterator[pl.DataFrame]:
        for item in self._bins.get(number, ()):
            yield self._load(item) if isinstance(item, _Stored) else item

    def whole(self, number: int, schema: pl.Schema) -> pl.DataFrame:
        frames = list(self.frames(number))
        return pl.concat(frames) if frames else schema.to_frame()

    def _store(self, frame: pl.DataFrame) -> _Stored:
        self._file = self._file or self._scratch.file()
        offset = self._file.tell()
        # An empty text column would take sixteen bytes a row.
        filled = [column for column in frame if column.null_count() < frame.height] or [frame.to_series()]
        pl.DataFrame(filled).write_ipc(self._file)
        return _Stored(offset, self._file.tell() - offset, frame.schema)

    def _load(self, stored: _Stored) -> pl.DataFrame:
        assert self._file is not None
        frame = pl.read_ipc(os.pread(self._file.fileno(), stored.size, stored.offset))
        filled = frame.schema
        if len(filled) == len(stored.schema):
            return frame
        columns = (name if name in filled else pl.lit(None, dtype).alias(name) for name, dtype in stored.schema.items())
        return frame.select(columns)
