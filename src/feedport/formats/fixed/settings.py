from typing import BinaryIO, Literal

from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class FixedSettings(Format):
    """A text file in which each value has its own place in the record."""

    type: Literal["fixed"] = "fixed"

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        raise NotImplementedError
