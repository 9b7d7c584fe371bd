"""Counts and sums of rows, by what the response says of them. They are exact at any size."""

from collections import Counter
from collections.abc import Callable

import polars as pl

from feedport.responses.form import Form
from feedport.responses.slots import Slot

# Totals are whole numbers of the smallest fraction that a number can have.
SCALE = 10
ONE: int = 10**SCALE

# What is added: the echo's column for a field, or else one for each row; and the rows' condition, if any.
Addend = tuple[str | None, str | None]
ROWS: Addend = (None, None)


class Totals:
    def __init__(self, form: Form) -> None:
        self._form, self._addends = form, set(map(_addend, form.totals)) - {ROWS}
        self._all, self._failed = Counter[Addend](), Counter[Addend]()

    def add(self, echo: pl.DataFrame, failed: pl.Series, holds: Callable[[str], pl.Series]) -> None:
        """`failed` are places in `echo`, and `holds` tests a condition on each of its rows."""
        self._all[ROWS] += echo.height * ONE
        self._failed[ROWS] += len(failed) * ONE
        for addend in self._addends:
            name, when = addend
            amounts = echo[name] if name else pl.ones(echo.height, pl.UInt8, eager=True)
            amounts = amounts.set(~holds(when), None) if when else amounts
            self._all[addend] += _sum(amounts)
            self._failed[addend] += _sum(amounts.gather(failed))

    def count(self, rows: str) -> int:
        return self._of(rows, ROWS) // ONE

    def text(self, slot: Slot) -> str:
        total = self._of(slot.column.rows, _addend(slot))
        whole, fraction = divmod(abs(total), ONE)
        if slot.column.truncate:
            whole %= 10 ** max(slot.kept_digits(total < 0) - (slot.places or 0), 0)
        text = f"{whole}.{fraction:0{SCALE}}".rstrip("0").removesuffix(".")
        return f"-{text}" if total < 0 and text != "0" else text

    def _of(self, rows: str | None, addend: Addend) -> int:
        rows = self._form.layout.rows if rows == "written" else rows
        failures = self._failed[addend]
        return failures if rows == "failures" else self._all[addend] - (failures if rows == "successes" else 0)


def _addend(slot: Slot) -> Addend:
    return slot.summed, slot.column.when


def _sum(amounts: pl.Series) -> int:
    scale = amounts.dtype.scale if isinstance(amounts.dtype, pl.Decimal) else 0
    return int(amounts.to_physical().cast(pl.Int128).sum()) * int(10 ** (SCALE - scale))
