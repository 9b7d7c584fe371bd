from collections.abc import Iterator
from typing import BinaryIO, ClassVar, Literal

from pydantic import Field, field_validator

from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader
from feedport.formats.trees.paths import XML
from feedport.formats.trees.places import Way


class XmlSettings(Format):
    """An XML document with an element for each row. The document says what its encoding is."""

    counted_in: ClassVar[str] = "record"

    type: Literal["xml"] = "xml"
    rows: str | None = Field(
        None,
        description="The path to the rows from under the root element, such as `Members/Member`. "
        "By default, they are the root's children.",
    )

    @field_validator("rows")
    @classmethod
    def _is_a_way(cls, rows: str | None) -> str | None:
        return Way.of(XML, rows).rows

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        from feedport.formats.trees.reader import Cursor, DocumentReader
        from feedport.formats.xml.document import walk
        from feedport.formats.xml.tokens import tokens_of

        way = Way.of(XML, self.rows)
        # An attribute cannot be among the rows, so they need not be searched for one.
        claims = [step for step in way.claims(layout)[-1] if not step.names[0].startswith("@")]
        return DocumentReader(lambda: walk(Cursor(source), way, claims, name), tokens_of, way, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        return Way.of(XML, self.rows).faults(layout)

    @property
    def needs_heading(self) -> bool:
        return True
