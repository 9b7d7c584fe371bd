"""Transforms that find a text in a table: the template's own, or reference data."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Literal

import polars as pl
from pydantic import Field

from feedport.core.errors import Fault
from feedport.core.index import Index
from feedport.mapping.transforms.base import Context, Inputs, Step, Transform, as_result, of_other_types
from feedport.values import Parsed
from feedport.values.readers import merge, refused

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

FIELD = "The field whose value is looked for. By default, this field's cell."
# The other types whose values have one spelling.
SPELT = {"integer": "^(0|-?[1-9][0-9]*)$", "boolean": "^(true|false)$"}


class Table:
    """A text that it does not have gives nothing if the field has a default, and else is refused."""

    def __init__(self, keys: pl.Series, results: Parsed, field: "InputField", unlisted: str) -> None:
        self._index, self._results = Index(keys), results
        self._unlisted = unlisted if field.default is None else None

    def find(self, text: pl.Series) -> Parsed:
        rows, why = self._index.find(text), self._results.why
        found = Parsed(self._results.values.gather(rows), None if why is None else why.gather(rows))
        if self._unlisted is None:
            return found
        return merge(found, Parsed(found.values, refused(rows.is_null() & text.is_not_null(), self._unlisted).why))


class MappingTransform(Transform):
    """Replaces a text by another value. One that is not listed takes the field's default, or else fails."""

    type: Literal["mapping"] = "mapping"
    values: dict[str, str | None] = Field(min_length=1, max_length=10_000, description="Each text, and what it gives.")
    field: str | None = Field(None, description=FIELD)
    ignore_case: bool = Field(False, description="Take `gold` for `Gold`.")

    def reads(self, own: str) -> list[str]:
        return [self.field or own]

    def faults(self, field: "InputField", types: Mapping[str, str]) -> Iterator[Fault]:
        if (why := self._results(field, "UTC").why) is not None:
            first = why.is_not_null().arg_max() or 0
            cause, _, remedy = why[first].partition(". ")
            yield f"for {list(self.values)[first]!r}, {cause}", remedy
        keys = self._keys()
        for text in pl.Series(list(self.values)).filter(keys.is_duplicated()).head(1):
            yield f"the mapping lists {text!r} twice", "Keep one."
        name = self.field or field.name
        yield from of_other_types(types, [name], ("string", *SPELT))
        for text in keys.filter(~keys.str.contains(SPELT.get(types[name], ""))).head(1):
            yield f"the value of {name} is never spelt {text!r}", f"Write it as `feedport check` prints {name}."
        if (keys == "").any():
            yield "the mapping lists the empty text", "Give the field a `default` instead."

    def step(self, field: "InputField", context: Context) -> Step:
        unlisted = "the value is not one that the template lists. Send a listed one."
        table = Table(self._keys(), self._results(field, context.zone), field, unlisted)
        return lambda inputs, _: table.find(self._folded(inputs[self.field or field.name].text()))

    def _keys(self) -> pl.Series:
        return self._folded(pl.Series(list(self.values)).str.strip_chars().str.normalize("NFC"))

    def _folded(self, text: pl.Series) -> pl.Series:
        return text.str.to_lowercase() if self.ignore_case else text

    def _results(self, field: "InputField", zone: str) -> Parsed:
        return as_result(field, pl.Series(list(self.values.values()), dtype=pl.String), zone, field.decimal_mark or ".")


class LookupTransform(Transform):
    """Finds a code in reference data. One that is unknown or inactive takes the field's default, or else is `NF`."""

    type: Literal["lookup"] = "lookup"
    kind: str = Field(min_length=1, description="The kind of reference data, such as `store`.")
    attribute: str | None = Field(None, min_length=1, description="The attribute to give. By default, the name.")
    field: str | None = Field(None, description=FIELD)

    @property
    def not_found(self) -> str:
        return f"no active {self.kind} has this code. Correct it, or have it added to the reference data."

    def reads(self, own: str) -> list[str]:
        return [self.field or own]

    def step(self, field: "InputField", context: Context) -> Step:
        active = context.references(self.kind).filter("active")
        texts = active["name"]
        if self.attribute:
            texts = active["attributes"].str.json_decode(pl.Struct({self.attribute: pl.String})).struct.unnest()[:, 0]
        table = Table(
            active["code"], as_result(field, texts, context.zone, field.decimal_mark or "."), field, self.not_found
        )

        def look_up(inputs: Inputs, count: int) -> Parsed:
            return table.find(inputs[self.field or field.name].text())

        return look_up
