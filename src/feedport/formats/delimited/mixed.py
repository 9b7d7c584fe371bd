"""Reading a delimited file that has several types of record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import BinaryIO

import polars as pl

from feedport.core.errors import BadFile
from feedport.core.frames import completed
from feedport.formats.delimited.cells import Cutter
from feedport.formats.delimited.dialect import MOST_COLUMNS, Grammar
from feedport.formats.delimited.header import Row, names_most, rows_of
from feedport.formats.delimited.reader import DelimitedReader
from feedport.formats.delimited.records import Records, classified
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.kinds import Matcher, Sorter, filled_by_kinds, with_ends
from feedport.formats.layout import BODY, Kind, Layout
from feedport.formats.rows import Block, Piece


class MixedReader(DelimitedReader):
    def __init__(self, source: BinaryIO, settings: DelimitedSettings, layout: Layout, name: str) -> None:
        super().__init__(source, settings, layout, name)
        # Rows of another layout may have a value that the header has no column for.
        for n in sorted(filled_by_kinds(layout)):
            if self.positions[n] is None:
                self.positions[n] = len(self.names)
                self.names.append(layout.columns[n].names[0])
        self._sorter = Sorter(layout, len(self.names), self.positions)
        self._apart = [kind.name for kind in layout.kinds if kind.fills is None]

    def pieces(self) -> Iterator[Piece]:
        if self._header:
            yield from self._above(self._header.row)
        matcher = self._matcher(self._grammar)
        for records, is_first, is_last in with_ends(self._splitter.split(self._texts)):
            kinds = matcher.kinds(records.frame, is_first and not self._header, is_last)
            if self._settings.needs_heading and not self._header:
                self._refuse_rows(records.frame["line"].filter(~kinds.is_in(self._apart).fill_null(False)))
            yield self._sorter.piece(records.frame, kinds, partial(self._cut_kind, records))

    def _above(self, header: Row) -> Iterator[Piece]:
        if rows := list(rows_of(self._top[: header.start], header.dialect, self._settings.comment)):
            frame = self._as_records(rows)
            kinds = self._matcher(self._grammar).kinds(frame, True, False)
            is_apart = kinds.is_in(self._apart).fill_null(False)
            is_title = kinds.is_null() if self._layout.match else kinds == BODY
            self._refuse_rows(frame["line"].filter(~is_apart & ~is_title))
            if is_apart.any():
                records = Records(frame, None, is_ascii=False, may_span_lines=True)
                yield self._sorter.piece(
                    frame.filter(is_apart), kinds.filter(is_apart), partial(self._cut_kind, records)
                )

    def _refuse_rows(self, lines: pl.Series) -> None:
        if len(lines):
            remedy = "Put the column names above the first row, near the top of the file."
            raise BadFile("a row comes before the column names", at=f"{self._name}, line {lines[0]}", remedy=remedy)

    def _is_apart(self, row: Row) -> bool:
        if names_most(row, self._layout.columns):
            return False
        kinds = self._matcher(Grammar(row.dialect)).kinds(self._as_records([row]), row.line == self._first_line, False)
        return kinds[0] not in (BODY, None)

    @cached_property
    def _first_line(self) -> int:
        return next((row.line for row in rows_of(self._top, self._stand_ins.dialect, self._settings.comment)), 0)

    def _as_records(self, rows: Sequence[Row]) -> pl.DataFrame:
        texts = [self._top[row.start : row.end].rstrip("\r\n") for row in rows]
        return pl.DataFrame({"line": [row.line for row in rows], "text": texts})

    def _matcher(self, grammar: Grammar) -> Matcher:
        text = pl.col("text")
        spellings = [
            self._stand_ins.restoring(each) for each in (text, text.str.strip_chars_end(grammar.dialect.separator))
        ]
        return Matcher(self._layout, lambda tag, cell: text.str.contains(grammar.holding(tag, cell)), spellings)

    def _cut_kind(self, among: Records, kind: Kind | None, frame: pl.DataFrame) -> Block:
        if kind is None:
            block = self._cut(among if frame is among.frame else replace(among, frame=frame, data=None))
            if block.cells.width == len(self.names):
                return block
            schema = pl.Schema({str(n): pl.String for n in range(len(self.names))})
            return _unwritten(replace(block, cells=completed(block.cells, schema)))
        if not kind.columns:
            nothing = frame["text"].clear(frame.height)
            return Block(frame["line"], pl.DataFrame(), nothing, nothing, tidy=True)
        # Any number of empty cells may pad it.
        shape = self._grammar, len(kind.columns), MOST_COLUMNS
        records = replace(among, frame=classified(frame["text"], *shape).with_columns(frame["line"]), data=None)
        return _unwritten(self._restored(Cutter(*shape).cut(records)))


def _unwritten(block: Block) -> Block:
    return replace(block, written=block.written.clear(len(block.lines)))
