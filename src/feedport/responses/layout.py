"""What a response file looks like."""

from typing import Literal, Self

from pydantic import Field, model_validator

from feedport.core.settings import Settings
from feedport.formats.delimited.settings import Separator
from feedport.formats.text import Encoding
from feedport.responses.columns import MAX_LENGTH, ResponseColumn


def _usual_columns() -> list[ResponseColumn]:
    added = {"success": "status", "errorCode": "code", "errorMessage": "message"}
    columns = [{"source": "input"}, *({"name": name, "source": source} for name, source in added.items())]
    return [ResponseColumn.model_validate(column) for column in columns]


class ResponseRecord(Settings):
    """One record about the whole file."""

    columns: list[ResponseColumn] = Field(min_length=1, max_length=1000, description="Its values, in order.")


class Rejection(Settings):
    """The answer to a file that is refused as a whole."""

    send: bool = Field(True, description="When off, a refused file gets no answer.")
    status: str = Field("REJECTED", min_length=1, description="What the source `status` says here.")
    records: list[ResponseRecord] = Field(
        [], max_length=100, description="By default, the status, a code, the file's name and the full reason."
    )

    @model_validator(mode="after")
    def _is_sent_if_laid_out(self) -> Self:
        if self.records and not self.send:
            raise ValueError("these `records` would never be sent. Remove them, or `send`")
        return self


class ResponseLayout(Settings):
    """Header records, a record for each row in order, and footer records. What is not set follows the input."""

    format: Literal["delimited", "fixed"] | None = Field(
        None, description="By default `fixed` for a fixed-width input, and `delimited` for any other."
    )
    header_records: list[ResponseRecord] = Field([], max_length=100, description="Records that come first.")
    column_names: bool | None = Field(
        None, description="Delimited: whether a row of names stands above the rows. By default, as in the input."
    )
    columns: list[ResponseColumn] = Field(
        default_factory=_usual_columns,
        min_length=1,
        max_length=2000,
        description="A row's record. By default the input, then `success`, `errorCode` and `errorMessage`.",
    )
    footer_records: list[ResponseRecord] = Field([], max_length=100, description="Records that come last.")
    rejection: Rejection = Field(default_factory=Rejection, description="The answer to a refused file.")
    rows: Literal["all", "failures"] = Field("all", description="Which rows get a line.")
    success: str = Field("Y", description="The status of a row that posted.")
    failure: str = Field("N", description="The status of a row that did not.")
    encoding: Encoding | None = Field(None, description="By default that of a text input, and otherwise UTF-8.")
    line_end: Literal["lf", "crlf", "none"] | None = Field(
        None, description="`none` is for fixed-width records. By default `lf`, or `none` if the input has none."
    )
    separator: Separator | None = Field(None, description="Delimited: by default the input's, or a comma.")
    quoting: Literal["always", "needed"] | None = Field(
        None, description="Delimited: when text is quoted. By default `always`, unless the input has no quoting."
    )
    unit: Literal["characters", "bytes"] | None = Field(
        None, description="Fixed-width: what lengths count. By default as in the input, or characters."
    )
    record_length: int | None = Field(
        None,
        ge=1,
        le=100 * MAX_LENGTH,
        description="Fixed-width: fill every record with spaces to this length. With no line ends, the longest's.",
    )


class MappedCode(Settings):
    """How a partner is told of one of Feedport's codes. The run's own counts and outcomes do not change."""

    code: str | None = Field(None, description="The partner's code. Feedport's own, by default.")
    message: str | None = Field(None, description="The partner's message. Feedport's own, by default.")
    success: bool = Field(False, description="Give the row the status of a success.")
