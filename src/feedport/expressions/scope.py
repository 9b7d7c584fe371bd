"""One evaluation: the rows, and the first error of each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

import polars as pl

from feedport.expressions import limits
from feedport.expressions.operands import Operand, Text
from feedport.expressions.readings import Reading
from feedport.expressions.series import DType, either, erased, one, pick, stretched, without

_TOO_LONG = (
    f"A text could grow past {limits.TEXT_BYTES:,} bytes and {limits.GROWTH} times the size of its cells. "
    "Join, pad or replace less."
)


class TooManyRows(Exception):
    """Evaluate fewer at a time."""


class Scope:
    def __init__(self, rows: pl.DataFrame, names: frozenset[str], now: datetime) -> None:
        self.height, self.now = rows.height, now
        self.why: pl.Series | None = None
        self._cells = {name: _cell(rows, name) for name in names if name in rows}
        self._needed, self._bytes_made = one(True, pl.Boolean), 0

    def cell(self, name: str) -> Text:
        return self._cells[name] if name in self._cells else Text(one(None))

    def digits(self, operand: Operand) -> pl.Series:
        """The text to read where a number is needed."""
        fault = operand.reading(Reading.FAULT)
        self.fail(fault.is_not_null(), fault)
        return operand.read_as(Reading.NUMBER)

    def fail(self, where: pl.Series, why: str | pl.Series) -> None:
        """Fail the rows that need the present step, unless they have failed before."""
        if where.any() and (failed := where & self._needed).any():
            reasons = pick(failed, one(why) if isinstance(why, str) else why, one(None))
            self.why = reasons if self.why is None else either(self.why, reasons)

    @contextmanager
    def only(self, where: pl.Series) -> Iterator[None]:
        """Polars works out both sides of a choice, so the side that a row does not need must not fail it."""
        before = self._needed
        self._needed = before & where
        yield
        self._needed = before

    def with_room(self, text: pl.Series, size: pl.Series) -> pl.Series:
        """The text, less the rows that fail because a step is about to make so many bytes of it."""
        too_long = size > limits.TEXT_BYTES
        if too_long.any():
            cells = sum((size_of(cell.text) for cell in self._cells.values()), one(0, pl.Int64))
            too_long &= size > cells * limits.GROWTH
            self.fail(too_long, _TOO_LONG)
        self._bytes_made += int(without(size, too_long).sum())
        if self._bytes_made > limits.BYTES_AT_ONCE and self.height > 1:
            raise TooManyRows
        return erased(text, too_long)

    def grouped(
        self, run: Callable[..., pl.Series], subjects: list[pl.Series], settings: list[pl.Series], gives: DType
    ) -> pl.Series:
        """Call `run(*subjects, *settings)` for each distinct set of settings, as Polars takes only one at a time.

        A ValueError fails the rows with those settings.
        """
        if all(len(setting) == 1 for setting in settings):
            values, why = _attempt(run, subjects, [setting.item() for setting in settings], gives)
            self.fail(one(why is not None, pl.Boolean), why or "")
            return values
        inputs = {str(place): stretched(series, self.height) for place, series in enumerate(subjects + settings)}
        names, parts = list(inputs), []
        for key, group in pl.DataFrame(inputs).with_row_index().group_by(names[len(subjects) :]):
            values, why = _attempt(run, [group[name] for name in names[: len(subjects)]], list(key), gives)
            columns = {"values": stretched(values, len(group)), "why": stretched(one(why), len(group))}
            parts.append(pl.DataFrame({"index": group["index"], **columns}))
        results = pl.concat(parts).sort("index")
        self.fail(results["why"].is_not_null(), results["why"])
        return results["values"]


def _cell(rows: pl.DataFrame, name: str) -> Text:
    def column(label: str) -> pl.Series:
        # Polars would take a Series named `^a$` for a choice of columns.
        return rows.get_column(label).alias("").cast(pl.String)

    return Text(column(name), {kind: column(kind.column(name)) for kind in Reading if kind.column(name) in rows})


def size_of(text: pl.Series) -> pl.Series:
    return text.str.len_bytes().fill_null(0).cast(pl.Int64)


def _attempt(
    run: Callable[..., pl.Series], subjects: list[pl.Series], settings: list[object], gives: DType
) -> tuple[pl.Series, str | None]:
    try:
        return run(*subjects, *settings), None
    except ValueError as error:
        return one(None, gives), str(error)
