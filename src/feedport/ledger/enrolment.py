"""The enrolment process: new members, and further accounts for known ones."""

from typing import ClassVar

import polars as pl

from feedport.core.index import Index
from feedport.core.rules import Judged, Rule, judge
from feedport.journal.keys import KEYS, keys_of
from feedport.journal.partitions import has_twin
from feedport.journal.segments import Kind
from feedport.ledger.accounts import ACCOUNT
from feedport.ledger.books import Books, Newcomers
from feedport.ledger.directory import ACCOUNTS, IDENTITIES, MEMBERS, Directory
from feedport.ledger.process import Check, Process, Target
from feedport.ledger.terms import Terms, schemes_disagree, unknown_scheme

LONGEST_NAME = 255
NAME_CHECKS = (
    Check(lambda name: name.str.contains(r"[\x00-\x1f\x7f]"), "holds a line break or control character. Remove it."),
    Check(lambda name: name.str.len_chars() > LONGEST_NAME, f"is too long. Send at most {LONGEST_NAME} characters."),
)
STATUS = Check(lambda status: ~status.str.contains("^(?i:(in)?active)$"), "is no status. Send active or inactive.")

ENROLLED, IDENTITY_TAKEN, OTHER_IDENTITY = 1, 2, 3


class Enrolment(Process):
    """Creates a member with an account. For a known member it opens an account in a further scheme."""

    name: ClassVar[str] = "enrolment"
    targets: ClassVar[dict[str, Target]] = {
        "loyaltyId": Target("The member's ID.", checks=NAME_CHECKS),
        "identity": Target("Another unique name for the member, such as a card number.", checks=NAME_CHECKS),
        "schemeId": Target("The name of the scheme to open an account in."),
        "schemeReference": Target("The reference of that scheme."),
        "status": Target("A new member's status: `active`, the default, or `inactive`.", checks=(STATUS,)),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (("loyaltyId",), ("schemeId", "schemeReference"))
    content: ClassVar[pl.Schema] = pl.Schema({"content": pl.UInt64})
    bytes_per_row: ClassVar[int] = 450

    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        rules = [*self._terms.permits(self.name), *unknown_scheme(), schemes_disagree()]
        judged = judge(self._terms.with_schemes(rows), rules)
        rows = judged.rows.with_columns(active=pl.col("status").str.to_lowercase().ne_missing("inactive"))
        content = [pl.col(name).cast(pl.String).fill_null("") for name in ("loyaltyId", "identity", "scheme", "active")]
        return Judged(rows.with_columns(content=keys_of(rows, content)["key_high"]), judged.rejected)

    def refuse(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        rows = rows.with_columns(member=books.find(MEMBERS, rows["loyaltyId"]))
        rows = rows.with_columns(ACCOUNT, owner=books.find(IDENTITIES, rows["identity"]))
        rows = rows.with_columns(has_account=books.find(ACCOUNTS, rows["account"]).is_not_null())
        rows = rows.with_columns(clash=_clash_with_books())
        # Rows that the books refuse can change nothing, so only the others can get in each other's way.
        free = rows.with_row_index().filter(pl.col("clash").is_null())
        contested = free.filter(has_twin(free["loyaltyId"]) | has_twin(free["identity"]) | free["twin"].is_not_null())
        clash = rows["clash"].scatter(contested["index"], pl.Series(_take_turns(contested), dtype=pl.Int32))
        return judge(rows.with_columns(clash), _clashes(self._terms)).rejected

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        known = books.find(MEMBERS, rows["loyaltyId"])
        new = rows.filter(known.is_null(), pl.col("loyaltyId").is_first_distinct())
        new = new.with_columns(member=pl.int_range(pl.len()) + books.last_member() + 1)
        given = new["member"].gather(Index(new["loyaltyId"]).find(rows["loyaltyId"]))
        newcomers = Newcomers(
            members=new.select(loyalty_id="loyaltyId", id="member", active="active"),
            identities=new.select(value="identity", member_id="member").drop_nulls(),
            accounts=rows.with_columns(member=known.fill_null(given)).select(id=ACCOUNT),
        )
        books.enrol(newcomers)

    def records(self, rows: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
        return {"keys": rows.select(*KEYS, "feed_file", "line", *self.content)}


def _clash_with_books() -> pl.Expr:
    member, owner = pl.col("member"), pl.col("owner")
    return (
        pl.when("has_account")
        .then(ENROLLED)
        .when(owner.is_not_null() & owner.ne_missing(member))
        .then(IDENTITY_TAKEN)
        .when(member.is_not_null() & pl.col("identity").is_not_null() & owner.is_null())
        .then(OTHER_IDENTITY)
    )


def _take_turns(rows: pl.DataFrame) -> list[int | None]:
    """Judge, in file order, rows that want the same member, identity or key."""
    clashes: list[int | None] = []
    enrolled: set[str] = set()
    accounts: set[tuple[str, int]] = set()
    owners: dict[str, str] = {}
    used: set[int] = set()
    for member, identity, owner, scheme, twin in rows.select("loyaltyId", "identity", "owner", "scheme", "twin").rows():
        is_new_identity = identity is not None and owner is None
        if twin in used:
            clashes.append(None)
        elif (member, scheme) in accounts:
            clashes.append(ENROLLED)
        elif is_new_identity and owners.get(identity, member) != member:
            clashes.append(IDENTITY_TAKEN)
        elif is_new_identity and identity not in owners and member in enrolled:
            clashes.append(OTHER_IDENTITY)
        else:
            clashes.append(None)
            enrolled.add(member)
            accounts.add((member, scheme))
            owners[identity] = member
            if twin is not None:
                used.add(twin)
    return clashes


def _clashes(terms: Terms) -> list[Rule]:
    member, identity = terms.quoted("loyaltyId"), terms.quoted("identity")
    reasons = {
        ENROLLED: pl.format("Member {} is enrolled in this scheme already. Check the ID.", member),
        IDENTITY_TAKEN: pl.format("The identity {} belongs to another member. Check it.", identity),
        OTHER_IDENTITY: pl.format("Member {} exists, without the identity {}. Check both.", member, identity),
    }
    return [Rule(pl.col("clash") == clash, "DM", "Duplicate Member", reason) for clash, reason in reasons.items()]
