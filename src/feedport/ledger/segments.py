"""The segments process: putting members into groups, and taking them out."""

from typing import ClassVar

import polars as pl
import sqlalchemy as sa

from feedport.core.rules import Judged
from feedport.db.bulk import paired
from feedport.db.schema import Whole, member_segments
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.naming import NAMING
from feedport.ledger.process import Target
from feedport.ledger.texts import NAME_CHECKS, one_of
from feedport.ledger.upkeep import Upkeep, latest


class Segments(Upkeep):
    """Adds a member to a segment, or removes one. A row succeeds too if that is so already."""

    name: ClassVar[str] = "segments"
    targets: ClassVar[dict[str, Target]] = {
        **NAMING,
        "segment": Target("The segment's name.", checks=NAME_CHECKS),
        "action": Target("`add`, the default, or `remove`.", checks=one_of("action", "add", "remove")),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (tuple(NAMING), ("segment",))
    bytes_per_row: ClassVar[int] = 200
    sets_values: ClassVar[bool] = True

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        rows = rows.with_columns(removes=pl.col("action").str.to_lowercase().eq_missing("remove"))
        return self._of_members(rows, directory, ["segment", "removes"])

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        rows = latest(rows.select("segment", "removes", member_id="member"), "member_id", "segment")
        books.put(member_segments, rows.filter(~pl.col("removes")).drop("removes"))
        if (gone := rows.filter("removes")).height:
            given = paired(gone["member_id"], gone["segment"])
            pairs = sa.select(sa.cast(given.c.key, Whole), given.c.value)
            books.execute(member_segments.delete().where(sa.tuple_(*member_segments.columns).in_(pairs)))
