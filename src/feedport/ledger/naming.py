"""Finding the member that a row names by `loyaltyId` or `identity`."""

import polars as pl

from feedport.core.rules import Rule
from feedport.ledger.books import Books
from feedport.ledger.directory import IDENTITIES, MEMBERS, Directory
from feedport.ledger.process import Target
from feedport.ledger.terms import Terms, disagreement

NAMING = {
    "loyaltyId": Target("Any loyalty ID of the member."),
    "identity": Target("Any identity of the member, such as a card number."),
}
MEMBER = pl.coalesce("by_id", "by_identity").alias("member")


def with_members(rows: pl.DataFrame, where: Directory | Books) -> pl.DataFrame:
    """Add `member`, and `by_id` and `by_identity`, which give it."""
    by_id, by_identity = where.find(MEMBERS, rows["loyaltyId"]), where.find(IDENTITIES, rows["identity"])
    return rows.with_columns(by_id=by_id, by_identity=by_identity).with_columns(MEMBER)


def unknown_member(terms: Terms) -> list[Rule]:
    return [
        Rule(
            pl.col(given).is_not_null() & pl.col(found).is_null(),
            "NF",
            "Wallet Not Found",
            pl.format(f"No member has the {word} {{}}. Correct it, or enrol the member first.", terms.quoted(given)),
        )
        for given, found, word in (("loyaltyId", "by_id", "ID"), ("identity", "by_identity", "identity"))
    ]


def members_disagree() -> Rule:
    return disagreement("by_id", "by_identity", "The ID and the identity belong to different members")
