"""Transforms that write a text, which is then read as their field's type."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from feedport.expressions import ExpressionText, Reading, compiled
from feedport.mapping.transforms.base import NUMBERS, Context, Inputs, Step, Transform, as_result, texts_of
from feedport.values import Parsed
from feedport.values.readers import keep, merge

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

WITH_MILLISECONDS = "%Y-%m-%dT%H:%M:%S%.3fZ"


class JoinTransform(Transform):
    """Strings fields together. The result is empty if they all are."""

    type: Literal["join"] = "join"
    fields: list[str] = Field(min_length=1, max_length=100, description="The fields, in order.")
    separator: str | list[str] = Field("", description="What goes between two fields, or a list with one for each gap.")
    skip_empty: bool = Field(False, description="Leave out an empty field's separator too.")

    @model_validator(mode="after")
    def _fills_the_gaps(self) -> Self:
        if isinstance(self.separator, list) and len(self.separator) != len(self.fields) - 1:
            raise ValueError(f"there are {len(self.fields) - 1} gaps between the fields. List a separator for each")
        return self

    def reads(self, own: str) -> list[str]:
        return self.fields

    def step(self, field: "InputField", context: Context) -> Step:
        def join(inputs: Inputs, count: int) -> Parsed:
            texts = pl.DataFrame({str(n): inputs[name].text() for n, name in enumerate(self.fields)})
            return as_result(field, texts.select(self._joined()).to_series(), context.zone, field.decimal_mark)

        return join

    def _joined(self) -> pl.Expr:
        gaps = self.separator if isinstance(self.separator, list) else [self.separator] * (len(self.fields) - 1)
        parts, has_begun = [pl.col("0")], pl.col("0").is_not_null()
        for n, gap in enumerate(gaps, 1):
            is_there = pl.col(str(n)).is_not_null()
            parts += [
                pl.when(has_begun & is_there).then(pl.lit(gap)) if self.skip_empty else pl.lit(gap),
                pl.col(str(n)),
            ]
            has_begun |= is_there
        return pl.when(has_begun).then(pl.concat_str(parts, ignore_nulls=True))


class DateTransform(Transform):
    """Reads the cell as a date, by the field's `date_format`, and gives ISO 8601 in UTC, with milliseconds."""

    takes: ClassVar[str] = "date"
    gives: ClassVar[tuple[str, ...]] = ("date", "string")

    type: Literal["date"] = "date"

    def reads(self, own: str) -> list[str]:
        return [own]

    def step(self, field: "InputField", context: Context) -> Step:
        def convert(inputs: Inputs, count: int) -> Parsed:
            dates = inputs[field.name].values
            return Parsed(dates if field.type == "date" else dates.dt.to_string(WITH_MILLISECONDS), None)

        return convert


class ExpressionTransform(Transform):
    """Gives the result of an expression, read as the field's type."""

    type: Literal["expression"] = "expression"
    expression: ExpressionText = Field(description="A text with `${...}`, or `const{}`, `hdr{}` or `exp{}`.")

    def reads(self, own: str) -> list[str]:
        return sorted(compiled(self.expression).names)

    def step(self, field: "InputField", context: Context) -> Step:
        expression = compiled(self.expression)
        # A computed 1.125 is a decimal. A piece of a cell that reads so may be thousands.
        mark = field.decimal_mark if expression.is_text and expression.names else "."
        # Whether it may copy a number's cell, which then keeps the value that it has in its own field.
        copies = expression.is_text and field.type in NUMBERS

        def evaluate(inputs: Inputs, count: int) -> Parsed:
            rows = texts_of(inputs, count)
            written = expression.text(rows, context.started_at)
            if copies and any(Reading.NUMBER.column(name) in rows for name in inputs):
                digits = expression.digits(rows, context.started_at)
                others = as_result(field, keep(written.values, digits.is_null()), context.zone, mark)
                result = merge(as_result(field, digits, context.zone, "."), others)
            else:
                result = as_result(field, written.values, context.zone, mark)
            if written.why is None:
                return result
            return merge(Parsed(result.values, "the expression fails. " + written.why), result)

        return evaluate
