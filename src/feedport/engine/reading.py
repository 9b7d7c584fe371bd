"""Reading a file through its template, on several threads."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, TypeVar

from feedport.catalog.documents import Template
from feedport.core.errors import BadFile
from feedport.core.threads import ahead
from feedport.formats.delimited.reader import DelimitedReader
from feedport.formats.delimited.records import Records
from feedport.formats.rows import Column
from feedport.mapping.fields import InputField
from feedport.mapping.mapper import Mapped, Mapper
from feedport.responses.writer import Read

# Each holds a block in memory, so more cores do not mean more of them. Polars spreads their work over the cores.
WORKERS = 2

T = TypeVar("T")


class Reading:
    def __init__(self, source: BinaryIO, name: str, template: Template, mapper: Mapper) -> None:
        columns = [_column(field) for field in template.fields if field.from_file]
        self.reader, self._mapper = DelimitedReader(source, template.format, columns, name), mapper
        positions = iter(self.reader.positions)
        self._positions = [next(positions) if field.from_file else None for field in template.fields]
        self._check_needs(template, name)

    def _check_needs(self, template: Template, name: str) -> None:
        """Without any column for something that every row needs, it is the file that is wrong."""
        for need in template.process_type.needs if template.process_type else ():
            fields = [(f, at) for f, at in zip(template.fields, self._positions, strict=True) if f.target in need]
            if all(at is None and field.default is None and not field.generate for field, at in fields):
                names = " or ".join(field.column or field.name for field, _ in fields)
                raise BadFile(
                    f"the header lacks {names}", at=name, remedy="Add the column, or give its field a `default`."
                )

    def blocks(self, finish: Callable[[Read, Mapped], T]) -> AbstractContextManager[Iterator[T]]:
        """Give what `finish` makes of each block, in file order."""
        return ahead(lambda records: finish(*self._read(records)), self.reader.records(), by=WORKERS)

    def _read(self, records: Records) -> tuple[Read, Mapped]:
        block = self.reader.cut(records)
        cells = [None if position is None else block.cells.to_series(position) for position in self._positions]
        mapped = self._mapper.map(block.lines, cells, block.broken, block.tidy)
        return Read(block, self.reader.dialect, cells, mapped.rows), mapped


def _column(field: InputField) -> Column:
    needed = (field.required and field.default is None) or (field.unique_key and not field.generate)
    return Column((field.column or field.name, *field.aliases), needed)
