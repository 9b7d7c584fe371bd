"""Which way an activity moves points: by its operation, by its type, or by the sign of its value."""

from enum import IntEnum

import polars as pl

from feedport.core.index import Index
from feedport.core.rules import Rule
from feedport.journal.keys import fingerprint
from feedport.ledger.process import Check
from feedport.ledger.terms import Terms


class Operation(IntEnum):
    ACCRUAL = 1
    REDEMPTION = 2
    REFUND = 3
    ADJUSTMENT = 4
    # A type that hints at points going out, without saying so.
    DOUBTFUL = 5


WORDS = {
    Operation.ACCRUAL: "accrual|accrue|earn",
    Operation.REDEMPTION: "redemption|redeem|burn",
    Operation.REFUND: "refund|reversal",
    Operation.ADJUSTMENT: "adjustment",
}
HINTS = (
    r"(?i)redempt|redeem|refund|revers|chargeback|clawback|deduct|withdraw|forfeit"
    r"|(?:^|[^a-z])(?:burn(?:ed|t)?|debit|return|void|cancel|expir)"
)
OPERATION = Check(
    lambda word: ~word.str.contains(f"^(?i:{'|'.join(WORDS.values())})$"),
    "is no operation. Send accrual, redemption, refund or adjustment, or map the word to one in the template.",
)
# The targets that have a say.
SIGNS = frozenset({"operation", "type", "originalExternalId"})

IS_REFUND = pl.col("original_hash").is_not_null()
UNSTATED_CREDIT = ~IS_REFUND & pl.col("stated").is_null() & (pl.col("points") > 0)


def with_points(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `points` and `original_hash`. A refund's points are not negative here: its original gives their sign."""
    value, said = pl.col("value"), pl.col("said")
    rows = rows.with_columns(
        stated=_meanings(rows["operation"]),
        typed=_meanings(rows["type"]),
        original_hash=fingerprint(pl.col("originalExternalId")),
    ).with_columns(said=pl.coalesce("stated", "typed"))
    points = pl.when(IS_REFUND).then(value.abs()).when(said == Operation.REDEMPTION).then(-value.abs()).otherwise(value)
    return rows.with_columns(points=points)


def operation_rules(terms: Terms) -> list[Rule]:
    stated, points = pl.col("stated"), pl.col("points")
    no_refund = pl.col("said").is_in([Operation.ACCRUAL, Operation.REDEMPTION]) | (stated == Operation.ADJUSTMENT)
    faults = [
        (IS_REFUND & no_refund, "Only a refund names an earlier reference. Correct the operation, or leave that out."),
        (~IS_REFUND & (stated == Operation.REFUND), "The refund names no earlier reference. Give its original's."),
        ((stated == Operation.ACCRUAL) & (points < 0), "The accrual is negative. Correct the operation or the sign."),
    ]
    if "operation" in terms.filled:
        faults.append((UNSTATED_CREDIT, "The operation is empty. Fill it in."))
    return [Rule(fails, "BR", "Invalid Operation", reason) for fails, reason in faults]


def doubtful_type(terms: Terms) -> Rule:
    reason = pl.format(
        "The type {} leaves it open whether points are added or taken. Name the reference that it refunds, or give the"
        " template an `operation`. If the sign alone decides, use the target `typeLabel`.",
        terms.quoted("type"),
    )
    doubtful = pl.col("typed").is_in([Operation.REFUND, Operation.DOUBTFUL])
    return Rule(UNSTATED_CREDIT & doubtful, "BR", "Invalid Operation", reason)


def _meanings(words: pl.Series) -> pl.Expr:
    """A file has few words, so each is read once."""
    distinct = words.drop_nulls().unique()
    regexes = {**{operation: f"^(?i:{word})$" for operation, word in WORDS.items()}, Operation.DOUBTFUL: HINTS}
    word = pl.col(distinct.name)
    meaning = pl.coalesce(pl.when(word.str.contains(regex)).then(int(means)) for means, regex in regexes.items())
    return pl.lit(distinct.to_frame().select(meaning).to_series().gather(Index(distinct).find(words)))
