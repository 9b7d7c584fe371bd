"""Enrolling whom an activity names. `newcomer` is a row's loyalty ID for as long as no member is known to have it."""

from dataclasses import replace

import polars as pl

from feedport.core.index import Index
from feedport.core.rules import Rule
from feedport.ledger.accounts import ACCOUNT
from feedport.ledger.books import Books, Newcomers
from feedport.ledger.directory import MEMBERS
from feedport.ledger.naming import members_disagree
from feedport.ledger.profile import today
from feedport.ledger.terms import Terms
from feedport.ledger.texts import NAME_CHECKS

NEWCOMER = pl.when(pl.col("by_id").is_null()).then("loyaltyId").alias("newcomer")
NO_IDENTITIES = pl.Schema({"value": pl.String(), "member_id": pl.Int64()})
NO_ACCOUNTS = pl.Schema({"id": pl.Int64()})


def id_rules(terms: Terms) -> list[Rule]:
    return [
        Rule(
            check.fails(pl.col("newcomer")),
            "BR",
            "Invalid Loyalty ID",
            pl.concat_str(pl.lit("The new ID"), terms.quoted("loyaltyId"), pl.lit(check.why), separator=" "),
        )
        for check in NAME_CHECKS
    ]


def anothers_identity() -> Rule:
    return replace(members_disagree(), fails=pl.col("newcomer").is_not_null() & pl.col("by_identity").is_not_null())


def with_stand_ins(rows: pl.DataFrame, books: Books) -> pl.DataFrame:
    """Find whom earlier batches enrolled, and give the others numbers that no member has, to be judged under."""
    if not rows["newcomer"].count():
        return rows
    enrolled = books.find(MEMBERS, rows["newcomer"])
    rows = rows.with_columns(pl.col("member").fill_null(enrolled), pl.when(enrolled.is_null()).then("newcomer"))
    names = rows["newcomer"]
    return _numbered(rows, Index(names.drop_nulls()).find(names), books.last_member())


def enrol(rows: pl.DataFrame, books: Books, terms: Terms) -> pl.DataFrame:
    """Enrol the newcomers among rows that post, and give the rows their members' lasting numbers."""
    if rows["has_account"].all() and not rows["newcomer"].count():
        return rows
    new, last = rows.select("newcomer", "member").drop_nulls(), books.last_member()
    # In this order, SQL visits each page of its index of loyalty IDs once.
    new = new.sort("newcomer").filter(pl.col("member").ne_missing(pl.col("member").shift()))
    members = new.select(loyalty_id="newcomer", id=pl.int_range(pl.len()) + last + 1, active=True)
    # An account is opened by its first points.
    books.enrol(Newcomers(members, NO_IDENTITIES.to_frame(), NO_ACCOUNTS.to_frame(), today(terms)))
    return _numbered(rows, Index(new["member"]).find(rows["member"]), last)


def _numbered(rows: pl.DataFrame, positions: pl.Series, last_member: int) -> pl.DataFrame:
    return rows.with_columns(
        member=(positions.cast(pl.Int64) + last_member + 1).fill_null(rows["member"])
    ).with_columns(ACCOUNT)
