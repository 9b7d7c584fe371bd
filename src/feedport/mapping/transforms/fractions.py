"""Exact sums, products and quotients of columns, rounded once, at the end."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, Self

import polars as pl

from feedport.core.errors import Fault
from feedport.values import Parsed
from feedport.values.readers import first_fault, keep

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

Rounding = Literal["half_up", "half_down", "half_even", "up", "down", "ceiling", "floor"]
ROUNDING = "How to round to a whole number, or to the field's `decimals`. `up` and `half_up` go away from zero."

PLACES = 10
# Two terms under this size add up to less than 2**127.
_MOST = 8e37
_BY_ZERO = "it divides by zero. Check the divisor."
_TOO_LARGE = "the result is too large, or has too many digits to be worked out exactly. Check the numbers."


def _whole(number: int) -> pl.Series:
    return pl.Series([number], dtype=pl.Int128)


@dataclass(frozen=True)
class Fractions:
    """`top / bottom` in each row, where `bottom` is above zero. A column of length 1 holds for every row."""

    top: pl.Series
    bottom: pl.Series
    overflows: tuple[pl.Series, ...] = ()
    by_zero: tuple[pl.Series, ...] = ()

    @classmethod
    def constants(cls, *numbers: Fraction) -> Self:
        tops, bottoms = zip(*(number.as_integer_ratio() for number in numbers), strict=True)
        return cls(pl.Series(tops, dtype=pl.Int128), pl.Series(bottoms, dtype=pl.Int128))

    @classmethod
    def of(cls, numbers: pl.Series) -> Self:
        """A decimal drops the places that it does not use, which leaves room for the digits of products."""
        if numbers.dtype.is_integer():
            return cls(numbers.cast(pl.Int128), _whole(1))
        exact = top = numbers.to_physical()
        bottom = _whole(10**PLACES)
        for places in (2, 6):
            unit = _whole(10 ** (PLACES - places))
            fits = ((short := exact // unit) * unit == exact) & (bottom > _whole(10**places))
            top, bottom = _either(fits, short, top), _either(fits, _whole(10**places), bottom)
            if fits.all():
                break
        return cls(top, bottom)

    def __mul__(self, other: "Fractions") -> "Fractions":
        products = (self.top, other.top), (self.bottom, other.bottom)
        return self._with(other, *(a * b for a, b in products), *products)

    def __truediv__(self, other: "Fractions") -> "Fractions":
        is_zero = other.top == _whole(0)
        top, bottom = other.bottom * other.top.sign(), _either(is_zero, _whole(1), other.top.abs())
        return self * Fractions(top, bottom, other.overflows, (*other.by_zero, is_zero))

    def __add__(self, other: "Fractions") -> "Fractions":
        # Decimals share a denominator, so a long sum of them does not grow one.
        shared = _either(self.bottom % other.bottom == _whole(0), other.bottom, _whole(1))
        shared = _either(other.bottom % self.bottom == _whole(0), self.bottom, shared)
        mine, theirs = other.bottom // shared, self.bottom // shared
        products = (self.top, mine), (other.top, theirs), (self.bottom, mine)
        return self._with(other, self.top * mine + other.top * theirs, self.bottom * mine, *products)

    def __neg__(self) -> "Fractions":
        return Fractions(self.top * _whole(-1), self.bottom, self.overflows, self.by_zero)

    def __sub__(self, other: "Fractions") -> "Fractions":
        return self + -other

    def _with(self, other: "Fractions", top: pl.Series, bottom: pl.Series, *products: tuple[pl.Series, pl.Series]) -> "Fractions":
        # Polars wraps a product round. A float tells only whether it has.
        sizes = ((a.cast(pl.Float64) * b.cast(pl.Float64)).abs() >= _MOST for a, b in products)
        overflows = (*self.overflows, *other.overflows, *(size for size in sizes if size.any()))
        return Fractions(top, bottom, overflows, (*self.by_zero, *other.by_zero))

    def as_type_of(self, field: "InputField", rounding: Rounding | None, count: int) -> Parsed:
        """With no rounding, only a number with no `decimals` may lose digits: those after the tenth place."""
        stated = 0 if field.type == "integer" else field.decimals
        places = PLACES if stated is None else stated
        scaled = self * Fractions.constants(Fraction(10**places))
        units, is_exact = scaled._rounded(rounding or "half_up")
        limit = _whole(2**63 if field.type == "integer" else 10 ** (18 + places))
        faults = [
            *((is_zero, _BY_ZERO) for is_zero in scaled.by_zero),
            *((overflow, _TOO_LARGE) for overflow in (*scaled.overflows, units.abs() >= limit)),
            *([] if rounding or stated is None else [(~is_exact, _inexact(places))]),
        ]
        return _typed(_spread(units, count), field.type, places, [(_spread(f, count), w) for f, w in faults if f.any()])

    def _rounded(self, rounding: Rounding) -> tuple[pl.Series, pl.Series]:
        size, zero = self.top.abs(), _whole(0)
        whole = size // self.bottom
        rest = size - whole * self.bottom
        beyond_half, is_exact = rest + rest - self.bottom, rest == zero
        match rounding:
            case "half_up":
                away = beyond_half >= zero
            case "half_down":
                away = beyond_half > zero
            case "half_even":
                away = beyond_half + whole % _whole(2) > zero
            case "up" | "down":
                away = ~is_exact & (rounding == "up")
            case "ceiling" | "floor":
                away = ~is_exact & ((self.top > zero) == (rounding == "ceiling"))
        return (whole + away.cast(pl.Int128)) * self.top.sign(), is_exact


def rounding_faults(field: "InputField", rounding: Rounding | None) -> Iterator[Fault]:
    if rounding and field.type == "number" and field.decimals is None:
        yield "`rounding` does not know how many places to keep", "Set `decimals`, or `type: integer`."


def _typed(units: pl.Series, kind: str, places: int, faults: list[tuple[pl.Series, str]]) -> Parsed:
    why = pl.select(first_fault([(pl.lit(fails), reason) for fails, reason in faults])).to_series() if faults else None
    units = units if why is None else keep(units, why.is_null())
    if kind == "integer":
        return Parsed(units.cast(pl.Int64), why)
    unit = pl.Series([f"1e-{places}"]).cast(pl.Decimal(38, PLACES))
    return Parsed(units.cast(pl.Decimal(38, 0)) * unit, why)


def _inexact(places: int) -> str:
    what = f"has more than {places} decimal places" if places else "is not a whole number"
    return f"the result {what}. Check the numbers, or state the transform's `rounding`."


def _either(condition: pl.Series, chosen: pl.Series, other: pl.Series) -> pl.Series:
    """A row whose condition is null is empty, and may have either."""
    if condition.all():
        return chosen
    return pl.select(pl.when(condition).then(chosen).otherwise(other)).to_series() if condition.any() else other


def _spread(column: pl.Series, count: int) -> pl.Series:
    return column if len(column) == count else column.new_from_index(0, count)
