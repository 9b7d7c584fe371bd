"""Sums, products and quotients of columns that stay exact until they are rounded, once, at the end.

`exp{}` rounds each quotient to ten places, by which 10 / 30 * 45, rounded down, would be 14.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from typing import TYPE_CHECKING, Self

import polars as pl

from feedport.expressions.decimals import Exact, add, calculate, multiply, read
from feedport.expressions.series import one, pick, stretched, without
from feedport.mapping.transforms.rounding import Rounding
from feedport.values import Parsed
from feedport.values.readers import merge, refused

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

PLACES = 10
_BY_ZERO = "it divides by zero. Check the divisor."
_TOO_LARGE = "the result is too large, or has too many digits to be worked out exactly. Check the numbers."
_ZERO, _TWO = one(0, pl.Int128), one(2, pl.Int128)


def _exact(units: pl.Series, places: int) -> Exact:
    return Exact(units, one(places, pl.Int64), one(None))


_ONE = _exact(one(1, pl.Int128), 0)


@dataclass(frozen=True)
class Fractions:
    """`top / bottom` in each row. The bottom is zero after any division by zero, and a part that overflows is null."""

    top: Exact
    bottom: Exact = _ONE

    @classmethod
    def of(cls, numbers: pl.Series) -> Self:
        return cls(_exact(numbers.to_physical().cast(pl.Int128), 0 if numbers.dtype.is_integer() else PLACES))

    @classmethod
    def constants(cls, numbers: Sequence[Decimal]) -> Self:
        return cls(read(pl.Series([f"{number:f}" for number in numbers])))

    def gather(self, rows: pl.Series) -> "Fractions":
        def part(exact: Exact) -> Exact:
            units, scale = (
                stretched(column, len(self.top.units)).gather(rows) for column in (exact.units, exact.scale)
            )
            return Exact(units, scale.fill_null(0), one(None))

        return Fractions(part(self.top), part(self.bottom))

    def __mul__(self, other: "Fractions") -> "Fractions":
        return Fractions(_times(self.top, other.top), _times(self.bottom, other.bottom))

    def __truediv__(self, other: "Fractions") -> "Fractions":
        is_defined = _exact((other.bottom.units != _ZERO).cast(pl.Int128), 0)
        return self * Fractions(other.bottom, other.top if other.bottom is _ONE else _times(other.top, is_defined))

    def __add__(self, other: "Fractions") -> "Fractions":
        top = calculate(add, _times(self.top, other.bottom), _times(other.top, self.bottom))
        return Fractions(top, _times(self.bottom, other.bottom))

    def __neg__(self) -> "Fractions":
        return Fractions(Exact(_ZERO - self.top.units, self.top.scale, one(None)), self.bottom)

    def __sub__(self, other: "Fractions") -> "Fractions":
        return self + -other

    def as_type_of(self, field: "InputField", rounding: Rounding | None, wanted: pl.Series) -> Parsed:
        """Give the `wanted` rows a value or a reason. With no rounding and no `decimals`, a number keeps ten places."""
        stated = 0 if field.type == "integer" else field.decimals
        places = PLACES if stated is None else stated
        scaled = _times(self.top, _exact(one(10**places, pl.Int128), 0))

        def rounded(how: Rounding) -> pl.Series:
            quotient = calculate(partial(_quotient, rounding=how), scaled, self.bottom)
            return stretched(quotient.units, len(wanted))

        units = rounded(rounding or ("half_up" if stated is None else "down"))
        limit = one(2**63 if field.type == "integer" else 10 ** (18 + places), pl.Int128)
        faults = [(self.bottom.units == _ZERO, _BY_ZERO), ((units.abs() >= limit).fill_null(True), _TOO_LARGE)]
        if rounding is None and stated is not None:
            faults.append((units != rounded("up"), _inexact(places)))
        why = _first_reason(faults, wanted)
        units = without(units, ~wanted if why is None else ~wanted | why.is_not_null())
        if field.type == "integer":
            return Parsed(units.cast(pl.Int64), why)
        return Parsed(units.cast(pl.Decimal(38, 0)) * one(f"1e-{places}").cast(pl.Decimal(38, PLACES)), why)


def _times(left: Exact, right: Exact) -> Exact:
    return left if right is _ONE else right if left is _ONE else calculate(multiply, left, right)


def _quotient(top: Exact, bottom: Exact, rounding: Rounding) -> Exact:
    """Rounded to a whole number."""
    # Adding a zero of the other's scale gives both the same.
    above, below = (add(a, Exact(_ZERO, b.scale, one(None))).units for a, b in ((top, bottom), (bottom, top)))
    is_negative, above, below = (above < _ZERO) != (below < _ZERO), above.abs(), below.abs()
    whole = above // below
    rest = above - whole * below
    match rounding:
        case "half_up":
            away = rest + rest >= below
        case "half_down":
            away = rest + rest > below
        case "half_even":
            away = rest + rest + whole % _TWO > below
        case "up" | "down":
            away = (rest != _ZERO) & (rounding == "up")
        case "ceiling" | "floor":
            away = (rest != _ZERO) & (is_negative == (rounding == "floor"))
    size = whole + away.cast(pl.Int128)
    return _exact(pick(is_negative, _ZERO - size, size), 0)


def _first_reason(faults: Sequence[tuple[pl.Series, str]], wanted: pl.Series) -> pl.Series | None:
    return reduce(merge, (refused((wanted & fails).fill_null(False), why) for fails, why in faults)).why


def _inexact(places: int) -> str:
    what = f"has more than {places} decimal places" if places else "is not a whole number"
    return f"the result {what}. Check the numbers, or state the transform's `rounding`."
