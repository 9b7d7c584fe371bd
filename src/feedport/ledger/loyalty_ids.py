"""The loyalty ID process: further IDs for members."""

from typing import ClassVar

import polars as pl

from feedport.core.index import Index
from feedport.core.rules import Judged, Rule, judge
from feedport.db.schema import loyalty_ids, primary_ids
from feedport.journal.partitions import has_twin
from feedport.ledger.books import Books
from feedport.ledger.directory import ADDED_IDS, IDENTITIES, MEMBERS, VERSION, Directory
from feedport.ledger.naming import MEMBER, NAMING, members_disagree, unknown_member, with_members
from feedport.ledger.process import Target, Turn
from feedport.ledger.texts import NAME_CHECKS, TEXT_CHECKS
from feedport.ledger.upkeep import Taken, Upkeep, in_turn, latest


class LoyaltyId(Upkeep):
    """Gives a member a further ID, by which any later row may name the member."""

    name: ClassVar[str] = "loyalty_id"
    targets: ClassVar[dict[str, Target]] = {
        **NAMING,
        "newLoyaltyId": Target("The ID to add. It may be no member's ID, nor another's identity.", checks=NAME_CHECKS),
        "name": Target("What to call it, such as the kind of card.", checks=TEXT_CHECKS),
        "primary": Target("Whether it becomes the member's primary ID. By default not.", ("boolean",), pl.Boolean),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (tuple(NAMING), ("newLoyaltyId",))
    bytes_per_row: ClassVar[int] = 450

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        """A row may name its member by an ID that an earlier row adds, so members are found only at its turn."""
        return self._resolved(rows.with_columns(pl.col("primary").fill_null(False)), [], list(self.targets))

    def settle(self, rows: pl.DataFrame, turn: Turn) -> tuple[pl.DataFrame, pl.DataFrame]:
        new, books = rows["newLoyaltyId"], turn.books
        rows = with_members(rows, books).with_columns(
            is_id=books.find(MEMBERS, new).is_not_null(), owner=books.find(IDENTITIES, new)
        )
        rows = _with_earlier_rows(rows)
        taken = pl.col("is_id") | (pl.col("owner") != pl.col("member"))
        reason = pl.format("The ID {} is in use already. Send one that is new.", self._terms.quoted("newLoyaltyId"))
        rules = [*unknown_member(self._terms), members_disagree(), Rule(taken, "DM", "Duplicate Member", reason)]
        return rows, judge(rows, rules, keep=["line"]).rejected

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        rows = rows.select("name", "primary", value="newLoyaltyId", member_id="member")
        books.count(VERSION)
        books.count(ADDED_IDS, rows.height)
        books.add(loyalty_ids, rows.drop("primary"))
        books.put(primary_ids, latest(rows.filter("primary").select("member_id", "value"), "member_id"))


def _with_earlier_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Find again the members and IDs of rows that bear on each other, by the IDs that earlier ones add."""
    added: dict[str | None, int | None] = {}

    def take(
        name: str | None,
        identity: str | None,
        new: str,
        owner: int | None,
        by_id: int | None,
        by_identity: int | None,
        is_id: bool,
    ) -> Taken:
        by_id, by_identity, is_id = by_id or added.get(name), by_identity or added.get(identity), is_id or new in added
        members = {member for given, member in ((name, by_id), (identity, by_identity), (owner, owner)) if given}
        if posts := len(members) == 1 and None not in members and not is_id:
            added[new] = members.pop()
        return posts, (by_id, by_identity, is_id)

    new, names = rows["newLoyaltyId"], [rows["loyaltyId"], rows["identity"]]
    index = Index(new)
    named = [index.find(column).is_not_null() for column in names]
    used = pl.concat(column.filter(mask) for column, mask in zip(names, named, strict=True))
    contested = has_twin(new) | named[0] | named[1] | new.is_in(used.implode())
    columns = ("loyaltyId", "identity", "newLoyaltyId", "owner")
    return in_turn(rows, contested, take, columns, ("by_id", "by_identity", "is_id")).with_columns(MEMBER)
