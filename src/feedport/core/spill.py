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

from feedport.core.frames import completed, filled, size_of

MEMORY_BYTES = 8 << 20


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
            self._room -= size_of(frame)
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
        pl.DataFrame(filled(frame)).write_ipc(self._file)
        return _Stored(offset, self._file.tell() - offset, frame.schema)

    def _load(self, stored: _Stored) -> pl.DataFrame:
        assert self._file is not None
        return completed(pl.read_ipc(os.pread(self._file.fileno(), stored.size, stored.offset)), stored.schema)
