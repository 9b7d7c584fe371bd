"""The grammar of `exp{...}`."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import polars as pl
from lark import Token, Transformer, v_args

from feedport.expressions import decimals, logic, operators, terms
from feedport.expressions.functions import call_one_of
from feedport.expressions.operands import Flag
from feedport.expressions.parsing import Grammar, at, unescaped
from feedport.expressions.series import one
from feedport.expressions.source import FORMULA_TEXT
from feedport.expressions.terms import Refused, Term

_RULES = rf"""
start: "exp{{" choice "}}"
?choice: any | any QUESTION choice ":" choice
?any: all | any OR all                    -> operation
?all: test | all AND test                 -> operation
?test: sum | sum COMPARE sum              -> operation
?sum: product | sum SIGN product          -> operation
?product: unary | product TIMES unary     -> operation
?unary: value | SIGN unary -> signed | NOT unary -> negated
?value: NUMBER -> number | QUOTED -> text | CELL -> cell | BOOLEAN -> boolean | "(" choice ")"
      | value METHOD "(" (choice ("," choice)*)? ")" -> method

QUESTION: "?"
OR: /or\b|\|\|/i
AND: /and\b|&&/i
COMPARE: /[=!<>]=|[<>]/
SIGN: /[+-]/
TIMES: /[*\/]/
NOT: "!"
NUMBER: /[0-9]+(?:\.[0-9]+)?|\.[0-9]+/
QUOTED: /{FORMULA_TEXT}/s
CELL: /hdr\{{[^{{}}]*\}}|hdr'[^']*'/
BOOLEAN: /(?:true|false)\b/i
METHOD: /\.\s*[A-Za-z_]\w*/
%ignore /\s+/
"""
_REMEDY = (
    "In exp{} use only hdr{Column}, numbers, quoted text, + - * / == != < <= > >= and or ! ?: "
    f"and the methods {', '.join(f'{name}()' for name in operators.METHODS)}."
)


@dataclass(frozen=True)
class _Cell:
    """A column without quotes, which is text to a method and may be a number to anything else."""

    text: Term


def _as_text(value: Term | _Cell) -> Term:
    return value.text if isinstance(value, _Cell) else value


def _as_value(value: Term | _Cell) -> Term:
    return replace(terms.step(operators.bound, "mixed", value.text), steps=0) if isinstance(value, _Cell) else value


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def start(self, value: Term | _Cell) -> Term:
        return _as_value(value)

    def choice(self, test: Term | _Cell, mark: Token, then: Term | _Cell, otherwise: Term | _Cell) -> Term:
        with at(mark):
            return logic.choice(_as_text(test), _as_value(then), _as_value(otherwise), operators.blend)

    def operation(self, left: Term | _Cell, sign: Token, right: Term | _Cell) -> Term:
        with at(sign):
            return operators.operation(_as_value(left), str(sign), _as_value(right))

    def signed(self, sign: Token, value: Term | _Cell) -> Term:
        factor = terms.literal(decimals.read(one(f"{sign}1")), "number")
        return self.operation(factor, sign.update(value="*"), value)

    def negated(self, mark: Token, value: Term | _Cell) -> Term:
        with at(mark):
            return terms.step(logic.negation, "boolean", _as_text(value))

    def method(self, subject: Term | _Cell, name: Token, *arguments: Term | _Cell) -> Term:
        with at(name):
            return call_one_of(operators.METHODS, name[1:].strip(), _as_text(subject), list(map(_as_text, arguments)))

    def number(self, digits: Token) -> Term:
        value = decimals.read(one(str(digits)))
        if value.units.has_nulls():
            raise Refused(operators.TOO_MANY_DIGITS, digits.start_pos)
        return terms.literal(value, "number")

    def text(self, quoted: Token) -> Term:
        pieces = enumerate(re.split(r"hdr\{([^{}]*)\}", quoted[1:-1]))
        with at(quoted):
            parts = [
                terms.column(p) if n % 2 else terms.words(unescaped(p, quoted[0])) for n, p in pieces if p or n % 2
            ]
            return terms.joined(*parts)

    def cell(self, written: Token) -> _Cell:
        with at(written):
            return _Cell(terms.column(written[4:-1]))

    def boolean(self, word: Token) -> Term:
        return terms.literal(Flag(one(word.lower() == "true", pl.Boolean)), "boolean")


@cache
def grammar() -> Grammar:
    return Grammar(_RULES, _Builder(), _REMEDY)
