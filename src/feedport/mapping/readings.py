"""Telling an expression what a field makes of its cell."""

import polars as pl

from feedport.expressions import Reading
from feedport.mapping.graph import Slot
from feedport.mapping.transforms.base import NUMBERS
from feedport.values import parse_number
from feedport.values.readers import keep


def readings(frame: pl.DataFrame, slot: Slot) -> dict[Reading, pl.Series]:
    text, why = frame[slot.text], frame[slot.why]
    # The default of a transformed field stands for its result, not for its cell.
    values = frame[slot.parsed if slot.field.transform else slot.value]
    if why.count() and not slot.field.auto_fix:
        values = keep(values, why.is_null())
    if slot.cell.type == "date":
        return {Reading.DATE: values.dt.epoch("ms")}
    if slot.cell.type == "boolean":
        return {Reading.TRUTH: values}
    if slot.cell.type in NUMBERS:
        return _of_numbers(slot.name, text, values, why)
    if slot.field.decimal_mark:
        read = parse_number(text, decimal_mark=slot.field.decimal_mark, decimals=None)
        return _of_numbers(slot.name, text, read.values, why if read.why is None else read.why)
    return {}


def _of_numbers(name: str, text: pl.Series, values: pl.Series, why: pl.Series) -> dict[Reading, pl.Series]:
    found = {}
    if (differs := values.is_not_null() & values.ne_missing(text.cast(values.dtype, strict=False))).any():
        found[Reading.NUMBER] = keep(values, differs).cast(pl.String)
    # A cell such as `n/a` is plainly no number. One with digits may be meant for one.
    if why.count() and (unclear := (values.is_null() & text.str.contains(r"\d")).fill_null(False)).any():
        found[Reading.FAULT] = f"The cell of {name} " + keep(why, unclear)
    return found
