"""One JSON value as a tree. A number stays the text that it is."""

import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

from feedport.formats.trees.picking import Node, Number

DEEPEST = 100
TOO_DEEP = f"nested more than {DEEPEST} levels deep"
NO_CHARACTER = re.compile("[\0\ud800-\udfff]")


class _Members(list[tuple[str, Any]]):
    pass


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


DECODER = json.JSONDecoder(object_pairs_hook=_Members, parse_int=Number, parse_float=Number, parse_constant=_not_json)


def node_of(value: Any, text_of: Callable[[str], str], depth: int = 1) -> Node:
    """`value` is what `DECODER` gives, and `text_of` makes the text of a string or a number."""
    if isinstance(value, Number):
        return Node("literal", Number(text_of(value)))
    if isinstance(value, str):
        return Node("string", text_of(value))
    if not isinstance(value, list):
        return Node("literal", None if value is None else json.dumps(value))
    if depth > DEEPEST:
        raise RecursionError
    if isinstance(value, _Members):
        return Node("object", None, [(name, node_of(member, text_of, depth + 1)) for name, member in value])
    return Node("array", None, [("", node_of(item, text_of, depth + 1)) for item in value])
