"""The records of a file other than its ordinary rows, and the totals that they state."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from feedport.core.columns import Column
from feedport.core.settings import Settings
from feedport.expressions import ExpressionText
from feedport.formats.layout import Kind, Match
from feedport.mapping.fields import InputField, columns_of

Role = Literal["header", "batch_header", "body", "detail", "batch_footer", "footer", "filler"]
OF_FILE, OF_BATCH = ("header", "footer"), ("batch_header", "batch_footer")
ALL = "all"


class Total(Settings):
    """A figure that the file's records must bear out, or in a batch's header or footer, that batch's."""

    count: list[str] = Field(
        [], description="Count records of these types. `body` is every row, and `all` every record but fillers."
    )
    sum: str | None = Field(None, description="Add up this field of the rows, or `RECORD.FIELD`, as the file has it.")
    when: ExpressionText | None = Field(None, description="An expression. Only records for which it is true count.")
    truncate: bool = Field(False, description="Compare only as many digits from the right as the field is long.")
    digits: int | None = Field(None, ge=1, le=18, description="With `truncate`: that many digits instead.")

    @model_validator(mode="after")
    def _is_one_figure(self) -> Self:
        if bool(self.count) == (self.sum is not None):
            raise ValueError("a total is a `count` or a `sum`. Set one of them")
        if self.when and (len(self.count) > 1 or ALL in self.count):
            raise ValueError("`when` goes with one type of record. Count one, or remove it")
        if self.digits and not self.truncate:
            raise ValueError("`digits` goes with `truncate`. Set that too, or remove it")
        return self


class RecordField(InputField):
    """A value of a header, a footer or the like. It has every setting of a row's field, and one more."""

    total: Total | None = Field(None, description="What the value must equal.")


class RecordType(Settings):
    """One type of record. A record is of the first type that it matches."""

    name: str = Field(pattern=r"^[A-Za-z_]\w*$", max_length=100, description="Rows name its fields as `NAME.FIELD`.")
    role: Role = Field(
        description="`body` is a row in another layout: its fields only give places to the template's own, "
        "and one whose name starts with `_` is skipped. "
        "A `detail` follows a row, and is counted but not answered. A `filler` is skipped."
    )
    match: Match = Field(description="How to tell it.")
    required: bool = Field(True, description="Whether a file or a batch without this header or footer is wrong.")
    may_be_empty: bool = Field(False, description="Whether a batch with this header may have no rows.")
    fields: list[RecordField] = Field([], max_length=1000, description="Its values, in order.")

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        if self.may_be_empty and self.role != "batch_header":
            raise ValueError("`may_be_empty` goes with the role batch_header. Remove it")
        if not self.required and self.role not in (*OF_FILE, "batch_footer"):
            raise ValueError("`required` goes with the roles header, footer and batch_footer. Remove it")
        if self.fields and self.role == "filler":
            raise ValueError("a filler is not read. Remove its `fields`")
        if self.totals and self.role not in (*OF_FILE, *OF_BATCH):
            raise ValueError("only a header or a footer states a `total`. Remove it, or change the `role`")
        if self.match == Match(line="last") and self.role != "body" and not self.totals:
            raise ValueError(
                "the last row of a file that was cut short would pass for it. Give it a `total` or a `text`"
            )
        return self

    @property
    def totals(self) -> list[tuple[RecordField, Total]]:
        return [(field, field.total) for field in self.fields if field.total]

    def kind(self, body: Mapping[str, Column]) -> Kind:
        """What a reader needs to know of it, given the rows' columns."""
        own = columns_of(self.fields)
        if self.role != "body":
            return Kind(self.name, self.match, list(own.values()), role=self.role)
        typed = [replace(column, type=body[name].type) if name in body else column for name, column in own.items()]
        return Kind(self.name, self.match, typed, [list(body).index(name) if name in body else None for name in own])

    @property
    def value_names(self) -> dict[str, str]:
        """What rows call each field, with the field's own name."""
        return {f"{self.name}.{field.name}": field.name for field in self.fields}


class Numbering(Settings):
    """Files are numbered, and each must follow the one before. An integration's first file may have any number."""

    source: str = Field(description="Where the number is: `RECORD.FIELD` of a header or footer, or `filename.CAPTURE`.")
    highest: int | None = Field(None, gt=1, lt=10**18, description="The number after which the count starts again.")
    lowest: int = Field(1, ge=0, le=1, description="The number that follows `highest`.")

    def after(self, number: int) -> int:
        return self.lowest if number == self.highest else number + 1

    def is_later(self, number: int, than: int) -> bool:
        if self.highest is None:
            return number > than
        size = self.highest - self.lowest + 1
        return 0 < (number - than) % size <= size // 2
