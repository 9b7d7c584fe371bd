"""The functions of `${}`, by name."""

import operator
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import partial

import polars as pl

from feedport.expressions import dates, encodings, fields, logic, numbers, regexes, texts
from feedport.expressions.operands import Text, null
from feedport.expressions.scope import Scope
from feedport.expressions.series import compute, one
from feedport.expressions.terms import Kind, Refused, Run, Term, join, step

_ANY_NUMBER = 10**6


@dataclass(frozen=True)
class Function:
    """`build` takes the terms of the subject, if there is one, and of the arguments."""

    build: Callable[..., Term]
    least: int = 0
    most: int = 0


def _gives(kind: Kind, run: Run, least: int = 0, most: int = 0) -> Function:
    def build(subject: Term, *arguments: Term) -> Term:
        _rehearse(run, arguments)
        return step(run, kind, subject, *arguments)

    return Function(build, least, max(least, most))


def _rehearse(run: Run, arguments: tuple[Term, ...]) -> None:
    """What fails on its written arguments alone, as a bad regex does, would fail every row."""
    if any(argument.literal for argument in arguments):
        scope = Scope(one(None).to_frame(), frozenset(), datetime.now(UTC))
        run(scope, null(), *(argument.literal or null() for argument in arguments))
        if scope.why is not None:
            raise Refused(scope.why.item())


def _uuids(scope: Scope) -> Text:
    def version_4(digits: pl.Expr) -> pl.Expr:
        variant = digits.str.slice(15, 1).replace_strict(dict(zip("0123456789abcdef", "89ab" * 4, strict=True)))
        part = digits.str.slice
        return pl.format("{}-{}-4{}-{}{}-{}", part(0, 8), part(8, 4), part(12, 3), variant, part(16, 3), part(19, 12))

    return Text(compute(version_4, one(os.urandom(16 * scope.height).hex(" ", 16)).str.split(" ").explode()))


def _unstable(run: Run, kind: Kind) -> Function:
    return Function(lambda: replace(step(run, kind), is_stable=False))


def _arithmetic(calculate: numbers.Operator) -> Function:
    return _gives("number", partial(numbers.calculate, calculate, calculate), 1)


STARTERS = {
    "now": _unstable(dates.now, "date"),
    "UUID": _unstable(_uuids, "text"),
    "literal": Function(lambda value: value, 1, 1),
}

FUNCTIONS = {
    "isNull": _gives("boolean", logic.is_null),
    "notNull": _gives("boolean", logic.not_null),
    "isEmpty": _gives("boolean", logic.is_empty),
    "equals": _gives("boolean", logic.equals, 1),
    "equalsIgnoreCase": _gives("boolean", logic.equals_ignoring_case, 1),
    "in": _gives("boolean", logic.is_in, 1, _ANY_NUMBER),
    "gt": _gives("boolean", partial(numbers.compare, operator.gt), 1),
    "ge": _gives("boolean", partial(numbers.compare, operator.ge), 1),
    "lt": _gives("boolean", partial(numbers.compare, operator.lt), 1),
    "le": _gives("boolean", partial(numbers.compare, operator.le), 1),
    "and": Function(logic.both, 1, 1),
    "or": Function(logic.at_least_one, 1, 1),
    "not": _gives("boolean", logic.negation),
    "ifElse": Function(logic.if_else, 2, 2),
    "startsWith": _gives("boolean", texts.starts_with, 1),
    "endsWith": _gives("boolean", texts.ends_with, 1),
    "contains": _gives("boolean", texts.contains, 1),
    "matches": _gives("boolean", partial(regexes.search, r"\A(?:%s)\z"), 1),
    "find": _gives("boolean", partial(regexes.search, "%s"), 1),
    "length": _gives("number", texts.length),
    "indexOf": _gives("number", partial(texts.index_of, texts.first_place), 1),
    "lastIndexOf": _gives("number", partial(texts.index_of, texts.last_place), 1),
    "toUpper": _gives("text", texts.to_upper),
    "toLower": _gives("text", texts.to_lower),
    "trim": _gives("text", texts.trim),
    "append": _gives("text", join, 1),
    "prepend": _gives("text", texts.prepend, 1),
    "substring": _gives("text", texts.substring, 1, 2),
    "substringBefore": _gives("text", partial(texts.before, texts.first_place), 1),
    "substringBeforeLast": _gives("text", partial(texts.before, texts.last_place), 1),
    "substringAfter": _gives("text", partial(texts.after, texts.first_place), 1),
    "substringAfterLast": _gives("text", partial(texts.after, texts.last_place), 1),
    "replace": _gives("text", texts.replace, 2),
    "replaceFirst": _gives("text", partial(regexes.substitute, False), 2),
    "replaceAll": _gives("text", partial(regexes.substitute, True), 2),
    "replaceNull": Function(partial(logic.stand_in, logic.is_null), 1, 1),
    "replaceEmpty": Function(partial(logic.stand_in, logic.is_empty), 1, 1),
    "padLeft": _gives("text", partial(texts.pad, True), 1, 2),
    "padRight": _gives("text", partial(texts.pad, False), 1, 2),
    "getDelimitedField": _gives("text", fields.delimited_field, 1, 5),
    "urlEncode": _gives("text", encodings.url_encode),
    "urlDecode": _gives("text", encodings.url_decode),
    "base64Encode": _gives("text", encodings.base64_encode),
    "base64Decode": _gives("text", encodings.base64_decode),
    "plus": _arithmetic(operator.add),
    "minus": _arithmetic(operator.sub),
    "multiply": _arithmetic(operator.mul),
    "divide": _gives("number", numbers.divide, 1),
    "mod": _gives("number", numbers.mod, 1),
    "toNumber": _gives("number", numbers.to_number),
    "toDecimal": _gives("number", numbers.to_decimal),
    "toString": _gives("text", texts.to_string),
    "toDate": _gives("date", dates.to_date, 1, 2),
    "format": _gives("text", dates.format_date, 1, 2),
}


def call(name: str, subject: Term | None, arguments: list[Term]) -> Term:
    if subject is None and name in FUNCTIONS:
        raise Refused(f"{name}() has no subject. Put a name and a colon before it.")
    if subject is not None and name in STARTERS:
        raise Refused(f"{name}() takes no subject. Start the expression with it.")
    return call_one_of(STARTERS | FUNCTIONS, name, subject, arguments)


def call_one_of(known: dict[str, Function], name: str, subject: Term | None, arguments: list[Term]) -> Term:
    if name not in known:
        near = get_close_matches(name, known, 1, 0.7)
        remedy = f"Perhaps you mean {near[0]}()." if near else f"Use one of: {', '.join(sorted(known))}."
        raise Refused(f"{name}() is not supported. {remedy}")
    function = known[name]
    if not function.least <= len(arguments) <= function.most:
        raise Refused(f"{name}() cannot take {len(arguments)} argument{'s' * (len(arguments) != 1)}. {_wish(function)}")
    return function.build(*([] if subject is None else [subject]), *arguments)


def _wish(function: Function) -> str:
    if function.most == _ANY_NUMBER:
        return f"Give it at least {function.least}."
    return f"Give it {function.least or 'none'}{f' to {function.most}' if function.most > function.least else ''}."
