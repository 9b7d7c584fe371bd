"""The activity process: accruals, redemptions and refunds."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar

import polars as pl

from feedport.core.errors import Fault
from feedport.core.frames import nulls, spread
from feedport.core.rules import Judged, Rule, judge, together
from feedport.core.spill import Scratch
from feedport.journal.keys import KEYS, fingerprint
from feedport.journal.segments import Journal, Kind
from feedport.journal.step import KeySpace
from feedport.ledger import auto_enrolment
from feedport.ledger.accounts import ACCOUNT
from feedport.ledger.activity_targets import IN_ENTRIES, IN_ENTRIES_IF_FILLED, IN_NOTES, TARGETS
from feedport.ledger.books import Books
from feedport.ledger.debits import bounds_rules, out_of_bounds
from feedport.ledger.directory import ACCOUNTS, INACTIVE, Directory
from feedport.ledger.naming import members_disagree, unknown_member, with_members
from feedport.ledger.operations import IS_REFUND, SIGNS, doubtful_type, operation_rules, with_points
from feedport.ledger.originals import Originals
from feedport.ledger.parameters import Parameters
from feedport.ledger.process import Process, Target, Turn, Upcoming
from feedport.ledger.refunds import DECIDED, settle_refunds
from feedport.ledger.terms import NOT_ACTIVE, Terms, not_permitted, schemes_disagree, unknown_scheme
from feedport.values.zones import INSTANT

NO_ACCOUNT = "The member has no account in this scheme. Enrol the member in it first."


class Activity(Process):
    """Adds points to an account, takes them from it, or reverses an earlier entry."""

    name: ClassVar[str] = "activity"
    targets: ClassVar[dict[str, Target]] = TARGETS
    # A refund takes from its original whatever it leaves out.
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (
        ("loyaltyId", "identity", "originalExternalId"),
        ("value", "originalExternalId"),
        ("schemeId", "schemeReference", "originalExternalId"),
    )
    content: ClassVar[pl.Schema] = pl.Schema({"member": pl.Int64, "scheme": pl.Int64, "points": pl.Int64})
    bytes_per_row: ClassVar[int] = 120
    takes: ClassVar[tuple[str, ...]] = ("auto_enrol",)

    _originals: Originals

    def __init__(self, terms: Terms) -> None:
        self._terms, self._refunds = terms, "originalExternalId" in terms.filled
        self._enrols = terms.parameters.auto_enrol and (terms.grant is None or "enrolment" in terms.grant.processes)

    @classmethod
    def faults(cls, targets: Collection[str], parameters: Parameters) -> Iterator[Fault]:
        yield from super().faults(targets, parameters)
        if "type" in targets and "typeLabel" in targets:
            yield "the targets type and typeLabel fill the same column", "Keep one of them."
        if parameters.auto_enrol and "loyaltyId" not in targets:
            yield "auto_enrol needs a field with the target loyaltyId", "Give a field that `target`."

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        rows = with_members(self._terms.with_schemes(self._read(rows)), directory).with_columns(ACCOUNT)
        rows = rows.with_columns(
            *([auto_enrolment.NEWCOMER] if self._enrols else []),
            has_account=directory.find(ACCOUNTS, rows["account"]).is_not_null() | ~self._needs_account(),
            inactive=directory.find(INACTIVE, rows["member"]).is_not_null(),
        )
        return judge(rows, [*self._malformed(), *self._outside_grant(), *self._not_found()], keep=self._kept())

    def row_bytes(self) -> int:
        return self.bytes_per_row + 200 * self._refunds + 120 * self._enrols

    def compared(self) -> pl.Schema:
        more = {"original_hash": pl.UInt64(), "unrefunded": pl.Int64()} if self._refunds else {}
        return pl.Schema({**self.content, **more})

    def is_same(self, first: pl.DataFrame) -> pl.Expr:
        same = pl.all_horizontal(pl.col(name).eq_missing(first[name]) for name in self.content)
        if not self._refunds:
            return same
        same_account = ((pl.col(name) == first[name]).fill_null(True) for name in ("member", "scheme"))
        same_amount = (pl.col("points") == first["points"].abs()).fill_null(first["unrefunded"] == 0)
        same = pl.when(IS_REFUND).then(pl.all_horizontal(same_amount, *same_account)).otherwise(same)
        return same & pl.col("original_hash").eq_missing(first["original_hash"])

    def survey(self, batches: Sequence[Upcoming], journal: Journal, space: KeySpace, scratch: Scratch) -> None:
        if self._refunds:
            self._originals = Originals(batches, journal, space, scratch)

    def finds_its_newcomers(self) -> bool:
        return self._enrols

    def complete(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        return auto_enrolment.with_stand_ins(rows, books) if self._enrols else rows

    def refuse(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        rows = rows.select("line", "account", "points", "twin", "inactive", floor=self._terms.floor())
        active = judge(rows, [NOT_ACTIVE])
        return Judged(out_of_bounds(active.rows, books), active.rejected).then(bounds_rules()).rejected

    def settle(self, rows: pl.DataFrame, turn: Turn) -> tuple[pl.DataFrame, pl.DataFrame]:
        if not self._refunds:
            return super().settle(rows, turn)
        undecided = {name: nulls(rows.height, dtype) for name, dtype in DECIDED.items()}
        rows = self._originals.with_references(rows, turn.batch).with_columns(**undecided)
        if not rows.filter(IS_REFUND, ~pl.col("inactive")).height:
            return super().settle(rows, turn)
        active = judge(rows.with_columns(floor=self._terms.floor()), [NOT_ACTIVE])
        refunds, refused = settle_refunds(active.rows, self._originals.known(active.rows, turn), self._terms, turn)
        positions = rows["line"].search_sorted(refunds["line"])
        decided = spread(refunds.select(*self.content, "account", *DECIDED), positions, rows.height)
        return rows.with_columns(new.fill_null(rows[new.name]) for new in decided), together([active.rejected, refused])

    def post(self, rows: pl.DataFrame, turn: Turn) -> pl.DataFrame:
        if self._enrols:
            rows = auto_enrolment.enrol(rows, turn.books, self._terms)
        if self._refunds:
            self._originals.remember(rows, turn.batch)
        return super().post(rows, turn)

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        books.add_points(rows)

    def records(self, rows: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
        filled, started = self._terms.filled, pl.lit(self._terms.started_at, INSTANT)
        entries = rows.select(
            *KEYS,
            *("feed_file", "line", *self.content),
            pl.col("date").fill_null(started).alias("happened_at"),
            started.alias("posted_at"),
            pl.col("type" if "type" in filled else "typeLabel").alias("type"),
            *_stored(IN_ENTRIES),
            fingerprint(pl.col("externalId")).alias("reference_hash"),
            *_stored({target: column for target, column in IN_ENTRIES_IF_FILLED.items() if target in filled}),
            *(("original_hash", *DECIDED) if self._refunds else ()),
        )
        return {"entries": entries, "notes": rows.select("feed_file", "line", *_stored(IN_NOTES))}

    def _read(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add `points`, and whatever else a row says by itself."""
        return rows.with_columns(points="value") if SIGNS.isdisjoint(self._terms.filled) else with_points(rows)

    def _needs_account(self) -> pl.Expr:
        return ~IS_REFUND if self._refunds else pl.lit(True)

    def _kept(self) -> list[str]:
        return [
            *("row", "line", *KEYS, *self.content, "account", "inactive"),
            *(["type"] if "type" in self._terms.filled else []),
            *(["originalExternalId", "original_hash"] if self._refunds else []),
            *(["newcomer", "has_account"] if self._enrols else []),
        ]

    def _malformed(self) -> list[Rule]:
        terms = self._terms
        return [] if SIGNS.isdisjoint(terms.filled) else [*operation_rules(terms), doubtful_type(terms)]

    def _outside_grant(self) -> list[Rule]:
        """These come before any look-up, so that a row outside the grant cannot tell who is a member."""
        terms, rules = self._terms, self._terms.permits(self.name)
        if terms.grant and not terms.grant.debit:
            rules.append(not_permitted(pl.col("points") < 0, "take points away"))
        return [*rules, *terms.permits_amount(), *(unknown_scheme() if terms.grant else [])]

    def _not_found(self) -> list[Rule]:
        no_id, no_identity = unknown_member(self._terms)
        no_account = Rule(~pl.col("has_account"), "NF", "Account Not Found", NO_ACCOUNT)
        rules = [no_identity, *unknown_scheme(), members_disagree(), schemes_disagree()]
        if self._enrols:
            return [*auto_enrolment.id_rules(self._terms), *rules, auto_enrolment.anothers_identity()]
        if self._terms.parameters.auto_enrol:
            no_id = not_permitted(no_id.fails, "enrol members, which takes the process enrolment")
            no_account = not_permitted(no_account.fails, "open accounts, which takes the process enrolment")
        return [no_id, *rules, no_account]


def _stored(columns: dict[str, str]) -> list[pl.Expr]:
    return [pl.col(target).alias(column) for target, column in columns.items()]
