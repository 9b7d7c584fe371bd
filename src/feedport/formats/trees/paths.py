"""Paths: `address.city` in JSON, `Address/City` in XML."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from feedport.core.columns import Column
from feedport.formats.delimited.header import plain_name

SELF = "."
_JSON_STEP = re.compile(r"(?:\.((?:[^.\[\]\\]|\\.)+)|(?=\[))(?:\[([0-9]{1,6})\])?")
_XML_STEP = re.compile(r"(@?)(?:[^\W\d][\w.-]*:)?([^\W\d][\w.-]*)(?:\[([1-9][0-9]{0,5})\])?")

_plain_short_name = lru_cache(maxsize=4096)(plain_name)


def loose(name: str) -> str:
    return _plain_short_name(name) if len(name) <= 200 else plain_name(name)


@dataclass(frozen=True)
class Step:
    """To what has one of `names`, if there are any, and then to the item at `index`, from 0. `@` marks an attribute."""

    names: tuple[str, ...]
    index: int | None = None

    def takes(self, name: str) -> bool:
        return any(loose(own) == loose(name) for own in self.names)


Path = tuple[Step, ...]


def json_path(text: str) -> Path:
    rest = text[1:] if re.match(r"\$($|[.\[])", text) else text if text.startswith((".", "[")) else f".{text}"
    steps, position = [], 0
    while text != SELF and position < len(rest):
        found = _JSON_STEP.match(rest, position)
        if not found or not found[0] or found[1] == "*":
            raise ValueError(
                r"this is not a path. Write it as `address.city` or `phones[0]`, and a dot in a key as `\.`"
            )
        steps.append(
            Step((re.sub(r"\\(.)", r"\1", found[1]),) if found[1] else (), int(found[2]) if found[2] else None)
        )
        position = found.end()
    return tuple(steps)


def xml_path(text: str) -> Path:
    steps: list[Step] = []
    for part in (part for part in text.removesuffix("/text()").split("/") if part != SELF):
        found = _XML_STEP.fullmatch(part)
        if not found or (steps and steps[-1].names[0].startswith("@")):
            raise ValueError("this is not a path. Write it as `Address/City`, `Phone[1]`, `@id` or `Amount/@currency`")
        steps.append(Step((found[1] + found[2],), int(found[3]) - 1 if found[3] else None))
    return tuple(steps)


@dataclass(frozen=True)
class Syntax:
    name: str
    # A path from a record, and one from the top of the file.
    path: Callable[[str], Path]
    place: Callable[[str], Path]
    has_elements: bool

    def of(self, column: Column) -> Path:
        if column.path is not None:
            return self.path(column.path)
        attributes = (f"@{name}" for name in column.names if self.has_elements)
        return (Step((*column.names, *attributes)),)


JSON = Syntax("JSON", json_path, json_path, has_elements=False)
XML = Syntax("XML", xml_path, lambda text: xml_path(re.sub(r"^/[^/]+", SELF, text)), has_elements=True)
# The rows of XML, unless a template names them: every child of the root.
ANY_CHILD: Path = (Step(()),)


def shared_steps(path: Path, way: Path) -> int:
    """How far a path follows the way to the rows."""
    same = (own.index is None and any(map(other.takes, own.names)) for own, other in zip(path, way, strict=False))
    return [*same, False].index(False)
