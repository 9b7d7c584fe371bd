"""A column with all that it left unsaid filled in from its source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from feedport.formats.base import Format
from feedport.formats.fixed.settings import FixedSettings, end_of
from feedport.mapping.fields import InputField, columns_of, item_name
from feedport.mapping.transforms.base import NUMBERS
from feedport.responses.columns import ResponseColumn, Type

# The targets that hold words for people. Any other text may be a reference, which must not be cut into another.
PROSE = ("description", "name", "firstName", "lastName", "address", "city")


class InputRecord(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def role(self) -> str: ...

    @property
    def fields(self) -> Sequence[InputField]: ...


@dataclass(frozen=True)
class Subject:
    """The files that a response answers."""

    format: Format
    fields: Sequence[InputField]
    records: Sequence[InputRecord]

    @cached_property
    def named(self) -> dict[str, InputField]:
        """With the fields of each item of an array."""
        items = (
            (array, n + 1, child) for array in self.fields for n in range(array.count or 0) for child in array.fields
        )
        return {field.name: field for field in self.fields} | {item_name(*item): item[2] for item in items}

    @cached_property
    def width(self) -> int | None:
        """Of a row, if rows are fixed-width."""
        if not isinstance(self.format, FixedSettings):
            return None
        rows = [self.fields, *(record.fields for record in self.records if record.role == "body")]
        return self.format.width or max((end_of(c) for fields in rows for c in columns_of(fields).values()), default=1)

    def field_of(self, column: ResponseColumn) -> InputField | None:
        if column.source != "file":
            return self.named.get(column.field or "")
        return next((f for r in self.records for f in r.fields if f"{r.name}.{f.name}" == column.field), None)


@dataclass(frozen=True)
class Slot:
    column: ResponseColumn
    length: int | None = None
    field: InputField | None = None

    @property
    def source(self) -> str:
        return self.column.source

    @property
    def own_type(self) -> Type:
        """What the source gives."""
        if self.source in ("line", "run_id", "count", "records"):
            return "integer"
        if self.source == "sum":
            return "number" if self.field and self.field.type == "number" else "integer"
        if self.field and (self.source != "cell" or self.column.asked_type not in (None, "string")):
            return next((own for own in ("integer", "number", "date") if own == self.field.type), "string")
        return "date" if self.source == "run_date" else "string"

    @property
    def type(self) -> Type:
        if self.column.spells_a_number and not self.column.type and self.own_type in NUMBERS:
            return self.own_type
        return self.column.asked_type or self.own_type

    @property
    def places(self) -> int | None:
        """None for as many as the value has."""
        if self.column.places is not None:
            return self.column.places
        return 0 if self.type == "integer" else self.field.decimals if self.field else None

    @property
    def is_right(self) -> bool:
        if self.column.align:
            return self.column.align == "right"
        return self.type in NUMBERS or (self.column.type is None and self._holds(*NUMBERS))

    @property
    def pad(self) -> str:
        return self.column.pad or ("0" if self.type in NUMBERS and self.is_right else " ")

    @property
    def may_be_cut(self) -> bool:
        is_text = self.type == self.own_type == "string" and not self._holds(*NUMBERS, "date")
        return is_text and self.source not in ("status", "code", "result_id")

    @property
    def is_cut(self) -> bool:
        if self.column.cut is not None:
            return self.column.cut
        if self.source == "input":
            return self.column.length is None
        is_prose = self.field is not None and self.field.target in PROSE and not self.field.unique_key
        return self.may_be_cut and (is_prose or self.source in ("message", "reason"))

    @property
    def summed(self) -> str | None:
        """For a sum, the name of what it adds in an echo."""
        return f"{self.column.of} {self.column.field}" if self.source == "sum" else None

    def kept_digits(self, is_negative: bool = False) -> int:
        """Of a hash total."""
        return self.column.digits or (self.length or 0) - self.marks(is_negative)

    def marks(self, is_negative: bool = False) -> int:
        """The places that a number's sign and decimal mark take."""
        has_sign = self.column.sign in ("leading", "trailing") or (self.column.sign is None and is_negative)
        return has_sign + (bool(self.places) and self.column.implied_decimals is None)

    def _holds(self, *types: str) -> bool:
        return self.field is not None and self.field.type in types
