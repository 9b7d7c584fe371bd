"""The columns that are expressions."""

from datetime import datetime

import polars as pl

from feedport.expressions import compiled
from feedport.responses.slots import Slot
from feedport.responses.spelling import marked

# What an expression may name beside the input's values, in each part of a response.
OF_THE_RUN = ("filename", "response.run_id")
OF_A_ROW = tuple(f"response.{name}" for name in ("line", "result_id", "status", "code", "message", "reason"))
OF_THE_FILE = tuple(f"response.{name}" for name in ("rows", "successes", "failures", "records"))
OF_A_REJECTION = tuple(f"response.{name}" for name in ("status", "code", "message", "reason"))


def names_in(expression: str | None) -> frozenset[str]:
    return frozenset() if expression is None else compiled(expression).names


def computed(slot: Slot, rows: pl.DataFrame, now: datetime) -> pl.Series:
    result = compiled(slot.column.expression or "").text(rows, now)
    text = result.values.replace("", None)
    return text if result.why is None else marked(text, result.why.is_not_null(), slot)
