"""A template's fields."""

from collections.abc import Sequence
from typing import Literal, Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from feedport import values
from feedport.core.columns import Column
from feedport.core.settings import Settings

SETTINGS_OF_TYPES = {
    "date_format": ("date",),
    "decimal_mark": ("integer", "number"),
    "decimals": ("number",),
    "multiplier": ("integer", "number"),
    "generate": ("string",),
}


class Generated(Settings):
    """A prefix, then the SHA-256 of the row's parsed values. So the same row always gets the same text."""

    prefix: str = Field("", description="The text to start with.")
    prefix_with: dict[str, str] = Field({}, description="Other prefixes, each for rows with a value in some field.")


class InputField(Settings):
    """One value of a row."""

    name: str = Field(min_length=1, max_length=100, description="The field's name in messages and in `feedport check`.")
    column: str | None = Field(None, description="The column's name in the header, if it is not the field's.")
    aliases: list[str] = Field([], description="Other names that the header may use.")
    start: int | None = Field(None, ge=1, description="Where it starts in a fixed-width record, from 1.")
    length: int | None = Field(None, ge=1, description="How long it is in a fixed-width record.")
    path: str | None = Field(None, description="Where it is in a JSON or XML record, if not under its column's name.")
    target: str | None = Field(None, description="The field of the process that this one fills.")
    type: Literal["string", "integer", "number", "boolean", "date", "json"] = Field(
        "string", description="`number` is an exact decimal, and `json` a JSON object."
    )
    required: bool = Field(False, description="Reject a row in which the field is empty and has no default.")
    default: str | None = Field(None, description="The value of an empty cell, spelt as a file would spell it.")
    pattern: str | None = Field(None, description="A regular expression that the whole cell must match.")
    unique_key: bool = Field(False, description="Part of what identifies a row, so that it posts once.")
    generate: Generated | None = Field(None, description="Make up a reference for a row that has none.")
    from_file: bool = Field(True, description="When off, the field has no column and always takes its default.")
    trim: bool = Field(True, description="Drop white space around a text.")
    date_format: str | None = Field(None, description="A Java date pattern, such as `dd/MM/yyyy HH:mm`.")
    decimal_mark: Literal[".", ","] | None = Field(None, description="Settles what `1.234` and `1,234` mean.")
    decimals: int | None = Field(None, ge=0, le=10, description="The most decimal places. Nothing is ever rounded.")
    multiplier: int | None = Field(None, ge=-(10**9), le=10**9, description="Multiplies the value: 100 gives cents.")
    sensitive: bool = Field(False, description="Show only the end of the value in reasons.")
    comments: str | None = Field(None, description="Notes for people.")

    @field_validator("default")
    @classmethod
    def _is_a_value(cls, default: str | None) -> str | None:
        # An empty default would pass for a value in a required field.
        return default if default and default.strip() else None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for setting, types in SETTINGS_OF_TYPES.items():
            if getattr(self, setting) is not None and self.type not in types:
                raise ValueError(f"`{setting}` needs the type {' or '.join(types)}. Set `type`, or remove it")
        if self.multiplier == 0:
            raise ValueError("a `multiplier` of 0 makes every value 0. Give another, or remove it")
        if not self.from_file and self.default is None and not self.generate:
            raise ValueError("a field that is not from the file has no value. Give it a `default`")
        if not self.from_file and self.unique_key and not self.generate:
            raise ValueError("a key is made of what the file holds. Remove `unique_key`")
        if self.generate and self.default is not None:
            raise ValueError("`generate` and `default` both fill an empty cell. Remove one")
        return self

    def parse(self, text: pl.Series, zone: str) -> values.Parsed:
        match self.type:
            case "integer":
                return values.parse_integer(text, decimal_mark=self.decimal_mark)
            case "number":
                return values.parse_number(text, decimal_mark=self.decimal_mark, decimals=self.decimals)
            case "boolean":
                return values.parse_boolean(text)
            case "date":
                return values.parse_date(text, pattern=self.date_format, zone=zone)
            case "json":
                return values.parse_json_object(text)
            case "string":
                return values.Parsed(text, None)

    def as_text(self, value: pl.Expr) -> pl.Expr:
        """A value as people read it."""
        if self.type == "date":
            return value.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        if self.type == "number" and self.decimals is not None:
            return value.cast(pl.Decimal(38, self.decimals)).cast(pl.String)
        return plain_number(value) if self.type == "number" else value.cast(pl.String)


def columns_of(fields: Sequence[InputField]) -> dict[str, Column]:
    """The columns that the fields take from the file, in order, under the fields' names."""
    return {field.name: _column(field) for field in fields if field.from_file}


def _column(field: InputField) -> Column:
    needed = (field.required and field.default is None) or (field.unique_key and not field.generate)
    names = (field.column or field.name, *field.aliases)
    return Column(names, needed, field.type, field.start, field.length, field.path)


def plain_number(value: pl.Expr) -> pl.Expr:
    """A decimal with no zeros at the end of its fraction."""
    return value.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
