"""What the steps of an expression hand to each other: a column of one type, which reads as others where needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl

from feedport.expressions.readings import Reading
from feedport.expressions.series import compute, either, is_blank, one, pick


class Operand:
    @property
    def text(self) -> pl.Series:
        raise NotImplementedError

    @property
    def truth(self) -> pl.Series:
        """Never null."""
        return self.read_as(Reading.TRUTH).str.to_lowercase().eq_missing("true")

    def reading(self, kind: Reading) -> pl.Series:
        return one(None)

    def read_as(self, kind: Reading) -> pl.Series:
        """The reading where there is one, and elsewhere the text."""
        return self.text if is_blank(reading := self.reading(kind)) else either(reading, self.text)

    def unless(self, where: pl.Series, other: Self) -> "Operand":
        """This, with another operand of its type in some rows."""
        return as_texts(where, other, self)


@dataclass(frozen=True, eq=False)
class Text(Operand):
    values: pl.Series
    readings: Mapping[Reading, pl.Series] = field(default_factory=dict)

    @property
    def text(self) -> pl.Series:
        return self.values

    def reading(self, kind: Reading) -> pl.Series:
        return self.readings.get(kind, one(None))


@dataclass(frozen=True, eq=False)
class Flag(Operand):
    """Null counts as false."""

    values: pl.Series

    @property
    def text(self) -> pl.Series:
        return self.truth.cast(pl.String)

    @property
    def truth(self) -> pl.Series:
        return self.values.fill_null(False) if self.values.has_nulls() else self.values

    def unless(self, where: pl.Series, other: Self) -> "Flag":
        return Flag(pick(where, other.values, self.values))


@dataclass(frozen=True, eq=False)
class Number(Operand):
    """The numbers of `${}`. `double` has them all, and `whole` those that are whole, exactly."""

    whole: pl.Series
    double: pl.Series

    @classmethod
    def of_wholes(cls, wholes: pl.Series) -> Self:
        return cls(wholes.cast(pl.Int64), wholes.cast(pl.Float64))

    @classmethod
    def of_doubles(cls, doubles: pl.Series) -> Self:
        return cls(one(None, pl.Int64), doubles)

    @property
    def is_whole(self) -> bool:
        return len(self.whole) == len(self.double) and self.whole.null_count() == self.double.null_count()

    @cached_property
    def text(self) -> pl.Series:
        if self.is_whole:
            return self.whole.cast(pl.String)
        # Minus zero is no amount.
        doubles = compute(lambda x: pl.when(x == 0).then(0.0).otherwise(x).cast(pl.String), self.double)
        return doubles if is_blank(self.whole) else either(self.whole.cast(pl.String), doubles)

    def unless(self, where: pl.Series, other: Self) -> "Number":
        return Number(pick(where, other.whole, self.whole), pick(where, other.double, self.double))


@dataclass(frozen=True, eq=False)
class Instant(Operand):
    milliseconds: pl.Series

    @property
    def text(self) -> pl.Series:
        return self.milliseconds.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")

    def unless(self, where: pl.Series, other: Self) -> "Instant":
        return Instant(pick(where, other.milliseconds, self.milliseconds))


def readings_of(operand: Operand) -> Mapping[Reading, pl.Series]:
    return operand.readings if isinstance(operand, Text) else {}


def is_of_a_date(operand: Operand) -> bool:
    """Whether it is a date field's cell."""
    return Reading.DATE in readings_of(operand)


def as_texts(where: pl.Series, then: Operand, otherwise: Operand) -> Text:
    """One or the other in each row."""
    kinds = {*readings_of(then), *readings_of(otherwise)}
    readings = {kind: pick(where, then.reading(kind), otherwise.reading(kind)) for kind in kinds}
    return Text(pick(where, then.text, otherwise.text), readings)


def null() -> Text:
    return Text(one(None))
