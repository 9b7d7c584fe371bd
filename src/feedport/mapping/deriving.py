"""From parsed cells to final values: transforms, defaults and `auto_fix`."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from feedport.core.frames import nulls
from feedport.core.rules import judge
from feedport.expressions import compiled
from feedport.mapping.graph import Condition, Graph, Slot
from feedport.mapping.readings import readings
from feedport.mapping.rules import Rules, any_fails
from feedport.mapping.transforms.base import Context, Input, texts_of
from feedport.values import Parsed
from feedport.values.zones import INSTANT


@dataclass(frozen=True)
class Rows:
    """All rows of a block, with the columns of their slots. The file has no column for those that are `absent`."""

    frame: pl.DataFrame
    absent: frozenset[Slot]


class Deriver:
    def __init__(self, graph: Graph, rules: Rules, context: Context) -> None:
        self._graph, self._rules, self._now = graph, rules, context.started_at
        self._derived = [slot for slot in graph.in_order() if slot.is_derived]
        self._steps = {s: s.field.transform.step(s.field, context) for s in self._derived if s.field.transform}
        self._invalid = {slot: list(rules.invalid(slot)) for slot in self._derived}
        self._defaults = {
            slot: pl.lit(self._now).cast(INSTANT)
            if slot.field.system_date
            else pl.lit(slot.field.read_default(context.zone).values).first()
            for slot in graph.own
            if slot.field.default is not None or slot.field.system_date
        }

    def derive(self, rows: Rows) -> tuple[Rows, list[pl.DataFrame]]:
        """Add every slot's value. Beside the rows, give the outcomes that `auto_fix` has spared them."""
        frame, fixes = self.with_plain_values(rows.frame), []
        for slot in self._derived:
            frame = self._with_value(Rows(frame, rows.absent), slot)
            if slot.field.auto_fix:
                frame, spared = self._fixed(frame, slot)
                fixes.append(spared)
        return Rows(frame, rows.absent), fixes

    def with_plain_values(self, frame: pl.DataFrame) -> pl.DataFrame:
        plain = (slot for slot in self._graph.slots if not slot.is_derived)
        return frame.with_columns(self._or_default(slot, frame[slot.parsed]).alias(slot.value) for slot in plain)

    def holds(self, rows: Rows, condition: Condition) -> Parsed:
        inputs = {name: _input(rows, slot, name not in condition.results) for name, slot in condition.inputs.items()}
        return compiled(condition.text).holds(texts_of(inputs, rows.frame.height), self._now)

    def _or_default(self, slot: Slot, column: pl.Series) -> pl.Expr:
        if slot not in self._defaults:
            return pl.col(column.name)
        return pl.col(column.name).fill_null(self._defaults[slot]) if column.count() else self._defaults[slot]

    def _with_value(self, rows: Rows, slot: Slot) -> pl.DataFrame:
        made = self._transformed(rows, slot) if slot.field.transform else Parsed(rows.frame[slot.parsed], None)
        why = nulls(rows.frame.height, pl.String) if made.why is None else made.why
        frame = rows.frame.with_columns(made.values.alias(slot.value), why.alias(slot.refusal))
        # The reason of a row is the fault of the field that has it, not those of the fields that are made from it.
        blocked = pl.any_horizontal(False, *map(self._rules.failed, self._graph.others(slot)))
        value = self._or_default(slot, frame[slot.value])
        frame = frame.with_columns(
            (pl.when(slot.item).then(value) if slot.item else value).alias(slot.value),
            *([] if made.why is None else [pl.when(~blocked).then(slot.refusal).alias(slot.refusal)]),
        )
        failed = blocked if slot.field.auto_fix else blocked | any_fails(self._invalid[slot])
        return frame.with_columns(failed.alias(slot.failed))

    def _transformed(self, rows: Rows, slot: Slot) -> Parsed:
        inputs = {
            name: _own(rows, slot) if other is slot else _input(rows, other, _means_cell(name, other))
            for name, other in self._graph.inputs[slot].items()
        }
        return self._steps[slot](inputs, rows.frame.height)

    def _fixed(self, frame: pl.DataFrame, slot: Slot) -> tuple[pl.DataFrame, pl.DataFrame]:
        rules = [*self._invalid[slot], *self._rules.unfit(slot)]
        taken = "It takes its default." if slot in self._defaults else "It is left empty."
        spared = judge(frame, rules, keep=["line"]).rejected.with_columns(pl.col("reason") + f" {taken}")
        value = pl.when(any_fails(rules)).then(self._defaults.get(slot)).otherwise(slot.value)
        return frame.with_columns(value.alias(slot.value)), spared


def _means_cell(name: str, slot: Slot) -> bool:
    """To an expression, the name of another transformed field means its result."""
    return not slot.field.transform or name != slot.field.name


def _own(rows: Rows, slot: Slot) -> Input:
    return Input(
        slot.cell,
        rows.frame[slot.parsed],
        rows.frame[slot.text],
        slot in rows.absent,
        partial(readings, rows.frame, slot),
    )


def _input(rows: Rows, slot: Slot, as_cell: bool) -> Input:
    frame = rows.frame
    if not as_cell or not slot.field.has_text:
        return Input(slot.field, frame[slot.value], None, is_absent=False)
    return Input(slot.field, frame[slot.value], frame[slot.text], slot in rows.absent, partial(readings, frame, slot))
