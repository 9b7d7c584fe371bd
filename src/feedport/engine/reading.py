"""Reading a file through its template, on several threads."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from typing import BinaryIO, TypeVar

import polars as pl

from feedport.catalog.documents import Template
from feedport.core.threads import ahead
from feedport.db.storage import Storage
from feedport.formats.rows import Block
from feedport.ledger.references import references_of
from feedport.mapping.mapper import Context, Mapper
from feedport.responses.writer import Read

# Each holds a block in memory, so more cores do not mean more of them. Polars spreads their work over the cores.
WORKERS = 2

T = TypeVar("T")


class Reading:
    def __init__(self, source: BinaryIO, name: str, template: Template, mapper: Mapper) -> None:
        self.reader, self._mapper = template.format.reader(source, template.layout, name), mapper
        places = zip(mapper.columns, self.reader.positions, strict=True)
        self._positions = {field: position for field, position in places if position is not None}
        mapper.require(self._positions, name)

    def blocks(self, finish: Callable[[Read], T]) -> AbstractContextManager[Iterator[T]]:
        """Give what `finish` makes of each block, in file order."""
        cuts = (piece.body for piece in self.reader.pieces() if piece.body)
        return ahead(lambda cut: finish(self._read(cut())), cuts, by=WORKERS)

    def _read(self, block: Block) -> Read:
        cells = {field: block.cells.to_series(position) for field, position in self._positions.items()}
        mapped = self._mapper.map(block.lines, cells, block.broken, block.tidy, {})
        return Read(block, self.reader.dialect, cells, mapped)


def context_of(storage: Storage, zone: str, started_at: datetime) -> Context:
    def references(kind: str) -> pl.DataFrame:
        with storage.database.read() as connection:
            return references_of(connection, kind)

    return Context(zone, started_at, references)
