"""What every process does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import polars as pl

from feedport.core.rules import Judged
from feedport.journal.step import Step
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.terms import Terms


@dataclass(frozen=True)
class Check:
    """`why` ends a sentence that starts with the value."""

    fails: Callable[[pl.Expr], pl.Expr]
    why: str


@dataclass(frozen=True)
class Target:
    """A field of a process, which a template's field may fill."""

    description: str
    types: tuple[str, ...] = ("string",)
    dtype: pl.DataType | type[pl.DataType] = pl.String
    checks: tuple[Check, ...] = ()


class Process(Protocol):
    """Rows come with `line`, the key's two columns and a column per target, and stay in file order."""

    name: ClassVar[str]
    targets: ClassVar[dict[str, Target]]
    # A row needs a value for one target of each group.
    needs: ClassVar[tuple[tuple[str, ...], ...]]
    # The columns that tell a repeat from a key reused with other content.
    content: ClassVar[pl.Schema]

    def __init__(self, terms: Terms) -> None: ...

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        """Reject what is wrong whatever the other rows do, and add the `content` columns. It holds no lock."""

    def refuse(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        """Give the outcomes of rows that cannot post at their turn.

        Rows that share a key have the same number in `twin`. Once one of them posts, the rest have no effect.
        """

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        """Change the books by rows that post."""

    def record(self, rows: pl.DataFrame, step: Step) -> None:
        """Write rows that post to the journal."""
