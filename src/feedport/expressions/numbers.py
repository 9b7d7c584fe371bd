"""The arithmetic of `${}`: 64-bit whole numbers, and doubles."""

import operator
from collections.abc import Callable

import polars as pl

from feedport.expressions.operands import Flag, Instant, Number, Operand, Text, is_of_a_date
from feedport.expressions.readings import Reading
from feedport.expressions.scope import Scope
from feedport.expressions.series import compute, either, is_blank, one, stretched, without

Operator = Callable[[pl.Series, pl.Series], pl.Series]

ZERO_DIVISOR = "A number is divided by zero. Correct the divisor, or test for zero first."
OVERFLOW = "A number is too large. Keep whole numbers within 64 bits, or use exp{}."


def number(scope: Scope, operand: Operand) -> Number:
    if isinstance(operand, Number):
        return operand
    if isinstance(operand, Instant):
        return Number.of_wholes(operand.milliseconds)
    text = scope.digits(operand).str.strip_chars()
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return Number.of_wholes(whole)
    double = text.cast(pl.Float64, strict=False)
    unusual = ~double.is_finite()
    if (large := (double.abs() >= 2.0**63) & whole.is_null()).any():
        overflows = (large & text.str.contains(r"^[+-]?[0-9]+$")) | (unusual & text.str.contains("[0-9]"))
        scope.fail(overflows, OVERFLOW)
        unusual |= overflows
    return Number(whole, without(double, unusual))


def whole(scope: Scope, operand: Operand) -> pl.Series:
    """Without the fraction."""
    value = number(scope, operand)
    if value.is_whole:
        return value.whole
    wholes = either(value.whole, value.double.cast(pl.Int64, strict=False))
    scope.fail(wholes.is_null() & value.double.is_not_null(), OVERFLOW)
    return wholes


def to_number(scope: Scope, subject: Operand) -> Number:
    return Number.of_wholes(whole(scope, subject))


def to_decimal(scope: Scope, subject: Operand) -> Number:
    return Number.of_doubles(number(scope, subject).double)


def compare(holds: Operator, scope: Scope, subject: Operand, other: Operand) -> Flag:
    if all(isinstance(side, Instant) or is_of_a_date(side) for side in (subject, other)):
        subject, other = (Text(s.read_as(Reading.DATE)) if is_of_a_date(s) else s for s in (subject, other))
    left, right = number(scope, subject), number(scope, other)
    return Flag(either(holds(left.whole, right.whole), holds(left.double, right.double)))


def calculate(on_wholes: Operator, on_doubles: Operator, scope: Scope, subject: Operand, other: Operand) -> Number:
    left, right = number(scope, subject), number(scope, other)
    wide = on_wholes(left.whole.cast(pl.Int128), right.whole.cast(pl.Int128))
    wholes = wide.cast(pl.Int64, strict=False)
    scope.fail(wholes.is_null() & wide.is_not_null(), OVERFLOW)
    if left.is_whole and right.is_whole:
        return Number.of_wholes(wholes)
    # Polars would divide by a single value through its reciprocal, which can change the last digit.
    doubles = on_doubles(left.double, stretched(right.double, len(left.double)))
    scope.fail(overflows := ~doubles.is_finite(), OVERFLOW)
    doubles = without(doubles, overflows)
    return Number.of_doubles(doubles) if is_blank(wholes) else Number(wholes, either(wholes.cast(pl.Float64), doubles))


def divide(scope: Scope, subject: Operand, divisor: Operand) -> Number:
    return calculate(_toward_zero, operator.truediv, scope, *_divisible(scope, subject, divisor))


def mod(scope: Scope, subject: Operand, divisor: Operand) -> Number:
    left, right = _divisible(scope, subject, divisor)
    result = calculate(_remainder, _exact_remainder, scope, left, right)
    # The remainder of doubles is found from their quotient, which from here on has lost its units.
    scope.fail(result.whole.is_null() & ((left.double / right.double).abs() >= 2.0**53), OVERFLOW)
    return result


def _divisible(scope: Scope, subject: Operand, divisor: Operand) -> tuple[Number, Number]:
    left, right = number(scope, subject), number(scope, divisor)
    scope.fail((right.double == 0) & left.double.is_not_null(), ZERO_DIVISOR)
    return left, right


def _toward_zero(left: pl.Series, right: pl.Series) -> pl.Series:
    return (left - _remainder(left, right)) // right


def _exact_remainder(left: pl.Series, right: pl.Series) -> pl.Series:
    """As Java's. Polars rounds the product of quotient and divisor, so Dekker's product puts back what that loses."""

    def remainder(a: pl.Expr, b: pl.Expr, times: pl.Expr) -> pl.Expr:
        (b1, b2), (t1, t2) = _halves(b), _halves(times)
        rest = (a - b * times) - (b1 * t1 - b * times + b1 * t2 + b2 * t1 + b2 * t2)
        return pl.when(rest < 0).then(rest + b).otherwise(rest)

    return compute(remainder, left.abs(), right.abs(), (left / right).abs().floor()) * left.sign()


def _halves(double: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Two doubles of 26 bits each that add up to it."""
    spread = double * (2.0**27 + 1)
    high = spread - (spread - double)
    return high, double - high


def _remainder(left: pl.Series, right: pl.Series) -> pl.Series:
    """With the sign of the left side. Polars gives it that of the right."""
    sign = one(1, left.dtype) - (left < one(0, left.dtype)).cast(left.dtype) * one(2, left.dtype)
    return left.abs() % stretched(right.abs(), len(left)) * sign
