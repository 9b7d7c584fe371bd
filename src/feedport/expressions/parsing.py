"""What the two grammars share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from feedport.expressions.terms import Refused, Term

_ESCAPES = {"'": "'", '"': '"', "\\": "\\", "n": "\n", "r": "\r", "t": "\t"}


class Grammar:
    """Terms are built as the text is read, so a long chain needs no recursion."""

    def __init__(self, rules: str, builder: Transformer[Token, Any], remedy: str) -> None:
        self._parser = Lark(rules, parser="lalr", transformer=builder, maybe_placeholders=False)
        self._remedy = remedy

    def parse(self, text: str) -> Term:
        try:
            term = self._parser.parse(text)
        except UnexpectedInput as error:
            has_ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
            place = len(text) - 1 if has_ended else error.pos_in_stream or 0
            found = re.findall(r"\w{1,40}|.", text[place:], re.DOTALL)[0]
            raise Refused(f'"{found}" is not expected. {self._remedy}', place) from error
        assert isinstance(term, Term)
        return term


@contextmanager
def at(token: Token) -> Iterator[None]:
    """Place a refusal at a token, or within it."""
    try:
        yield
    except Refused as refusal:
        raise Refused(refusal.message, (token.start_pos or 0) + (refusal.place or 0)) from refusal


def unescaped(text: str, doubled: str = "") -> str:
    """`doubled` is a quote that may also be written twice to stand for itself."""
    return re.sub(r"""\\(['"\\nrt])""" + f"|{doubled}({doubled})" * bool(doubled), _meaning, text)


def _meaning(escape: re.Match[str]) -> str:
    return _ESCAPES[escape[0][1]]
