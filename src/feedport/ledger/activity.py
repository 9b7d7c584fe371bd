"""The activity process: credits and debits."""

from typing import ClassVar

import polars as pl

from feedport.core.rules import Judged, Rule, judge
from feedport.journal.keys import KEYS
from feedport.journal.segments import Kind
from feedport.ledger.accounts import ACCOUNT, MOST_POINTS
from feedport.ledger.books import Books
from feedport.ledger.debits import out_of_bounds
from feedport.ledger.directory import ACCOUNTS, IDENTITIES, INACTIVE, MEMBERS, Directory
from feedport.ledger.process import Check, Process, Target
from feedport.ledger.terms import Terms, disagreement, not_permitted, schemes_disagree, unknown_scheme

MOMENT = pl.Datetime("us", "UTC")
POINTS = Target(
    "Points to add, or to take if negative. Whole and not zero.",
    types=("integer", "number"),
    dtype=pl.Int64,
    checks=(
        Check(lambda value: value == 0, "moves no points. Send a number other than zero."),
        Check(lambda value: value != value.floor(), "is not a whole number of points. Send whole points."),
        Check(lambda value: ~value.is_between(-MOST_POINTS, MOST_POINTS), "is too many points. Check the amount."),
    ),
)
EXACT = pl.Decimal(38, 10)
NUMBERS = ("number", "integer")
ITEM = {
    "sku": Target("The product's code."),
    "quantity": Target("How many, or how much.", NUMBERS, EXACT),
    "amount": Target("What the line cost.", NUMBERS, EXACT),
}
ITEMS = pl.List(pl.Struct({name: target.dtype for name, target in ITEM.items()}))
# The targets that the journal stores, with the names of their columns there.
IN_ENTRIES = {
    "type": "type",
    "state": "state",
    "location": "location",
    "parentLocation": "parent_location",
    "reasonCode": "reason_code",
}
IN_NOTES = {"externalId": "reference", "description": "description", "meta": "meta", "accountMeta": "account_meta"}


class Activity(Process):
    """Adds points to an account, or takes them from it."""

    name: ClassVar[str] = "activity"
    targets: ClassVar[dict[str, Target]] = {
        "loyaltyId": Target("The member's ID."),
        "identity": Target("Any identity of the member, such as a card number."),
        "value": POINTS,
        "schemeId": Target("The scheme's name."),
        "schemeReference": Target("The scheme's reference."),
        "externalId": Target("The partner's reference for the transaction.", is_detail=True),
        "date": Target("When it happened. By default, the start of the run.", ("date",), MOMENT, is_detail=True),
        "type": Target("The kind of transaction.", is_detail=True),
        "typeLabel": Target("In place of `type`, where the sign of `value` alone decides.", is_detail=True),
        "state": Target("The transaction's state.", is_detail=True),
        "location": Target("The store that it is booked to.", is_detail=True),
        "parentLocation": Target("The parent store that it is booked to.", is_detail=True),
        "reasonCode": Target("Ties the points to a budget.", is_detail=True),
        "description": Target("Free text.", is_detail=True),
        "meta": Target("Data about the transaction.", ("json", "string"), is_detail=True),
        "accountMeta": Target("Data about the entry.", ("json", "string"), is_detail=True),
        "lineItems": Target("What was bought.", ("array",), ITEMS, is_detail=True, items=ITEM),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (
        ("loyaltyId", "identity"),
        ("value",),
        ("schemeId", "schemeReference"),
    )
    content: ClassVar[pl.Schema] = pl.Schema({"member": pl.Int64, "scheme": pl.Int64, "points": pl.Int64})
    bytes_per_row: ClassVar[int] = 120
    takes: ClassVar[tuple[str, ...]] = ("auto_enrol",)

    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        rows = self._terms.with_schemes(rows).with_columns(
            by_id=directory.find(MEMBERS, rows["loyaltyId"]),
            by_identity=directory.find(IDENTITIES, rows["identity"]),
            points="value",
        )
        rows = rows.with_columns(member=pl.coalesce("by_id", "by_identity")).with_columns(ACCOUNT)
        rows = rows.with_columns(
            has_account=directory.find(ACCOUNTS, rows["account"]).is_not_null(),
            inactive=directory.find(INACTIVE, rows["member"]).is_not_null(),
        )
        kept = ("row", "line", *KEYS, *self.content, "account", "inactive")
        return judge(rows, [*self._outside_grant(), *_not_found(self._terms)], keep=kept)

    def refuse(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        may_overdraw = pl.Series([s.id for s in self._terms.schemes if s.settings.overdraft], dtype=pl.Int64)
        floor = pl.col("scheme").is_in(may_overdraw.implode()).cast(pl.Int64) * -MOST_POINTS
        inactive = Rule(pl.col("inactive"), "WI", "Wallet Not Active", "The member is not active. Ask the host why.")
        active = judge(rows.select("line", "account", "points", "twin", "inactive", floor=floor), [inactive])
        return Judged(out_of_bounds(active.rows, books), active.rejected).then(_out_of_bounds()).rejected

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        books.add_points(rows)

    def records(self, rows: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
        rows = rows.with_columns(type=pl.coalesce("type", "typeLabel"))
        started = pl.lit(self._terms.started_at, MOMENT)
        times = (pl.col("date").fill_null(started).alias("happened_at"), started.alias("posted_at"))
        return {
            "entries": rows.select(*KEYS, "feed_file", "line", *self.content, *times, *_stored(IN_ENTRIES)),
            "notes": rows.select("feed_file", "line", *_stored(IN_NOTES)),
        }

    def _outside_grant(self) -> list[Rule]:
        """These come first, so that a row outside the grant cannot tell who is a member."""
        grant, rules = self._terms.grant, self._terms.permits(self.name)
        if grant and not grant.debit:
            rules.append(not_permitted(pl.col("points") < 0, "take points away"))
        if grant and grant.max_points:
            too_many = pl.col("points").abs() > grant.max_points
            rules.append(not_permitted(too_many, f"move more than {grant.max_points} points in a row"))
        return rules


def _stored(columns: dict[str, str]) -> list[pl.Expr]:
    return [pl.col(target).alias(column) for target, column in columns.items()]


def _not_found(terms: Terms) -> list[Rule]:
    def no_member(given: str, found: str, words: str) -> Rule:
        reason = pl.format(
            f"No member has the {words} {{}}. Correct it, or enrol the member first.", terms.quoted(given)
        )
        return Rule(pl.col(given).is_not_null() & pl.col(found).is_null(), "NF", "Wallet Not Found", reason)

    no_account = "The member has no account in this scheme. Enrol the member in it first."
    return [
        no_member("loyaltyId", "by_id", "ID"),
        no_member("identity", "by_identity", "identity"),
        *unknown_scheme(),
        disagreement("by_id", "by_identity", "The ID and the identity belong to different members"),
        schemes_disagree(),
        Rule(~pl.col("has_account"), "NF", "Account Not Found", no_account),
    ]


def _out_of_bounds() -> list[Rule]:
    short = pl.format("The balance is too low for a debit of {}. Send it again once it is covered.", -pl.col("points"))
    return [
        Rule((pl.col("points") < 0) & (pl.col("floor") == 0), "IB", "Insufficient Balance", short),
        Rule(pl.lit(True), "BR", "Balance Out Of Range", "No balance can hold that many points. Check the amount."),
    ]
