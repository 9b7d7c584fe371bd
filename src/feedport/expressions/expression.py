"""A compiled expression, as its callers see it."""

import re
from collections.abc import Mapping
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING

import polars as pl

from feedport.expressions.readings import Reading
from feedport.values.parsed import Parsed

if TYPE_CHECKING:
    from feedport.expressions.terms import Term

# Python keeps bytes that are not UTF-8 as these.
SURROGATE = r"[\ud800-\udfff]"


class Expression:
    """`rows` has a String column for each name, and may have its `Reading`s. A name with no column is null.

    A run-time error is a whole sentence in the result's `why`. It never quotes a cell.
    """

    def __init__(self, term: "Term", condition: "Term") -> None:
        """As a condition, an expression is read without the white space around it."""
        self._term, self._condition = term, condition
        self.names: frozenset[str] = term.names
        # The names written as hdr{}, which must be columns.
        self.needed: frozenset[str] = term.needed
        self.is_condition: bool = "true" in condition.spells
        # Whether it gives text, spelt as the partner spells it, rather than a value that it has worked out.
        self.is_text: bool = term.kind == "text"
        self.is_stable: bool = term.is_stable

    def text(self, rows: pl.DataFrame, now: datetime) -> Parsed:
        """Null where the value is null or the row fails."""
        return self._term.column(rows, now, attrgetter("text"))

    def digits(self, rows: pl.DataFrame, now: datetime) -> pl.Series:
        """Where it gives a cell as it is, that cell's `Reading.NUMBER`."""
        return self._term.column(rows, now, lambda operand: operand.reading(Reading.NUMBER)).values

    def holds(self, rows: pl.DataFrame, now: datetime) -> Parsed:
        """False where the row fails."""
        parsed = self._condition.column(rows, now, attrgetter("truth"))
        return Parsed(parsed.values.fill_null(False), parsed.why)

    def once(self, values: Mapping[str, str | None], now: datetime) -> str:
        """Raises ValueError with the cause and the remedy."""
        if unknown := sorted(self.needed - values.keys()):
            raise ValueError(f'There is no column "{unknown[0]}". Correct the name, or give it a value.')
        cells = {name: values.get(name) for name in self.names}
        for name, cell in cells.items():
            if cell and re.search(SURROGATE, cell):
                raise ValueError(f'"{name}" has bytes that are not UTF-8. Send it as UTF-8.')
        row = [pl.Series(name, [cell], pl.String) for name, cell in cells.items()]
        parsed = self.text(pl.DataFrame(row or {"row": [""]}), now)
        if parsed.why is not None:
            raise ValueError(parsed.why.item())
        return parsed.values.item() or ""
