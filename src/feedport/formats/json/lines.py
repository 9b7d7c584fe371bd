"""Reading JSON Lines."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from feedport.core.errors import BadFile
from feedport.core.threads import ahead
from feedport.formats.json.tokens import tokens_of
from feedport.formats.kinds import with_ends
from feedport.formats.layout import Layout
from feedport.formats.rows import Piece
from feedport.formats.text import LONGEST_RECORD, Undecodable, count_lines, pieces, whole_lines_end
from feedport.formats.trees.paths import JSON
from feedport.formats.trees.reader import STRETCH_BYTES, TreeReader
from feedport.formats.trees.records import Records
from feedport.formats.trees.shapes import split


class LinesReader(TreeReader):
    def __init__(self, source: BinaryIO, encoding: str, layout: Layout, name: str) -> None:
        super().__init__(layout, has_heading=False)
        self._texts, self._name, self._line = pieces(source, encoding, STRETCH_BYTES), name, 1
        self._records = Records(layout, JSON, None, name)

    def pieces(self) -> Iterator[Piece]:
        frames = (frame for frame in map(self._lines, self._whole_lines()) if frame.height)
        with ahead(lambda each: (each, tokens_of(each[0]["text"])), with_ends(frames), by=1) as stretches:
            for (frame, is_first, is_last), tokens in stretches:
                if is_first and re.match(r"\s*\[\s*(\{|$)", frame["text"][0]):
                    remedy = "Send an object on each line, or set the format's `type` to json."
                    raise BadFile("this is one JSON array, not JSON Lines", at=self._name, remedy=remedy)
                yield from (piece for piece, _, _ in self._records.pieces(frame, tokens, is_first, is_last))
        self.notes += self._records.verdict()

    def _whole_lines(self) -> Iterator[bytes]:
        rest = b""
        try:
            for text in self._texts:
                if end := whole_lines_end(text):
                    yield b"".join([rest, memoryview(text)[:end]])
                rest = text[end:] if end else rest + text
                if len(rest) > LONGEST_RECORD + 1 and not count_lines(rest[:-1]):
                    raise self._too_long(self._line)
        except Undecodable as error:
            raise error.refusal(f"{self._name}, line {self._line + count_lines(rest + error.before)}") from error
        yield rest + b"\n"

    def _lines(self, data: bytes) -> pl.DataFrame:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
        texts = split(pl.Series([data]).cast(pl.String), "\n").head(-1)
        frame = pl.DataFrame({"line": pl.int_range(self._line, self._line + len(texts), eager=True), "text": texts})
        self._line += len(texts)
        if (too_long := texts.str.len_bytes() > LONGEST_RECORD).any():
            raise self._too_long(frame["line"].filter(too_long)[0])
        return frame.filter(texts.str.strip_chars_start().str.len_bytes() > 0)

    def _too_long(self, line: int) -> BadFile:
        remedy = "Put each row on a line of its own, or set the format's `type` to json."
        return BadFile(
            f"the line is longer than {LONGEST_RECORD >> 20} MB", at=f"{self._name}, line {line}", remedy=remedy
        )
