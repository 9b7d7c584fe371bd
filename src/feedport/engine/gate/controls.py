"""The records of a file that are not rows: reading them, and checking the file against them."""

from dataclasses import dataclass

import polars as pl

from feedport.catalog.record_types import OF_BATCH, OF_FILE, RecordType
from feedport.catalog.template import Template
from feedport.core.errors import BadFile
from feedport.engine.gate.failures import Failure
from feedport.engine.gate.order import Order
from feedport.engine.gate.totals import Tally, claims_of
from feedport.formats.layout import BODY
from feedport.formats.rows import Block
from feedport.mapping.mapper import Context, Mapped, Mapper


@dataclass(frozen=True)
class Records:
    """Some records of one type. `values` has `line`, and each field as text under the name that rows give it."""

    values: pl.DataFrame
    counted: pl.DataFrame


class Controls:
    """`read` and `counted` may run on any thread. What they give goes to `add`, in file order."""

    def __init__(self, template: Template, context: Context, name: str, *, is_strict: bool) -> None:
        """A strict reading takes no record of an unknown type."""
        self._template, self._is_strict = template, is_strict
        self._place, self._types = f"{name}, {template.format.counted_in}", {r.name: r for r in template.records}
        self._mappers = {
            record.name: Mapper(record.fields, None, context, conditions=template.conditions_on(record))
            for record in template.records
        }
        self.order, self._claims = Order(template, name), claims_of(template)
        self._of_file, self._of_batches = (
            Tally([claim for claim in self._claims if claim.record.role in roles], self._place)
            for roles in (OF_FILE, OF_BATCH)
        )

    def read(self, kind: str, block: Block) -> Records:
        record, mapper = self._types[kind], self._mappers[kind]
        cells = dict(zip(mapper.columns, block.cells, strict=False))
        mapped = mapper.map(block.lines, cells, block.broken, block.tidy, {})
        if mapped.rejected.height:
            line, reason = mapped.rejected.sort("line").select("line", "reason").row(0)
            cause, _, remedy = reason.rpartition(". ")
            problem = f"the {record.role.replace('_', ' ')} ({kind}) cannot be read. {cause}".removesuffix(". ")
            raise BadFile(problem, at=f"{self._place} {line}", remedy=remedy)
        named = {} if record.role in ("detail", "batch_footer") else record.value_names
        values = pl.DataFrame({"line": block.lines, **{name: mapper.text(mapped, own) for name, own in named.items()}})
        return Records(values, self.counted(block, mapper, mapped, record))

    def counted(self, block: Block, mapper: Mapper, mapped: Mapped, record: RecordType | None = None) -> pl.DataFrame:
        """`line`, `kind`, and what some rows, or records of one type, add to each total."""
        kind = pl.lit(record.name if record else BODY if block.kinds is None else block.kinds)
        frame = block.lines.cast(pl.Int64).to_frame("line").with_columns(kind=kind)
        if self._is_strict and frame["kind"].has_nulls():
            line = frame.filter(pl.col("kind").is_null())["line"][0]
            remedy = "Correct it, or add its type to the template's `records`."
            raise BadFile("the record is of none of the template's types", at=f"{self._place} {line}", remedy=remedy)
        return frame.with_columns(
            **{n: c for claim in self._claims for n, c in claim.columns(record, mapper, mapped).items()}
        )

    def add(self, frames: list[pl.DataFrame]) -> None:
        if not frames:
            return
        records = pl.concat(frame.select("line", "kind") for frame in frames).sort("line")
        self.order.add(records.remove(self._is("filler")))
        self._of_file.add(frames, records["line"].clear())
        # With no headers, a batch begins after the footer of the one before.
        if self._template.with_role("batch_header"):
            self._of_batches.add(frames, records.filter(self._is("batch_header"))["line"])
        elif self._template.with_role("batch_footer"):
            self._of_batches.add(frames, records.filter(self._is("batch_footer"))["line"] + 1)

    def finish(self) -> list[Failure]:
        self.order.finish()
        self._of_file.finish()
        self._of_batches.finish()
        return [*self._of_file.failures, *self._of_batches.failures]

    def _is(self, role: str) -> pl.Expr:
        return pl.col("kind").is_in(
            pl.Series([r.name for r in self._template.with_role(role)], dtype=pl.String).implode()
        )
