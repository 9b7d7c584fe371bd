"""The file that a draft is made from."""

import codecs
from collections.abc import Iterator
from functools import cached_property
from typing import Any, BinaryIO

from feedport.core.errors import BadFile
from feedport.formats.text import LONGEST_RECORD, Undecodable, pieces

# Settings as they are written, with comments.
Draft = dict[str, Any]

# The longer of two that start alike comes first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
NAME_IT = "Name its encoding with `--encoding`, such as cp1252, utf-16-le or cp037."


class Sample:
    def __init__(self, source: BinaryIO, name: str, encoding: str | None) -> None:
        self._source, self.name, self.start = source, name, source.read(1024)
        self.encoding = encoding or next((MARKS[mark] for mark in MARKS if self.start.startswith(mark)), "utf-8")

    def opened(self) -> BinaryIO:
        self._source.seek(0)
        return self._source

    def texts(self) -> Iterator[str]:
        try:
            yield from (piece.decode() for piece in pieces(self.opened(), self.encoding, 2 * LONGEST_RECORD))
        except Undecodable as error:
            raise BadFile(error.refusal(self.name).problem, at=self.name, remedy=NAME_IT) from error

    @cached_property
    def head(self) -> str:
        head = next(self.texts())
        if head.count("\0") * 5 > len(head):
            raise BadFile(f"this is not {self.encoding} text", at=self.name, remedy=NAME_IT)
        return head

    @cached_property
    def tail(self) -> str:
        tail = ""
        for text in self.texts():
            tail = (tail + text)[-LONGEST_RECORD:]
        return tail

    def text_format(self, **settings: object) -> Draft:
        return settings | ({} if self.encoding == "utf-8" else {"encoding": self.encoding})

    def without_rows(self) -> BadFile:
        return BadFile("the file has no rows", at=self.name, remedy="Give a sample with at least one.")
