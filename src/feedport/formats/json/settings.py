from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, ClassVar, Literal

from pydantic import Field, field_validator

from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader
from feedport.formats.text import Encoding
from feedport.formats.trees.paths import JSON
from feedport.formats.trees.places import Way, field_faults


class JsonSettings(Format):
    """A JSON document with an object for each row."""

    counted_in: ClassVar[str] = "record"
    spelling: ClassVar[tuple[str, ...]] = ("encoding",)

    type: Literal["json"] = "json"
    rows: str | None = Field(
        None, description="The path to the array of rows, such as `data.items`. By default, the document is that array."
    )
    encoding: Encoding = Field("utf-8", description="Any Python text codec. A byte-order mark is skipped.")

    @field_validator("rows")
    @classmethod
    def _is_a_way(cls, rows: str | None) -> str | None:
        return Way.of(JSON, rows).rows

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        from feedport.formats.json.document import walk
        from feedport.formats.json.tokens import tokens_of
        from feedport.formats.trees.reader import Cursor, DocumentReader

        way, tokens = Way.of(JSON, self.rows), partial(tokens_of, are_valid=True)
        return DocumentReader(lambda: walk(Cursor(source), self.encoding, way, name), tokens, way, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        return Way.of(JSON, self.rows).faults(layout)

    @property
    def needs_heading(self) -> bool:
        return True


class JsonLinesSettings(Format):
    """A text file with a JSON object on each line."""

    spelling: ClassVar[tuple[str, ...]] = ("encoding",)

    type: Literal["jsonl"] = "jsonl"
    encoding: Encoding = Field("utf-8", description="Any Python text codec. A byte-order mark is skipped.")

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        from feedport.formats.json.lines import LinesReader

        return LinesReader(source, self.encoding, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        return field_faults(layout, JSON, JSON.path)
