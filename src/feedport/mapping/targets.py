"""Putting slots together as the values of a process's targets."""

from collections.abc import Callable, Sequence

import polars as pl

from feedport.ledger.process import Target
from feedport.mapping.graph import Graph, Slot, target_of

Items = Sequence[Sequence[Slot]]


def filling(graph: Graph, name: str, target: Target) -> pl.Expr | None:
    """A target's column, if any field fills it."""
    slots = [slot for slot in graph.own if target_of(slot.array or slot.field) == name]
    if not slots:
        return None
    if slots[0].array:
        return items_for(graph.items[slots[0].array.name], target)
    if target.is_open:
        parts = {(slot.field.target or "").partition(".")[2]: slot for slot in slots}
        return pl.struct(slot.field.as_text(pl.col(slot.value)).alias(part) for part, slot in parts.items())
    return _fitted(slots[0], target)


def items_for(items: Items, target: Target) -> pl.Expr:
    def struct(slots: Sequence[Slot]) -> pl.Expr:
        filled = {slot.field.target: slot for slot in slots}
        return pl.struct(
            (_fitted(filled[name], part) if name in filled else pl.lit(None, part.dtype)).alias(name)
            for name, part in (target.items or {}).items()
        )

    return pl.when(pl.any_horizontal(slots[0].item for slots in items)).then(listed(items, struct))


def listed(items: Items, struct: Callable[[Sequence[Slot]], pl.Expr]) -> pl.Expr:
    """A list of the items that are filled in."""
    return pl.concat_list([pl.when(slots[0].item).then(struct(slots)) for slots in items]).list.drop_nulls()


def _fitted(slot: Slot, target: Target) -> pl.Expr:
    value = pl.col(slot.value)
    return slot.field.as_text(value) if target.dtype == pl.String else value.cast(target.dtype)
