"""The programme's own kinds of activity."""

from collections import Counter
from decimal import Decimal
from typing import Literal, Self

import polars as pl
from pydantic import Field, field_validator, model_validator

from feedport import values
from feedport.core.settings import Settings
from feedport.values.patterns import is_regex

NUMBERS = ("integer", "number")
SETTINGS_OF_TYPES = {"allowed": ("string", *NUMBERS), "pattern": ("string",), "minimum": NUMBERS, "maximum": NUMBERS}


class Attribute(Settings):
    """One thing that an activity of this type may say."""

    name: str = Field(min_length=1, max_length=100, description="A field fills it by the target `attributes.NAME`.")
    type: Literal["string", "integer", "number", "boolean", "date", "json"] = Field(
        "string", description="`number` is an exact decimal, and `json` a JSON object."
    )
    required: bool = Field(False, description="Reject an activity that lacks it.")
    allowed: list[str] | None = Field(None, min_length=1, description="The only values that it may have.")
    pattern: str | None = Field(None, description="A regular expression that the whole value must match.")
    minimum: Decimal | None = Field(None, max_digits=28, decimal_places=10, description="The lowest value.")
    maximum: Decimal | None = Field(None, max_digits=28, decimal_places=10, description="The highest value.")
    comments: str | None = Field(None, description="Notes for people.")

    @field_validator("pattern")
    @classmethod
    def _is_a_regex(cls, pattern: str | None) -> str | None:
        if pattern is not None and not is_regex(pattern):
            raise ValueError("this is not a regular expression, or it has look-around. Correct it")
        return pattern

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for setting, types in SETTINGS_OF_TYPES.items():
            if getattr(self, setting) is not None and self.type not in types:
                raise ValueError(f"`{setting}` needs the type {' or '.join(types)}. Set `type`, or remove it")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("`minimum` is above `maximum`. Swap them")
        if self.allowed and self.choices().has_nulls():
            raise ValueError(f"`allowed` has a value that is no {self.type}. Correct it")
        return self

    def choices(self) -> pl.Series:
        allowed = pl.Series(self.allowed, dtype=pl.String).str.strip_chars().str.normalize("NFC")
        return values.parse_as(self.type, allowed, "UTC", ".").values


class ActivityTypeSettings(Settings):
    attributes: list[Attribute] = Field([], max_length=200, description="What an activity of this type may say.")

    @field_validator("attributes")
    @classmethod
    def _have_their_own_names(cls, attributes: list[Attribute]) -> list[Attribute]:
        for name, count in Counter(attribute.name for attribute in attributes).items():
            if count > 1:
                raise ValueError(f"{count} attributes have the name {name}. Give each its own")
        return attributes
