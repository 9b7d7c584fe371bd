from typing import BinaryIO, Literal

from feedport.formats.base import Format
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class ExcelSettings(Format):
    """A sheet of a workbook."""

    type: Literal["excel"] = "excel"

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        raise NotImplementedError
