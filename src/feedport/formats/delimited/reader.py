"""Reading a delimited file: records in order on one thread, and their cells on any."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import BinaryIO

import polars as pl

from feedport.core.errors import BadFile
from feedport.formats.delimited.cells import Cutter
from feedport.formats.delimited.dialect import Dialect, Grammar
from feedport.formats.delimited.header import Header, Row, find_header
from feedport.formats.delimited.records import Records, Splitter
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.delimited.stand_ins import StandIns
from feedport.formats.layout import Layout
from feedport.formats.rows import Block, Piece
from feedport.formats.text import LONGEST_RECORD, count_lines, head_of, pieces


class DelimitedReader:
    """For a file with one type of record."""

    def __init__(self, source: BinaryIO, settings: DelimitedSettings, layout: Layout, name: str) -> None:
        self._settings, self._layout, self._name = settings, layout, name
        self._stand_ins = StandIns(Dialect(settings.separator, settings.quote, settings.escape))
        texts = self._stand_ins.put_in(pieces(source, settings.encoding))
        head = head_of(texts, name)
        # The cut may fall inside a character.
        self._top = head[:LONGEST_RECORD].decode(errors="ignore")
        self._header = header = None if settings.header == "none" else self._find_header(len(head) > LONGEST_RECORD)

        self.has_heading, self.notes = header is not None, list[str]()
        if header and header.titles:
            self.notes.append(f"The header is on line {header.row.line}. What is above it is taken as a title.")
        usual_names = [column.names[0] for column in layout.columns]
        self.names = list(map(self._stand_ins.restored, header.row.cells)) if header else usual_names
        self.positions = header.positions if header else list[int | None](range(len(usual_names)))
        self.dialect: Dialect | None = header.row.dialect if header else self._stand_ins.dialect

        start = len(self._top[: header.row.end].encode()) if header else 0
        # A spreadsheet pads every line to the cells of the longest.
        longest = max([len(self.names), *(len(kind.columns) for kind in layout.kinds)])
        spare = header.row.spare if header else longest - len(self.names)
        self._grammar = Grammar(self.dialect, settings.comment)
        self._splitter = Splitter(self._grammar, len(self.names), spare, name, count_lines(head[:start]) + 1)
        self._cutter = Cutter(self._grammar, len(self.names), spare)
        self._texts = chain([head[start:]], texts)

    def pieces(self) -> Iterator[Piece]:
        return (Piece(partial(self._cut, records)) for records in self._splitter.split(self._texts))

    def _find_header(self, goes_on: bool) -> Header | None:
        mode, comment, columns = self._settings.header, self._settings.comment, self._layout.columns
        header = find_header(self._top, self._stand_ins.dialect, mode, columns, self._name, comment, self._is_apart)
        if goes_on and (not header or header.row.end == len(self._top)):
            remedy = "Check the file's line ends, and start it with its header."
            raise BadFile(f"no header ends in its first {LONGEST_RECORD >> 20} MB", at=self._name, remedy=remedy)
        return header

    def _is_apart(self, row: Row) -> bool:
        """Whether a row at the top is a record of another type, and so neither a title nor the header."""
        return False

    def _cut(self, records: Records) -> Block:
        block = self._restored(self._cutter.cut(records))
        return replace(block, broken=self._with_repeated_headers(block)) if self.has_heading else block

    def _restored(self, block: Block) -> Block:
        if not self._stand_ins.by_mark:
            return block
        cells = block.cells.select(self._stand_ins.restoring(pl.all()))
        return replace(block, cells=cells, written=block.written.clear(len(block.lines)), tidy=False)

    def _with_repeated_headers(self, block: Block) -> pl.Series:
        """Files that were joined end to end have a header among their rows."""
        first, names = block.cells.to_series(0), self.names[: block.cells.width]
        if not (first == names[0] if block.tidy else first.str.contains(names[0], literal=True)).any():
            return block.broken
        same = pl.all_horizontal(
            pl.nth(n).fill_null("").str.strip_chars() == name.strip() for n, name in enumerate(names)
        )
        why = pl.lit("The row repeats the header. Remove it.")
        return block.cells.select(pl.when(same).then(why).otherwise(block.broken)).to_series()
