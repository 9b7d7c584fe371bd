from typing import BinaryIO, Literal

from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class XmlSettings(Format):
    """An XML document with an element for each row."""

    type: Literal["xml"] = "xml"

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        raise NotImplementedError
