"""Finding members and accounts: by query for a small file, and from one load of each table for a large one."""

import threading
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from feedport.core.frames import nulls
from feedport.core.index import Index
from feedport.db.bulk import fetch, listed
from feedport.db.database import Database, counter
from feedport.db.schema import accounts, identities, members

# Whatever changes members, identities or the set of accounts raises this counter.
VERSION = "members"

# Asking for one row costs about as much as loading this many.
ROWS_LOADED_PER_ROW_ASKED = 6
MOST_ROWS_LOADED = 2_000_000


@dataclass(frozen=True, eq=False)
class Listing:
    """A query whose first column is its key, and whose second is the answer. With none, any number means yes."""

    query: sa.Select[Any]

    def among(self, connection: sa.Connection, keys: pl.Series) -> pl.DataFrame:
        wanted = sa.select(listed(keys.drop_nulls().sort()).c.value)
        return fetch(connection, self.query.where(self.query.selected_columns[0].in_(wanted)))


MEMBERS = Listing(sa.select(members.c.loyalty_id, members.c.id))
IDENTITIES = Listing(sa.select(identities.c.value, identities.c.member_id))
INACTIVE = Listing(sa.select(members.c.id).where(members.c.active == sa.literal_column("0")))
ACCOUNTS = Listing(sa.select(accounts.c.id))
BALANCES = Listing(sa.select(accounts.c.id, accounts.c.balance))


class Answers:
    def __init__(self, rows: pl.DataFrame) -> None:
        self._index, self._answers = Index(rows.to_series(0)), rows.to_series(-1) if rows.width > 1 else None

    def to(self, keys: pl.Series) -> pl.Series:
        positions = self._index.find(keys)
        return positions if self._answers is None else self._answers.gather(positions)


class Directory:
    """The members as of one version. What it said holds only while `is_current`."""

    def __init__(self, database: Database, expected: int) -> None:
        """`expected` is about how many rows will be asked about in all."""
        self._database, self._expected = database, expected
        with database.read() as connection:
            self._version = counter(connection, VERSION)
            self._size = last_member(connection)
        self._loaded: dict[Listing, Answers] = {}
        self._lock = threading.Lock()

    def is_current(self, connection: sa.Connection) -> bool:
        return counter(connection, VERSION) == self._version

    def renewed(self) -> "Directory":
        return Directory(self._database, self._expected)

    def find(self, listing: Listing, keys: pl.Series) -> pl.Series:
        if not keys.count():
            return nulls(len(keys), pl.Int64)
        with self._lock:
            return self._answers(listing, keys).to(keys)

    def _answers(self, listing: Listing, keys: pl.Series) -> Answers:
        if listing not in self._loaded:
            asked = self._expected * keys.count() // len(keys)
            with self._database.read() as connection:
                if self._size > min(asked * ROWS_LOADED_PER_ROW_ASKED, MOST_ROWS_LOADED):
                    return Answers(listing.among(connection, keys))
                self._loaded[listing] = Answers(fetch(connection, listing.query))
        return self._loaded[listing]


def last_member(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(members.c.id))) or 0
