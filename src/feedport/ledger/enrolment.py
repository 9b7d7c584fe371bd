"""The enrolment process: new members, and further accounts for known ones."""

from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import polars as pl

from feedport.core.errors import Fault
from feedport.core.frames import chosen
from feedport.core.index import Index
from feedport.core.rules import Judged, Rule, judge
from feedport.journal.partitions import has_twin
from feedport.ledger.accounts import ACCOUNT
from feedport.ledger.books import Books, Newcomers
from feedport.ledger.directory import ACCOUNTS, Directory
from feedport.ledger.matching import Matcher, match_faults
from feedport.ledger.naming import with_members
from feedport.ledger.parameters import Parameters
from feedport.ledger.process import Target, Turn
from feedport.ledger.profile import PROFILE, STATUS, Profile, today
from feedport.ledger.terms import Terms, schemes_disagree, unknown_scheme
from feedport.ledger.texts import NAME_CHECKS
from feedport.ledger.upkeep import Taken, Upkeep, in_turn

# A row that equals a member by set n of `match_fields` has the verdict MATCH + n.
EXISTS, ENROLLED, IDENTITY_TAKEN, OTHER_IDENTITY, MATCH = range(5)


class Enrolment(Upkeep):
    """Creates a member, with an account if the row names a scheme. For a known member it only opens an account."""

    name: ClassVar[str] = "enrolment"
    targets: ClassVar[dict[str, Target]] = {
        "loyaltyId": Target(
            "The member's ID. A blank one is generated, if the response can tell it.", checks=NAME_CHECKS
        ),
        "identity": Target("Another unique name for the member, such as a card number.", checks=NAME_CHECKS),
        "schemeId": Target("The name of the scheme to open an account in."),
        "schemeReference": Target("The reference of that scheme."),
        **STATUS,
        **PROFILE,
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (("loyaltyId",),)
    takes: ClassVar[tuple[str, ...]] = ("match_fields",)
    bytes_per_row: ClassVar[int] = 450

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._profile, self._matcher = Profile(terms), Matcher(terms.parameters.match_fields)

    @classmethod
    def faults(cls, targets: Collection[str], parameters: Parameters) -> Iterator[Fault]:
        yield from super().faults(targets, parameters)
        yield from match_faults(parameters.match_fields, targets)

    def row_bytes(self) -> int:
        return self.bytes_per_row + 30 * (len(self._profile.names) + len(self._matcher.sets))

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        self._matcher.start(directory)
        rows = self._profile.as_stored(self._terms.with_schemes(rows))
        rows = rows.with_columns(pl.col("active").fill_null(True), *self._matcher.marks(rows))
        rules = [*self._profile.rules(), *unknown_scheme(), schemes_disagree()]
        # The enrolment date may be the day of the run, which does not make a resent row another.
        content = ["loyaltyId", "identity", "scheme", "active", *(n for n in self._profile.names if n != "enrolDate")]
        return self._resolved(rows, rules, content, *self._profile.names, *self._matcher.sets)

    def settle(self, rows: pl.DataFrame, turn: Turn) -> tuple[pl.DataFrame, pl.DataFrame]:
        books = turn.books
        rows = with_members(rows, books).with_columns(member="by_id", match=self._matcher.first_match(rows, books))
        rows = rows.with_columns(has_account=books.find(ACCOUNTS, rows.select(ACCOUNT).to_series()).is_not_null())
        contested = pl.DataFrame(
            has_twin(rows[name]) for name in ("loyaltyId", "by_id", "identity", *self._matcher.sets)
        )
        rows = rows.with_columns(verdict=_verdict_of_books())
        reads = ["loyaltyId", "by_id", "identity", "by_identity", "scheme", "has_account", "match", *self._matcher.sets]
        rows = in_turn(rows, contested.fold(pl.Series.__or__), _Turns().take, reads, ["verdict"])
        return rows, judge(rows, self._duplicates(), keep=["line"]).rejected

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        is_new = rows["member"].is_null() & rows["loyaltyId"].is_first_distinct()
        new = rows if is_new.all() else chosen(rows, is_new)
        new = new.with_columns(member=pl.int_range(pl.len()) + books.last_member() + 1)
        given = new["member"] if is_new.all() else new["member"].gather(Index(new["loyaltyId"]).find(rows["loyaltyId"]))
        self._matcher.welcome(new, books)
        newcomers = Newcomers(
            members=new.select(loyalty_id="loyaltyId", id="member", active="active"),
            identities=new.select(value="identity", member_id="member").drop_nulls(),
            accounts=rows.with_columns(pl.col("member").fill_null(given)).select(id=ACCOUNT).drop_nulls(),
            day=today(self._terms),
        )
        books.enrol(newcomers)
        self._profile.store(new, books)

    def _duplicates(self) -> list[Rule]:
        member, identity = self._terms.quoted("loyaltyId"), self._terms.quoted("identity")
        reasons: list[str | pl.Expr] = [
            pl.format("Member {} exists already. Check the ID.", member),
            pl.format("Member {} is enrolled in this scheme already. Check the ID.", member),
            pl.format("The identity {} belongs to another member. Check it.", identity),
            pl.format("Member {} exists, without the identity {}. Check both.", member, identity),
            *(
                f"Another member has the same {' and '.join(names)}. Check whether this person has enrolled before."
                for names in self._matcher.sets.values()
            ),
        ]
        return [Rule(pl.col("verdict") == n, "DM", "Duplicate Member", reason) for n, reason in enumerate(reasons)]


def _verdict_of_books() -> pl.Expr:
    """What `_Turns` would say of a row that no other row of its batch bears on."""
    member, owner = pl.col("by_id"), pl.col("by_identity")
    return (
        pl.when(member.is_not_null() & pl.col("scheme").is_null())
        .then(EXISTS)
        .when("has_account")
        .then(ENROLLED)
        .when(owner.is_not_null() & owner.ne_missing(member))
        .then(IDENTITY_TAKEN)
        .when(member.is_not_null() & pl.col("identity").is_not_null() & owner.is_null())
        .then(OTHER_IDENTITY)
        .when(member.is_null())
        .then(pl.col("match") + MATCH)
    )


class _Turns:
    """What the earlier rows of a batch took. A member is a number if the books have one, and else a loyalty ID."""

    def __init__(self) -> None:
        self._members: set[int | str] = set()
        self._accounts: set[tuple[int | str, int | None]] = set()
        self._owners: dict[str | None, int | str] = {}
        self._marks: set[int | None] = set()

    def take(self, *row: Any) -> Taken:
        verdict = self._verdict(*row[:-1])
        return verdict is None, [verdict]

    def _verdict(
        self,
        name: str,
        by_id: int | None,
        identity: str | None,
        by_identity: int | None,
        scheme: int | None,
        has_account: bool,
        match: int | None,
        *marks: int | None,
    ) -> int | None:
        member, owner = by_id or name, by_identity or self._owners.get(identity)
        is_known = by_id is not None or member in self._members
        if is_known and scheme is None:
            return EXISTS
        if has_account or (member, scheme) in self._accounts:
            return ENROLLED
        if identity is not None and owner not in (None, member):
            return IDENTITY_TAKEN
        if identity is not None and owner is None and is_known:
            return OTHER_IDENTITY
        if not is_known:
            for n, mark in enumerate(marks):
                if n == match or (mark is not None and mark in self._marks):
                    return MATCH + n
            self._marks.update(marks)
        self._members.add(member)
        self._accounts.add((member, scheme))
        self._owners[identity] = member
        return None
