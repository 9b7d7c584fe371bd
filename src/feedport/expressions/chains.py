"""The grammar of `${name:function(argument):function()}`."""

from functools import cache
from typing import Any

import polars as pl
from lark import Token, Transformer, v_args

from feedport.expressions import source, terms
from feedport.expressions.functions import call
from feedport.expressions.numbers import OVERFLOW
from feedport.expressions.operands import Flag, Number
from feedport.expressions.parsing import Grammar, at, unescaped
from feedport.expressions.series import one
from feedport.expressions.terms import Refused, Term

_RULES = r"""
?start: "${" chain "}"
?chain: NAME                             -> name
      | QUOTED                           -> quoted_name
      | NAME "(" arguments ")"           -> starter
      | chain ":" NAME "(" arguments ")" -> function
arguments: (argument ("," argument)*)?
?argument: QUOTED -> text | NUMBER -> number | BOOLEAN -> boolean | start

NAME: /[\w.@\[\]\/-]+/
QUOTED: /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/s
NUMBER: /[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?/
BOOLEAN: /true|false/
%ignore /\s+/
"""
_REMEDY = "Write ${name:function('text', 1, ${other})}, with quotes around text and odd names."


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def name(self, name: Token) -> Term:
        return terms.name(str(name))

    def quoted_name(self, name: Token) -> Term:
        return terms.name(unescaped(name[1:-1]))

    def starter(self, name: Token, arguments: list[Term]) -> Term:
        return self.function(None, name, arguments)

    def function(self, subject: Term | None, name: Token, arguments: list[Term]) -> Term:
        with at(name):
            return call(str(name), subject, arguments)

    def arguments(self, *arguments: Term) -> list[Term]:
        return list(arguments)

    def text(self, quoted: Token) -> Term:
        with at(quoted):
            return source.read_quoted(unescaped(quoted[1:-1]))

    def number(self, digits: Token) -> Term:
        is_whole = digits.lstrip("+-").isdigit()
        value = one(str(digits)).cast(pl.Int64 if is_whole else pl.Float64, strict=False)
        if value.has_nulls() or not value.is_finite().item():
            raise Refused(OVERFLOW, digits.start_pos)
        return terms.literal(Number.of_wholes(value) if is_whole else Number.of_doubles(value), "number")

    def boolean(self, word: Token) -> Term:
        return terms.literal(Flag(one(word == "true", pl.Boolean)), "boolean")


@cache
def grammar() -> Grammar:
    return Grammar(_RULES, _Builder(), _REMEDY)
