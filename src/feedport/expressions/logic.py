"""Tests of equality, and choices."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from feedport.expressions.operands import Flag, Operand, as_texts
from feedport.expressions.scope import Scope
from feedport.expressions.terms import Term, over

Blend = Callable[[pl.Series, Operand, Operand], Operand]


def is_null(_: Scope, subject: Operand) -> Flag:
    return Flag(subject.text.is_null())


def not_null(_: Scope, subject: Operand) -> Flag:
    return Flag(subject.text.is_not_null())


def is_empty(_: Scope, subject: Operand) -> Flag:
    return Flag((subject.text.str.strip_chars() == "").fill_null(True))


def equals(_: Scope, subject: Operand, other: Operand) -> Flag:
    return Flag(subject.text == other.text)


def equals_ignoring_case(_: Scope, subject: Operand, other: Operand) -> Flag:
    return Flag(subject.text.str.to_lowercase() == other.text.str.to_lowercase())


def is_in(_: Scope, subject: Operand, *options: Operand) -> Flag:
    text, texts = subject.text, [option.text for option in options]
    found = text.is_in([option.item() for option in texts if len(option) == 1 and not option.has_nulls()])
    for option in texts:
        if len(option) > 1:
            found |= text == option
    return Flag(found)


def negation(_: Scope, subject: Operand) -> Flag:
    return Flag(~subject.truth)


def both(left: Term, right: Term) -> Term:
    def evaluate(scope: Scope) -> Flag:
        holds = left.evaluate(scope).truth
        with scope.only(holds):
            return Flag(holds & right.evaluate(scope).truth)

    return over(evaluate, "boolean", left, right)


def at_least_one(left: Term, right: Term) -> Term:
    def evaluate(scope: Scope) -> Flag:
        holds = left.evaluate(scope).truth
        with scope.only(~holds):
            return Flag(holds | right.evaluate(scope).truth)

    return over(evaluate, "boolean", left, right)


def blend(where: pl.Series, then: Operand, otherwise: Operand) -> Operand:
    if type(then) is type(otherwise):
        return otherwise.unless(where, then)
    return as_texts(where, then, otherwise)


def choice(test: Term, then: Term, otherwise: Term, blend: Blend = blend) -> Term:
    def evaluate(scope: Scope) -> Operand:
        holds = test.evaluate(scope).truth
        with scope.only(holds):
            first = then.evaluate(scope)
        with scope.only(~holds):
            return blend(holds, first, otherwise.evaluate(scope))

    term = over(evaluate, then.kind if then.kind == otherwise.kind else "mixed", test, then, otherwise)
    return replace(term, spells=then.spells | otherwise.spells)


def if_else(test: Term, then: Term, otherwise: Term) -> Term:
    """A cell beside a number is still text, which it need not be in `exp{}`."""
    term = choice(test, then, otherwise)
    return replace(term, kind="text") if any(side.kind == "text" and side.names for side in (then, otherwise)) else term


def stand_in(is_lacking: Callable[[Scope, Operand], Flag], subject: Term, substitute: Term) -> Term:
    def evaluate(scope: Scope) -> Operand:
        value = subject.evaluate(scope)
        lacking = is_lacking(scope, value).truth
        with scope.only(lacking):
            return blend(lacking, substitute.evaluate(scope), value)

    return over(evaluate, "text" if subject.kind == "text" else "mixed", subject, substitute)
