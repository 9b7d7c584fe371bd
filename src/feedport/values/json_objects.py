"""JSON objects, checked but kept as written.

A regex checks shallow objects several times faster than a parser, which sees only the deep ones.
"""

from functools import cache

import polars as pl

from feedport.values.parsed import Parsed
from feedport.values.readers import Reader, keep, matching, parse, refuse_unless

_NOT_AN_OBJECT = 'is not a JSON object. Send it as {"name": "value"}.'
_INVALID = "is not valid JSON, or is nested over 127 levels deep. Check its quotes, commas and brackets."

_SPACE = r"[ \t\r\n]*"
_HEX = "[0-9a-fA-F]"
# Half a surrogate pair is no character: parsers and databases refuse it.
_CODE_POINT = rf"[0-9a-cefA-CEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
STRING = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{_CODE_POINT}))*"'
_SCALAR = rf"{STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null"
_REGEX_DEPTH = 3
_MAY_BE_DEEPER = rf"^(?:[^\[{{]*[\[{{]){{{_REGEX_DEPTH + 1}}}"


def parse_json_object(text: pl.Series) -> Parsed:
    """Keep the cells that are valid JSON objects."""
    return parse(
        text,
        pl.String(),
        _within_depth(1),
        refuse_unless(rf"^{_SPACE}\{{", _NOT_AN_OBJECT),
        matching(r"\{[^\[{]*[\[{]", _within_depth(_REGEX_DEPTH)),
        matching(_MAY_BE_DEEPER, _by_parser),
        otherwise=_INVALID,
    )


@cache
def _within_depth(depth: int) -> Reader:
    regex = f"^{_SPACE}{object_pattern(depth)}{_SPACE}$"
    return lambda text: Parsed(keep(text, text.str.contains(regex)), None)


def _by_parser(text: pl.Series) -> Parsed:
    """This parser gives up at 128 levels, so no cell can overflow the stack."""
    return Parsed(keep(text, text.str.json_path_match("$").is_not_null()), None)


def object_pattern(depth: int) -> str:
    return rf"\{{{_list_of(f'{STRING}{_SPACE}:{_SPACE}{_value(depth - 1)}')}\}}"


def _value(depth: int) -> str:
    if depth == 0:
        return f"(?:{_SCALAR})"
    return rf"(?:{_SCALAR}|{object_pattern(depth)}|\[{_list_of(_value(depth - 1))}\])"


def _list_of(item: str) -> str:
    return f"{_SPACE}(?:{item}{_SPACE}(?:,{_SPACE}{item}{_SPACE})*)?"
