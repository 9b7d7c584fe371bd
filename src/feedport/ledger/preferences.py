"""The preferences process."""

from functools import partial
from typing import ClassVar

import polars as pl
import sqlalchemy as sa

from feedport.core.rules import Judged, Rule, judge
from feedport.db.bulk import fetch_any, paired
from feedport.db.schema import Whole, preferences
from feedport.journal.partitions import has_twin
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.naming import NAMING
from feedport.ledger.process import Target, Turn
from feedport.ledger.texts import NAME_CHECKS, TEXT_CHECKS
from feedport.ledger.upkeep import Taken, Upkeep, in_turn


class Preferences(Upkeep):
    """Adds a preference or a feature flag to a member. It cannot update one."""

    name: ClassVar[str] = "preferences"
    targets: ClassVar[dict[str, Target]] = {
        **NAMING,
        "name": Target("The preference's name.", checks=NAME_CHECKS),
        "value": Target(
            "Its value. A boolean is kept as `true` or `false`.",
            types=("string", "boolean", "integer"),
            checks=TEXT_CHECKS,
        ),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (tuple(NAMING), ("name",), ("value",))
    bytes_per_row: ClassVar[int] = 250

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        return self._of_members(rows, directory, ["name", "value"])

    def settle(self, rows: pl.DataFrame, turn: Turn) -> tuple[pl.DataFrame, pl.DataFrame]:
        stored = turn.books.read(partial(_stored, rows.select("member", "name"))).unique(["member", "name"])
        rows = rows.join(stored, on=["member", "name"], how="left", maintain_order="left")
        added: dict[tuple[int, str], str] = {}

        def take(member: int, name: str, value: str, stored: str | None) -> Taken:
            stored = stored or added.get((member, name))
            if stored is None:
                added[member, name] = value
            return stored is None, [stored]

        contested = has_twin(rows.select("member", "name").hash_rows()) & rows["stored"].is_null()
        rows = in_turn(rows, contested, take, ("member", "name", "value"), ["stored"])
        return rows, judge(rows, self._repeats(), keep=["line"]).rejected

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        books.add(preferences, rows.select("name", "value", member_id="member"))

    def _repeats(self) -> list[Rule]:
        is_same, name = pl.col("stored") == pl.col("value"), self._terms.quoted("name")
        same = pl.format("The member has the preference {} already, with this value. Leave the row out.", name)
        other = pl.format("The member has another value for {}, and a preference cannot be updated. Check it.", name)
        return [
            Rule(is_same, "DR", "Duplicate Preference", same),
            Rule(~is_same, "RC", "Preference Conflict", other),
        ]


def _stored(wanted: pl.DataFrame, connection: sa.Connection) -> pl.DataFrame:
    wanted = wanted.sort("member")
    given, (member, name, value) = paired(wanted["member"], wanted["name"]), preferences.columns
    query = sa.select(member.label("member"), name, value.label("stored"))
    on = sa.and_(member == sa.cast(given.c.key, Whole), name == given.c.value)
    return fetch_any(connection, query.join_from(given, preferences, on))
