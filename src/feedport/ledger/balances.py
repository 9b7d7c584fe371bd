"""Reading every balance, a page at a time."""

from collections.abc import Iterator

import polars as pl
import sqlalchemy as sa

from feedport.db.bulk import fetch
from feedport.db.schema import accounts, items, members
from feedport.ledger.accounts import MEMBERS_PER_SCHEME

PAGE = 250_000


def named_balances(connection: sa.Connection, member: str | None = None) -> Iterator[pl.DataFrame]:
    """Give `member`, `scheme` and `balance`, ordered by member and scheme."""
    names = members.c.loyalty_id
    schemes = sa.select(items).where(items.c.kind == "scheme").subquery()
    query = (
        sa.select(names.label("member"), schemes.c.name.label("scheme"), accounts.c.balance)
        .join_from(members, schemes, sa.true())
        .join(accounts, accounts.c.id == schemes.c.id * MEMBERS_PER_SCHEME + members.c.id)
    )
    for page in [names == member] if member is not None else _pages(connection, names):
        yield fetch(connection, query.where(page)).sort("member", "scheme")


def account_balances(connection: sa.Connection) -> Iterator[pl.DataFrame]:
    """Give `account` and `balance`."""
    for page in _pages(connection, accounts.c.id):
        yield fetch(connection, sa.select(accounts.c.id.label("account"), accounts.c.balance).where(page))


def _pages(connection: sa.Connection, column: sa.ColumnElement[object]) -> Iterator[sa.ColumnElement[bool]]:
    after: sa.ColumnElement[bool] = sa.true()
    while (
        last := connection.scalar(sa.select(column).where(after).order_by(column).offset(PAGE).limit(1))
    ) is not None:
        yield sa.and_(after, column <= last)
        after = column > last
    yield after
