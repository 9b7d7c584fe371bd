"""Reading a delimited file: records in order on one thread, and their cells on any."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import chain
from typing import BinaryIO

import polars as pl

from feedport.core.errors import BadFile
from feedport.formats.delimited.cells import Cutter
from feedport.formats.delimited.dialect import Dialect, Grammar
from feedport.formats.delimited.header import find_header
from feedport.formats.delimited.records import LONGEST_RECORD, Records, Splitter
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.layout import Layout
from feedport.formats.rows import Block, Piece
from feedport.formats.text import Undecodable, count_lines, pieces

# A separator, quote or escape that is not one ASCII character is read as one of these.
STAND_INS = "\x01\x02\x03"


class DelimitedReader:
    def __init__(self, source: BinaryIO, settings: DelimitedSettings, layout: Layout, name: str) -> None:
        columns = layout.columns
        marks = astuple(Dialect(settings.separator, settings.quote, settings.escape))
        self._stand_ins = {m: s for m, s in zip(marks, STAND_INS, strict=True) if m and len(m.encode()) > 1}
        dialect = Dialect(*(self._stand_ins.get(mark, mark) for mark in marks))
        texts = self._with_stand_ins(pieces(source, settings.encoding))
        head = _head(texts, name)
        # The cut may fall inside a character.
        top = head[:LONGEST_RECORD].decode(errors="ignore")
        header = None if settings.header == "none" else find_header(top, dialect, settings.header, columns, name)
        if settings.header != "none" and len(head) > LONGEST_RECORD and (not header or header.row.end == len(top)):
            remedy = "Check the file's line ends, and start it with its header."
            raise BadFile(f"no header ends in its first {LONGEST_RECORD >> 20} MB", at=name, remedy=remedy)

        self.has_heading, self.notes = header is not None, list[str]()
        if header and header.titles:
            self.notes.append(f"The header is on line {header.row.line}. What is above it is taken as a title.")
        self.names = [self._restored(cell) for cell in header.row.cells] if header else [c.names[0] for c in columns]
        self.positions = header.positions if header else list[int | None](range(len(columns)))
        self.dialect: Dialect | None = header.row.dialect if header else dialect

        start, spare = (len(top[: header.row.end].encode()), header.row.spare) if header else (0, 0)
        grammar, first_line = Grammar(self.dialect), count_lines(head[:start]) + 1
        self._splitter = Splitter(grammar, len(self.names), spare, name, first_line)
        self._cutter = Cutter(grammar, len(self.names), spare)
        self._texts = chain([head[start:]], texts)

    def pieces(self) -> Iterator[Piece]:
        return (Piece(partial(self._cut, records)) for records in self._splitter.split(self._texts))

    def _cut(self, records: Records) -> Block:
        block = self._cutter.cut(records)
        if self._stand_ins:
            restored = pl.all().str.replace_many(list(self._stand_ins.values()), list(self._stand_ins))
            block = replace(
                block, cells=block.cells.select(restored), written=block.written.clear(len(block.lines)), tidy=False
            )
        return replace(block, broken=self._with_repeated_headers(block)) if self.has_heading else block

    def _with_repeated_headers(self, block: Block) -> pl.Series:
        """Files that were joined end to end have a header among their rows."""
        first = block.cells.to_series(0)
        if not (first == self.names[0] if block.tidy else first.str.contains(self.names[0], literal=True)).any():
            return block.broken
        same = pl.all_horizontal(
            pl.nth(n).fill_null("").str.strip_chars() == name.strip() for n, name in enumerate(self.names)
        )
        why = pl.lit("The row repeats the header. Remove it.")
        return block.cells.select(pl.when(same).then(why).otherwise(block.broken)).to_series()

    def _with_stand_ins(self, texts: Iterator[bytes]) -> Iterator[bytes]:
        if not self._stand_ins:
            yield from texts
            return
        rest = b""
        for text in texts:
            # A long separator may lie across two pieces, but never across two lines.
            text = rest + text
            end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 or (len(text) if len(text) > LONGEST_RECORD else 0)
            rest = text[end:]
            yield self._replaced(text[:end])
        yield self._replaced(rest)

    def _replaced(self, text: bytes) -> bytes:
        for mark, stand_in in self._stand_ins.items():
            # A stand-in that the file itself holds becomes a NUL, which rejects its row.
            text = text.replace(stand_in.encode(), b"\0").replace(mark.encode(), stand_in.encode())
        return text

    def _restored(self, text: str) -> str:
        return text.translate({ord(stand_in): mark for mark, stand_in in self._stand_ins.items()})


def _head(texts: Iterator[bytes], name: str) -> bytes:
    """Enough of the text to hold any header."""
    head = b""
    try:
        while len(head) <= LONGEST_RECORD and (text := next(texts, None)) is not None:
            head += text
    except Undecodable as error:
        raise error.refusal(f"{name}, line {count_lines(head + error.before) + 1}") from error
    return head
