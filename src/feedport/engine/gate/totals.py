"""Checking the counts and sums that headers and footers state.

Figures are whole numbers of the smallest step that a field can hold, so that every sum is exact.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from feedport.catalog.record_types import ALL, RecordField, RecordType, Total
from feedport.catalog.template import Template
from feedport.core.errors import BadFile
from feedport.core.rules import masked
from feedport.engine.gate.failures import MOST_TOLD, Failure
from feedport.formats.layout import BODY
from feedport.mapping.graph import Graph
from feedport.mapping.mapper import Mapped, Mapper
from feedport.values.readers import keep

PLACES = 10
ONE = pl.lit(10**PLACES, pl.Int128)


@dataclass(frozen=True)
class Claim:
    """One total that a type of record states. In a frame it has the columns `part n`, `odd n`, `said n` and `at n`."""

    n: int
    record: RecordType
    field: RecordField
    total: Total
    # The type of record that it reads, unless that is the rows, and the field that it adds up.
    read: RecordType | None
    summed: str | None
    is_sensitive: bool

    def columns(self, record: RecordType | None, mapper: Mapper, mapped: Mapped) -> dict[str, pl.Expr]:
        """What some records of one type, or some rows, state and add. Their frame has `line` and `kind`."""
        columns: dict[str, pl.Expr] = {}
        if record is self.record:
            columns |= {f"said {self.n}": _steps(mapper.value(mapped, self.field.name)), f"at {self.n}": pl.col("line")}
        counts = self._counts(record)
        if counts is not None:
            if self.total.when:
                counts &= mapper.holds(mapped, self.total.when)
            part = ONE if self.summed is None else _steps(self._addends(mapper.parsed(mapped, self.summed)))
            columns[f"part {self.n}"] = pl.when(counts).then(part)
        if record is None:
            columns[f"odd {self.n}"] = pl.when(self._is_odd(mapper, mapped)).then("line")
        return columns

    def _counts(self, record: RecordType | None) -> pl.Expr | None:
        """Which of some records count, or None if none of their type do."""
        total = self.total
        if (self.summed or total.when) and record is not self.read:
            return None
        if ALL in total.count:
            return pl.lit(record is None or record.role != "filler" or record.name in total.count)
        if self.summed or (record is None and BODY in total.count):
            return pl.col("kind").is_not_null()
        return pl.col("kind").is_in(total.count)

    def _is_odd(self, mapper: Mapper, mapped: Mapped) -> pl.Expr:
        """Whether a row may explain a difference."""
        unknown = pl.col("kind").is_null()
        if not self.summed or self.read:
            return unknown
        sent = mapper.parsed(mapped, self.summed)
        return unknown | mapper.unreadable(mapped, self.summed) | (sent.is_not_null() & self._addends(sent).is_null())

    def _addends(self, values: pl.Series) -> pl.Series:
        """Text adds up where it is digits. Only those that a hash total keeps are added, so that no sum overflows."""
        if values.dtype != pl.String:
            return values
        digits = keep(values, values.str.contains("^[0-9]+$"))
        return (digits.str.tail(self._whole_digits) if self.total.truncate else digits).cast(pl.Int128, strict=False)

    @property
    def _whole_digits(self) -> int:
        """How many digits before the decimal mark a hash total keeps."""
        field = self.field
        places = (field.decimals if field.implied_decimals is None else field.implied_decimals) or 0
        marks = (field.sign in ("leading", "trailing")) + (places > 0 and field.implied_decimals is None)
        return max((self.total.digits or (field.length or 0) - marks) - places, 0)

    @property
    def found(self) -> pl.Expr:
        figure = pl.col(f"part {self.n}")
        if not self.total.truncate:
            return figure
        modulus = 10 ** min(self._whole_digits + PLACES, 38)
        return figure.abs() % pl.lit(modulus, pl.Int128) * figure.sign()

    @property
    def finding(self) -> str:
        among = f" where {self.total.when}" if self.total.when else ""
        whole = "batch" if self.record.role.startswith("batch") else "file"
        if self.summed:
            return f"the {whole}'s sum of {self.total.sum}{among}{' ends in' if self.total.truncate else ' is'}"
        names = ({BODY: "rows", ALL: "records"}.get(name, f"{name} records") for name in self.total.count)
        return f"the {whole}'s count of {' and '.join(names)}{among} is"


def claims_of(template: Template) -> list[Claim]:
    stated = ((record, field, total) for record in template.records for field, total in record.totals)
    return [_claim(template, n, *claim) for n, claim in enumerate(stated)]


def _claim(template: Template, n: int, record: RecordType, field: RecordField, total: Total) -> Claim:
    """The sum of a few sensitive values gives them away."""
    read, summed = template.read_by(total)
    graph = Graph((read or template).fields)
    is_sensitive = field.sensitive or (summed is not None and graph.is_sensitive(graph.named[summed]))
    return Claim(n, record, field, total, read, summed, is_sensitive)


class Tally:
    """Adds up groups of records: each batch, or the file as one. Only the group that is still open is kept."""

    def __init__(self, claims: Sequence[Claim], place: str) -> None:
        self.failures: list[Failure] = []
        self._claims, self._place = claims, place
        kinds = {"part": pl.Int128, "said": pl.Int128, "at": pl.Int64, "odd": pl.Int64}
        self._open = pl.DataFrame(
            schema={"group": pl.Int64, **{f"{name} {c.n}": dtype for c in claims for name, dtype in kinds.items()}}
        )

    def add(self, frames: Sequence[pl.DataFrame], starts: pl.Series) -> None:
        """A new group begins at each of the lines `starts`."""
        group = pl.lit(starts).search_sorted(pl.col("line"), side="right") if len(starts) else pl.lit(0)
        parts = (self._summed(frame.with_columns(group=group.cast(pl.Int64))) for frame in frames)
        groups = self._summed(pl.concat([self._open, *parts], how="diagonal")).sort("group")
        self._compare(groups.filter(pl.col("group") < len(starts)))
        self._open = groups.filter(pl.col("group") == len(starts)).with_columns(group=pl.lit(0, pl.Int64))

    def finish(self) -> None:
        self._compare(self._open)

    def _summed(self, frame: pl.DataFrame) -> pl.DataFrame:
        columns = (name for name in self._open.columns[1:] if name in frame)
        sums = [pl.col(name).sum() if name.startswith("part") else pl.col(name).min() for name in columns]
        if frame["group"].min() == frame["group"].max() and frame.height:
            return frame.select(pl.first("group"), *sums)
        return frame.group_by("group").agg(sums)

    def _compare(self, groups: pl.DataFrame) -> None:
        for claim in self._claims if len(self.failures) < MOST_TOLD else ():
            named = groups.select(
                *(pl.col(f"{n} {claim.n}").alias(n) for n in ("at", "said", "odd")), found=claim.found
            )
            wrong = named.filter(pl.col("at").is_not_null(), pl.col("said").ne_missing(pl.col("found")))
            self.failures += [self._failure(claim, row) for row in wrong.head(MOST_TOLD).rows(named=True)]

    def _failure(self, claim: Claim, row: Mapping[str, int | None]) -> Failure:
        role = claim.record.role.replace("_", " ")
        said, found = (_figure(row[name], is_sensitive=claim.is_sensitive) for name in ("said", "found"))
        problem = f"the {role} says {said}, but {claim.finding} {found}"
        if row["odd"] is not None:
            problem += f", without {self._place} {row['odd']}, which cannot be read"
        at, remedy = f"{self._place} {row['at']}, field {claim.field.name}", "Correct the rows or the total."
        return Failure("totals", BadFile(problem, at=at, remedy=remedy))


def _steps(values: pl.Series) -> pl.Expr:
    if values.dtype.is_decimal():
        return pl.lit(values.cast(pl.Decimal(38, PLACES)).to_physical())
    return pl.lit(values.cast(pl.Int128, strict=False)) * ONE


def _figure(steps: int | None, *, is_sensitive: bool) -> str:
    if steps is None:
        return "nothing"
    text = f"{Decimal(f'{steps}e-{PLACES}'):f}".rstrip("0").rstrip(".")
    return str(pl.select(masked(pl.lit(text))).item()).strip('"') if is_sensitive else text
