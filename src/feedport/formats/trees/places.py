"""Where a template expects the rows and the other records of a document, and what is wrong with that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

from feedport.core.errors import BadFile, Fault
from feedport.formats.kinds import types_of
from feedport.formats.layout import Kind, Layout, Match
from feedport.formats.text import LONGEST_RECORD
from feedport.formats.trees.paths import ANY_CHILD, Path, Step, Syntax, shared_steps

# In the order in which one envelope gives them.
HEADERS, FOOTERS = ("header", "batch_header"), ("batch_footer", "footer")


@dataclass(frozen=True)
class Way:
    """The way from the top of a document to its rows."""

    syntax: Syntax
    rows: str | None
    steps: Path

    @classmethod
    def of(cls, syntax: Syntax, rows: str | None) -> Self:
        if rows is None:
            return cls(syntax, rows, ANY_CHILD if syntax.has_elements else ())
        steps = syntax.place(rows)
        is_no_element = syntax.has_elements and (not steps or steps[-1].names[0].startswith("@"))
        if is_no_element or any(step.index is not None for step in steps):
            raise ValueError("this leads to no list of rows. Give names alone, down to that of the rows")
        return cls(syntax, rows, steps)

    def sibling(self, match: Match) -> Step | None:
        """The name of the elements that a match takes from among the rows, if it does so by name."""
        if not self.syntax.has_elements or match.path is None or match.text is not None:
            return None
        place, level = self.syntax.place(match.path), len(self.steps) - 1
        is_beside = len(place) == len(self.steps) and shared_steps(place, self.steps) >= level
        return place[-1] if is_beside and not place[-1].names[0].startswith("@") else None

    def held(self, layout: Layout) -> Iterator[tuple[Kind, Path]]:
        """The kinds that are not among the rows, each with its place."""
        for kind in layout.kinds:
            if kind.match.path is not None and kind.match.text is None and not self.sibling(kind.match):
                yield kind, self.syntax.place(kind.match.path)

    def claims(self, layout: Layout) -> list[list[Step]]:
        """For each step of the way, the names beside it that the held kinds read."""
        claims: list[list[Step]] = [[] for _ in self.steps]
        for kind, place in self.held(layout):
            columns = (column.item.array if column.item else column for column in kind.columns)
            for path in [place, *(place + self.syntax.of(column) for column in columns)]:
                if (level := shared_steps(path, self.steps)) < min(len(path), len(self.steps)):
                    claims[level].append(path[level])
        return claims

    def leads_nowhere(self, found: str, at: str) -> BadFile:
        under = ", from under the root element" if self.syntax.has_elements else ""
        remedy = f"Correct the file's names, or set the template's `rows` to the path to the rows{under}."
        return BadFile(f"there are no rows at {self._shown}; the file has {found}", at=at, remedy=remedy)

    def rows_elsewhere(self, what: str, at: str) -> BadFile:
        remedy = "Move it there or correct `rows`. If it is no row, name it in a record type, such as a `filler`."
        return BadFile(f"{what}, but rows are at {self._shown}", at=at, remedy=remedy)

    def too_much_beside(self, name: str, at: str) -> BadFile:
        problem = f"with {name}, there is more than {LONGEST_RECORD >> 20} MB that is not at {self._shown}"
        return BadFile(problem, at=at, remedy="Correct the template's `rows`, or send less beside the rows.")

    @property
    def _shown(self) -> str:
        return "the top level" if self.rows is None else f"`{self.rows}`"

    def faults(self, layout: Layout) -> Iterator[Fault]:
        if faults := list(field_faults(layout, self.syntax, self.syntax.place)):
            yield from faults
            return
        for owner, match, _ in types_of(layout):
            if match and (match.regex or match.line):
                yield f"the `match` of {owner} speaks of lines, and {self.syntax.name} has none", "Use `path`."
        if layout.match and layout.match.path is not None and layout.match.text is None:
            yield "the `match` of the rows has a `path` alone", "Add `text`, or set the format's `rows` instead."
        for kind, place in self.held(layout):
            if shared_steps(place, self.steps) == len(self.steps) or kind.role in ("body", "detail"):
                remedy = "Tell it from the rows by `path` and `text`, or give it a place around them and another role."
                yield f"the record {kind.name} cannot be at `{kind.match.path}`", remedy


def field_faults(layout: Layout, syntax: Syntax, place: Callable[[str], Path]) -> Iterator[Fault]:
    """`place` reads the `path` of a match that has no `text`."""
    for owner, match, columns in types_of(layout):
        for column in dict.fromkeys(p for c in columns for p in ((c.item.array, c.item.child) if c.item else (c,))):
            field = f"the field {column.names[0]} of {owner}"
            if column.start or column.length:
                yield f"{field} has a `start` or a `length`, which {syntax.name} does not use", "Use `path`."
            yield from _path_faults(field, column.path, syntax.path)
        if match and (match.start != 1 or (match.text is not None and match.path is None)):
            yield f"the `match` of {owner} looks for text at a `start`", "Say with `path` where the `text` is."
        elif match:
            yield from _path_faults(f"the `match` of {owner}", match.path, syntax.path if match.text else place)


def _path_faults(owner: str, text: str | None, parse: Callable[[str], Path]) -> Iterator[Fault]:
    try:
        parse("." if text is None else text)
    except ValueError as error:
        yield f"{owner} has `{text}`, which is not a path", str(error).partition(". ")[2] + "."
