"""What a response file looks like."""

from typing import Literal, Self

from pydantic import Field, model_validator

from feedport.core.settings import Settings
from feedport.formats.delimited.settings import Separator


class ResponseColumn(Settings):
    """One column of a response, or, for `input`, all the columns that came."""

    name: str | None = Field(None, description="The name in the header. The field's or the source's, by default.")
    source: Literal["input", "cell", "value", "constant", "status", "code", "message", "reason", "line"] = Field(
        description="`input` echoes every cell, and `cell` one field's. `value` is a field as it was read, with any "
        "default or generated reference. `message` is short; `reason` gives the value, the cause and the remedy."
    )
    field: str | None = Field(None, description="The field, for `cell` and `value`.")
    text: str | None = Field(None, description="The text, for `constant`.")

    @model_validator(mode="after")
    def _has_its_setting(self) -> Self:
        if (self.field is not None) != (self.source in ("cell", "value")):
            raise ValueError("`field` goes with the sources cell and value. Give both or neither")
        if (self.text is not None) != (self.source == "constant"):
            raise ValueError("`text` goes with the source constant. Give both or neither")
        return self


def _usual_columns() -> list[ResponseColumn]:
    added = {"success": "status", "errorCode": "code", "errorMessage": "message"}
    columns = [{"source": "input"}, *({"name": name, "source": source} for name, source in added.items())]
    return [ResponseColumn.model_validate(column) for column in columns]


class ResponseLayout(Settings):
    """A delimited file with a line for each row, in order. It has the input's quote, escape and encoding."""

    columns: list[ResponseColumn] = Field(
        default_factory=_usual_columns,
        min_length=1,
        description="By default the input, then `success`, `errorCode` and `errorMessage`.",
    )
    rows: Literal["all", "failures"] = Field("all", description="Which rows get a line.")
    header: bool | None = Field(None, description="Whether there is a header. By default, as in the input.")
    separator: Separator | None = Field(None, description="By default, that of the template's format.")
    quoting: Literal["always", "needed"] | None = Field(
        None, description="When text is quoted. By default `always`, unless the input has no quoting."
    )
    success: str = Field("Y", description="The status of a row that posted.")
    failure: str = Field("N", description="The status of a row that did not.")


class MappedCode(Settings):
    """How a partner is told of one of Feedport's codes. The run's own counts and outcomes do not change."""

    code: str | None = Field(None, description="The partner's code. Feedport's own, by default.")
    message: str | None = Field(None, description="The partner's message. Feedport's own, by default.")
    success: bool = Field(False, description="Give the row the status of a success.")
