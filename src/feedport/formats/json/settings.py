from typing import BinaryIO, Literal

from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class JsonSettings(Format):
    """A JSON document with an object for each row."""

    type: Literal["json"] = "json"

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        raise NotImplementedError


class JsonLinesSettings(Format):
    """A text file with a JSON object on each line."""

    type: Literal["jsonl"] = "jsonl"

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        raise NotImplementedError
