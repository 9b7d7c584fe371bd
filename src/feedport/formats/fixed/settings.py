import codecs
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import BinaryIO, ClassVar, Literal, Self

from pydantic import Field, model_validator

from feedport.core.columns import Column
from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.kinds import filled_by_kinds, types_of
from feedport.formats.layout import Layout, Match
from feedport.formats.rows import Reader
from feedport.formats.text import Encoding

# The longest record that a mainframe writes.
WIDEST = 32_760
# In these, a character takes the same bytes wherever it stands, and an ASCII one takes one.
MULTIBYTE = "utf-8 utf-8-sig shift_jis cp932 euc_jp gb2312 gbk gb18030 big5 cp950 euc_kr cp949".split()  # noqa: SIM905


class FixedSettings(Format):
    """A text file in which each value has its own place in the record."""

    spelling: ClassVar[tuple[str, ...]] = ("encoding", "unit")

    type: Literal["fixed"] = "fixed"
    encoding: Encoding = Field(
        "utf-8", description="Any Python text codec, such as `cp037` for EBCDIC. A byte-order mark is skipped."
    )
    width: int | None = Field(
        None,
        ge=1,
        le=WIDEST,
        description="The length of the longest type of record. Text past it rejects the row. "
        "By default, a row ends with its last field.",
    )
    unit: Literal["characters", "bytes"] = Field("characters", description="What `width`, `start` and `length` count.")
    line_ends: Literal["lines", "none", "either"] = Field(
        "lines",
        description="With `none`, a record ends after `width`. `either` takes a file to have none if there is none "
        "after its first record.",
    )
    trailing_blanks: Literal["optional", "required"] = Field(
        "optional",
        description="Whether a record may end before its last field does. "
        "One that ends inside a number or a date is always rejected.",
    )
    end_mark: bool = Field(True, description="Skip the character 1A, which some programs put at the end of a file.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.line_ends != "lines" and not self.width:
            raise ValueError("without line ends, only its width tells where a record ends. Set `width`")
        if self.unit == "bytes" and not counts_in_bytes(self.encoding):
            raise ValueError(f"a field of {self.encoding} cannot be cut out by bytes. Set `unit` to characters")
        return self

    @property
    def has_wide_characters(self) -> bool:
        """Whether a character may take several places."""
        return self.unit == "bytes" and self.encoding in MULTIBYTE

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        from feedport.formats.fixed.reader import FixedReader

        return FixedReader(source, self, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        # A field that only rows of other layouts have needs no place in ordinary ones.
        filled = filled_by_kinds(layout)
        own = [c for n, c in enumerate(layout.columns) if c.start or c.length or c.path or n not in filled]
        for owner, match, columns in types_of(replace(layout, columns=own)):
            yield from self._column_faults(owner, columns)
            yield from self._match_faults(owner, match) if match else ()

    def _column_faults(self, owner: str, columns: Sequence[Column]) -> Iterator[Fault]:
        for column in columns:
            field = f"the field {column.names[0]} of {owner}"
            if column.path is not None:
                yield f"{field} has a `path`, which is for JSON and XML", "Remove it."
            if not column.start or not column.length:
                yield f"{field} has no place in a fixed-width record", "Give it a `start` and a `length`."
            elif end_of(column) > (self.width or WIDEST):
                yield f"{field} ends at {end_of(column)}, past the width of {self.width or WIDEST}", "Move it."
        placed = sorted((column for column in columns if column.start and column.length), key=end_of)
        for first, second in pairwise(placed):
            if (second.start or 0) <= end_of(first):
                names = f"{first.names[0]} and {second.names[0]}"
                yield f"the fields {names} of {owner} overlap", "Correct `start` or `length`. Places count from 1."

    def _match_faults(self, owner: str, match: Match) -> Iterator[Fault]:
        if match.path is not None:
            yield f"the `match` of {owner} has a `path`, which is for JSON and XML", "Use `text` and `start`."
        if match.start + len(match.text or "") - 1 > (self.width or WIDEST):
            yield f"the `match` of {owner} is past the width of {self.width or WIDEST}", "Correct its `start`."


def end_of(column: Column) -> int:
    return (column.start or 1) + (column.length or 0) - 1


def counts_in_bytes(encoding: str) -> bool:
    """Whether its text can be cut into fields by bytes."""
    decoder = codecs.getincrementaldecoder(encoding)
    try:
        return encoding in MULTIBYTE or all(len(decoder("replace").decode(bytes([byte]))) == 1 for byte in range(256))
    except UnicodeError:
        return False
