"""The ledger's tables as a batch reads and changes them, for real or over a dry run's overlay."""

from dataclasses import dataclass, field

import polars as pl
import sqlalchemy as sa

from feedport.core.frames import nulls
from feedport.db.bulk import listed, paired
from feedport.db.database import counter, raise_counter, upsert
from feedport.db.schema import Whole, accounts, identities, members
from feedport.ledger.accounts import MOST_POINTS, totals
from feedport.ledger.directory import (
    ACCOUNTS,
    BALANCES,
    IDENTITIES,
    MEMBERS,
    VERSION,
    Answers,
    Listing,
    last_member,
)

# All the points ever moved, up to MOST_POINTS. No balance is larger, so most batches need read none.
TURNOVER = "turnover"
ACCOUNTS_PER_STATEMENT = 200_000


@dataclass(frozen=True)
class Newcomers:
    members: pl.DataFrame  # loyalty_id, id, active
    identities: pl.DataFrame  # value, member_id
    accounts: pl.DataFrame  # id


class Books:
    """Holds the turnover counter from the start, so nothing that it reads can move before the commit."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self._changes: list[sa.Executable] = []
        raise_counter(connection, TURNOVER, by=0)

    def find(self, listing: Listing, keys: pl.Series) -> pl.Series:
        return Answers(self._rows(listing, keys)).to(keys) if keys.count() else nulls(len(keys), pl.Int64)

    def balances(self, account_ids: pl.Series) -> pl.Series:
        return self.find(BALANCES, account_ids).cast(pl.Int128)

    def turnover(self) -> int:
        return counter(self.connection, TURNOVER)

    def last_member(self) -> int:
        return last_member(self.connection)

    def add_points(self, rows: pl.DataFrame) -> None:
        raise_counter(self.connection, TURNOVER, by=min(turnover_of(rows), MOST_POINTS - self.turnover()))
        rest = totals(rows)
        # From far below zero to far above it is more than SQL can add at once.
        while rest.height:
            step = rest["points"].clip(-MOST_POINTS, MOST_POINTS)
            for some in rest.with_columns(step.cast(pl.Int64)).iter_slices(ACCOUNTS_PER_STATEMENT):
                self._add(some["account"], some["points"])
            rest = rest.with_columns(pl.col("points") - step).filter(pl.col("points") != 0)

    def enrol(self, new: Newcomers) -> None:
        raise_counter(self.connection, VERSION)
        for (active,), some in new.members.partition_by("active", as_dict=True).items():
            given = paired(some["id"], some["loyalty_id"])
            self._insert(members, sa.select(sa.cast(given.c.key, Whole), given.c.value, sa.literal(int(active))))
        ordered = new.identities.sort("value")
        given = paired(ordered["member_id"], ordered["value"])
        self._insert(identities, sa.select(given.c.value, sa.cast(given.c.key, Whole)))
        self._insert(accounts, sa.select(listed(new.accounts["id"]).c.value, sa.literal(0)))

    def write(self) -> None:
        """Run the changes. They are made ready first, so that this needs no turn on Polars' busy threads."""
        while self._changes:
            self.connection.execute(self._changes.pop(0))

    def _rows(self, listing: Listing, keys: pl.Series) -> pl.DataFrame:
        return listing.among(self.connection, keys)

    def _insert(self, table: sa.Table, rows: sa.SelectBase) -> None:
        self._changes.append(table.insert().from_select(table.columns.keys(), rows))

    def _add(self, account_ids: pl.Series, points: pl.Series) -> None:
        """Each account, in order, travels with its points as one number, which SQL reads a third faster than two."""
        first, half = account_ids[0], len(account_ids) // 2
        bits = (account_ids[-1] - first).bit_length()
        if bits and (points.abs() >= 1 << (62 - bits)).any():
            self._add(account_ids[:half], points[:half])
            self._add(account_ids[half:], points[half:])
            return
        packed = listed(points * (1 << bits) + (account_ids - first)).c.value
        # Every account exists. SQLite does an upsert in two thirds of the time of an UPDATE ... FROM.
        rows = sa.select(packed.bitwise_and((1 << bits) - 1) + first, packed.bitwise_rshift(bits)).where(sa.true())
        insert = upsert(accounts).from_select(["id", "balance"], rows)
        added = {"balance": accounts.c.balance + insert.excluded.balance}
        self._changes.append(insert.on_conflict_do_update(index_elements=["id"], set_=added))


@dataclass
class Overlay:
    """What the batches of a dry run would have changed so far."""

    added: pl.DataFrame = field(default_factory=pl.Schema({"account": pl.Int64, "points": pl.Int128}).to_frame)
    turnover: int = 0
    last_member: int = 0
    rows: dict[Listing, pl.DataFrame] = field(default_factory=dict)


class ScratchBooks(Books):
    def __init__(self, connection: sa.Connection, overlay: Overlay) -> None:
        self.connection, self._overlay, self._changes = connection, overlay, []

    def balances(self, account_ids: pl.Series) -> pl.Series:
        return super().balances(account_ids) + Answers(self._overlay.added).to(account_ids).fill_null(0)

    def turnover(self) -> int:
        return super().turnover() + self._overlay.turnover

    def last_member(self) -> int:
        # Far above the real IDs, which other runs go on giving out meanwhile.
        return self._overlay.last_member or super().last_member() + 10**11

    def add_points(self, rows: pl.DataFrame) -> None:
        self._overlay.turnover += turnover_of(rows)
        self._overlay.added = totals(pl.concat([self._overlay.added, totals(rows)]))

    def enrol(self, new: Newcomers) -> None:
        self._overlay.last_member = self.last_member() + new.members.height
        kept = self._overlay.rows
        for listing, rows in (
            (MEMBERS, new.members.drop("active")),
            (IDENTITIES, new.identities),
            (ACCOUNTS, new.accounts),
        ):
            kept[listing] = pl.concat([kept.get(listing, rows.clear()), rows])

    def _rows(self, listing: Listing, keys: pl.Series) -> pl.DataFrame:
        real = super()._rows(listing, keys)
        return pl.concat([real, self._overlay.rows.get(listing, real.clear())])


def turnover_of(rows: pl.DataFrame) -> int:
    return int(rows["points"].abs().cast(pl.Int128).sum())
