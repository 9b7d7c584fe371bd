"""Putting slots together as the values of a process's targets."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from feedport.core.frames import nulls, spread
from feedport.ledger.process import Target
from feedport.mapping.graph import Graph, Slot, target_of

Item = Sequence[Slot]


def filling(rows: pl.DataFrame, graph: Graph, name: str, target: Target) -> pl.Series:
    """A target's column."""
    slots = [slot for slot in graph.own if target_of(slot.array or slot.field) == name]
    if not slots:
        return nulls(rows.height, target.dtype)
    if slots[0].array:
        return listed(rows, graph.items[slots[0].array.name], lambda item: _parts(item, target))
    if target.is_open:
        parts = {(slot.field.target or "").partition(".")[2]: _fitted(slot, target) for slot in slots}
        return rows.select(value.alias(part) for part, value in parts.items()).to_struct()
    values = rows[slots[0].value]
    return values if values.dtype == target.dtype else rows.select(_fitted(slots[0], target)).to_series()


def listed(rows: pl.DataFrame, items: Sequence[Item], parts: Callable[[Item], Iterable[pl.Expr]]) -> pl.Series:
    """Each row's items that are filled in, or null if none is. `concat_list` takes five times as long."""
    row = pl.int_range(pl.len(), dtype=pl.UInt32)
    each = (rows.select(item[0].item, row=row, item=pl.struct(parts(item))).filter(item[0].item) for item in items)
    lists = pl.concat(frame.select("row", "item") for frame in each).group_by("row").agg("item")
    return spread(lists.drop("row"), lists["row"], rows.height).to_series()


def _fitted(slot: Slot, target: Target) -> pl.Expr:
    value = pl.col(slot.value)
    return slot.field.as_text(value) if target.dtype == pl.String else value.cast(target.dtype)


def _parts(item: Item, target: Target) -> Iterable[pl.Expr]:
    filled = {slot.field.target: slot for slot in item}
    for name, part in (target.items or {}).items():
        yield (_fitted(filled[name], part) if name in filled else pl.lit(None, part.dtype)).alias(name)
