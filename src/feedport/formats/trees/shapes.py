"""Cutting many records at once.

A record is its values and its shape, which is the rest of its text. Files have few shapes. Each is parsed once, with
a numbered slot for each value, and then Polars fetches every record's values from the slots that the columns take.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from feedport.core.columns import Column
from feedport.core.frames import nulls
from feedport.formats.numbers import spelt_for
from feedport.formats.rows import Block
from feedport.formats.trees.picking import Node, Number, Picked, is_slot, slot

_HOLDS_NUL = "The record holds a NUL character. Remove it."


@dataclass(frozen=True)
class Shape:
    """`tree` is why the shape cannot be read, if it cannot. `counts` says how many values it has in each pool."""

    tree: Node | str
    counts: tuple[int, int]
    name: str = ""


@dataclass
class Slots:
    """Numbers a shape's values. Those of the first pool are even."""

    counts: list[int] = field(default_factory=lambda: [0, 0])

    def next(self, pool: int) -> str:
        self.counts[pool] += 1
        return slot(2 * (self.counts[pool] - 1) + pool)


@dataclass(frozen=True)
class Tokens:
    """Each record's shape, and all their values: a first pool in file order, and from `second` on another."""

    shapes: pl.Series
    values: pl.Series
    second: int
    parse: Callable[[str], Shape]
    # The values with their escapes.
    written: pl.Series
    may_hold_nul: bool = False
    tidy: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    """Where the records of one shape have some columns: in one slot, or else in a text with slots in it."""

    slots: list[int | None]
    texts: dict[int, str]
    numbers: tuple[int, ...]
    broken: str | None
    stray_reason: str | None

    @classmethod
    def of(cls, picked: Picked) -> "Plan":
        slots = [int(cell[1:-1]) if cell and is_slot(cell) else None for cell in picked.cells]
        texts = {n: cell for n, cell in enumerate(picked.cells) if cell and not is_slot(cell)}
        texts |= {-1: picked.stray} if picked.stray else {}
        numbers = tuple(n for n, cell in enumerate(picked.cells) if isinstance(cell, Number))
        return cls(slots, texts, numbers, picked.broken, picked.stray_reason)


def cut(records: pl.DataFrame, plans: Sequence[Plan], tokens: Tokens, wanted: Sequence[Column]) -> Block:
    """`records` has each one's `line`, its place in `plans` as `shape`, and where its values start in each pool."""
    with_texts = {n for plan in plans for n in plan.texts}
    with_numbers = {n for plan in plans for n in plan.numbers}
    columns = {}
    for n, slots in enumerate(zip(*(plan.slots for plan in plans), strict=True)):
        cells = _in_slots(records, pl.Series(slots, dtype=pl.Int64), tokens.values)
        if n in with_texts:
            cells = cells.fill_null(_filled_in(records, [plan.texts.get(n, "") for plan in plans], tokens))
        if n in with_numbers:
            is_number = pl.Series([n in plan.numbers for plan in plans]).gather(records["shape"])
            cells = spelt_for(wanted[n], cells, is_number)
        columns[str(n)] = cells
    broken = _each(records, [plan.broken for plan in plans])
    if -1 in with_texts:
        stray = _filled_in(records, [plan.texts.get(-1, "") for plan in plans], tokens).str.contains(r"\S")
        broken = broken.fill_null(
            _each(records, [plan.stray_reason for plan in plans]).set(~stray.fill_null(False), None)
        )
    frame = pl.DataFrame(columns)
    if tokens.may_hold_nul and columns:
        holds_nul = pl.any_horizontal(pl.all().str.contains("\0", literal=True))
        broken = broken.fill_null(frame.select(pl.when(holds_nul).then(pl.lit(_HOLDS_NUL))).to_series())
    return Block(records["line"], frame, broken, nulls(records.height, pl.String), tokens.tidy)


def _each(records: pl.DataFrame, texts: Sequence[str | None]) -> pl.Series:
    if not any(texts):
        return nulls(records.height, pl.String)
    return pl.Series(texts, dtype=pl.String).gather(records["shape"])


def _in_slots(records: pl.DataFrame, slots: pl.Series, values: pl.Series) -> pl.Series:
    if not slots.count():
        return nulls(records.height, pl.String)
    pools = slots.drop_nulls() % 2
    if pools.min() != pools.max():
        return _or_null(values.gather(_places(records, slots.gather(records["shape"]))))
    return _or_null(values.gather(records["second" if pools[0] else "first"] + (slots // 2).gather(records["shape"])))


def _places(records: pl.DataFrame, slots: pl.Series) -> pl.Series:
    return records["first"] + (records["second"] - records["first"]) * (slots % 2) + slots // 2


def _filled_in(records: pl.DataFrame, texts: Sequence[str], tokens: Tokens) -> pl.Series:
    """Each record's text, with its values in the slots. The texts are made as one, with a NUL after each."""
    parts = [text.split("\0") for text in texts]
    between = pl.Series([[*own[:-1:2], own[-1] + "\0"] for own in parts])
    slots = pl.Series([[*map(int, own[1::2]), None] for own in parts], dtype=pl.List(pl.Int64))
    shape = records["shape"]
    each = records.select("first", "second", between=between.gather(shape), slot=slots.gather(shape))
    each = each.explode("between", "slot")
    values = tokens.written.gather(_places(each, each["slot"])).fill_null("")
    return _or_null(split((each["between"] + values).str.join(""), "\0").head(-1))


def _or_null(texts: pl.Series) -> pl.Series:
    is_empty = texts.str.len_bytes() == 0
    return texts.set(is_empty.fill_null(False), None) if is_empty.any() else texts


def split(text: pl.Series, mark: str) -> pl.Series:
    """The parts of one text."""
    return text.str.split(mark).explode()
