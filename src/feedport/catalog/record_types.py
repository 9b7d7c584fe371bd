"""The records of a file other than its ordinary rows, and the totals that they state."""

from typing import Literal, Self

from pydantic import Field, model_validator

from feedport.core.settings import Settings
from feedport.formats.layout import BODY, Match
from feedport.mapping.fields import InputField

Role = Literal["header", "batch_header", "body", "detail", "batch_footer", "footer", "filler"]
# Names that mean something else where a field or an expression names a value.
RESERVED = (BODY, "filename", "record")


class Total(Settings):
    """A figure that the file's records must bear out, or in a batch's header or footer, that batch's."""

    count: list[str] = Field(
        [], description="Count records of these types. `body` is every row, and `all` every record but fillers."
    )
    sum: str | None = Field(None, description="Add up this field of the rows, or `RECORD.FIELD`, as the file has it.")
    when: str | None = Field(None, description="An expression. Only records for which it is true count.")
    truncate: bool = Field(False, description="Compare only as many digits from the right as the field is long.")
    digits: int | None = Field(None, ge=1, le=18, description="With `truncate`: that many digits instead.")

    @model_validator(mode="after")
    def _is_one_figure(self) -> Self:
        if bool(self.count) == (self.sum is not None):
            raise ValueError("a total is a `count` or a `sum`. Set one of them")
        if self.when and len(self.count) > 1:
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
        description="`body` is a row in another layout: its fields only give places to the template's own. "
        "A `detail` follows a row, and is counted but not answered. A `filler` is skipped."
    )
    match: Match = Field(description="How to tell it.")
    required: bool = Field(True, description="Whether a file or a batch without this header or footer is wrong.")
    fields: list[RecordField] = Field([], max_length=1000, description="Its values, in order.")
