from collections.abc import Iterator
from typing import BinaryIO, ClassVar, Literal, Self

from pydantic import Field, model_validator

from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.kinds import types_of
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader


class ExcelSettings(Format):
    """A sheet of an Excel workbook (.xlsx or .xlsm)."""

    counted_in: ClassVar[str] = "row"

    type: Literal["excel"] = "excel"
    sheet: str | None = Field(None, min_length=1, description="The sheet's name. By default, the only one with rows.")
    sheet_number: int | None = Field(None, ge=1, description="Instead of its name, the sheet's place, from 1.")
    header: Literal["by_name", "by_position", "unchecked", "none"] = Field(
        "by_name", description="As in a delimited file. With `none`, the first field is in column A."
    )

    @model_validator(mode="after")
    def _names_one_sheet(self) -> Self:
        if self.sheet is not None and self.sheet_number is not None:
            raise ValueError("`sheet` and `sheet_number` both choose the sheet. Remove one")
        return self

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        from feedport.formats.excel.reader import ExcelReader

        return ExcelReader(source, self, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        for owner, match, columns in types_of(layout):
            # In other records than rows, `start` is the number of the cell.
            unused = ("start", "length", "path") if columns is layout.columns else ("length", "path")
            for column in columns:
                for setting in (name for name in unused if getattr(column, name) is not None):
                    yield (
                        f"the field {column.names[0]} of {owner} has a `{setting}`, which a workbook does not use",
                        "Remove it.",
                    )
            if match and match.path is not None:
                yield f"the `match` of {owner} has a `path`, which is for JSON and XML", "Use `text` and `start`."

    @property
    def needs_heading(self) -> bool:
        return self.header != "none"
