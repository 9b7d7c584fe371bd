"""The custom activity process."""

from typing import ClassVar

import polars as pl

from feedport.core.frames import nulls
from feedport.core.rules import Judged, Rule
from feedport.journal.keys import JOINER, fingerprint
from feedport.journal.segments import Kind
from feedport.ledger.activity import Activity
from feedport.ledger.activity_targets import TARGETS, WHOLE_POINTS
from feedport.ledger.activity_types import NUMBERS
from feedport.ledger.attributes import read_attributes
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.operations import operation_rules
from feedport.ledger.process import Target

HAS_POINTS = pl.col("points").is_not_null()


class CustomActivity(Activity):
    """Records an activity of one of the programme's own types, with points or without."""

    name: ClassVar[str] = "custom_activity"
    targets: ClassVar[dict[str, Target]] = {
        **{name: target for name, target in TARGETS.items() if name not in ("originalExternalId", "typeLabel")},
        "type": Target("The name of an activity type."),
        "value": Target(
            "Points to add, or to take if negative. Empty or zero for none.", NUMBERS, pl.Int64, WHOLE_POINTS
        ),
        "attributes": Target(
            "An attribute of the activity's type, as `attributes.NAME`.",
            ("string", "integer", "number", "boolean", "date", "json"),
            is_open=True,
        ),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (("loyaltyId", "identity"), ("type",))
    # `content` is the hash of the type and the attributes.
    content: ClassVar[pl.Schema] = pl.Schema({**Activity.content, "content": pl.UInt64()})
    bytes_per_row: ClassVar[int] = 250

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        judged = super().resolve(rows, directory)
        return Judged(judged.rows.with_columns(pl.when(HAS_POINTS).then(pl.col("scheme", "account"))), judged.rejected)

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        if rows["points"].count():
            super().apply(rows.select("account", "points").filter(HAS_POINTS), books)

    def records(self, rows: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
        records = super().records(rows)
        split: dict[Kind, pl.DataFrame] = {
            "entries": records["entries"].filter(HAS_POINTS),
            "activities": records["entries"].filter(~HAS_POINTS).drop("scheme", "points"),
            "notes": records["notes"].with_columns(rows["attributes"]),
        }
        return {kind: frame for kind, frame in split.items() if frame.height}

    def _read(self, rows: pl.DataFrame) -> pl.DataFrame:
        value, no_original = pl.col("value"), nulls(rows.height, pl.String)
        read = read_attributes(rows, self._terms)
        rows = rows.with_columns(*read, value=pl.when(value != 0).then(value), originalExternalId=no_original)
        return super()._read(rows).with_columns(content=fingerprint(pl.col("type") + JOINER + pl.col("attributes")))

    def _needs_account(self) -> pl.Expr:
        return HAS_POINTS

    def _kept(self) -> list[str]:
        return [*super()._kept(), "attributes"]

    def _malformed(self) -> list[Rule]:
        no_scheme = HAS_POINTS & pl.col("schemeId").is_null() & pl.col("schemeReference").is_null()
        return [
            *operation_rules(self._terms),
            Rule(no_scheme, "BR", "Invalid Scheme", "Points need a scheme. Name one."),
        ]

    def _not_found(self) -> list[Rule]:
        unknown = pl.format("No activity type is named {}. Correct it, or have it created.", self._terms.quoted("type"))
        return [
            Rule(pl.col("attributes").is_null(), "NF", "Activity Type Not Found", unknown),
            Rule(pl.col("attribute_fault").is_not_null(), "BR", "Invalid Attribute", pl.col("attribute_fault")),
            *super()._not_found(),
        ]
