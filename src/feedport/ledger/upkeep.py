"""What the processes that move no points have in common."""

import operator
import zlib
from collections.abc import Callable, Sequence
from functools import reduce
from typing import ClassVar

import polars as pl
import polars_hash

from feedport.core.frames import completed, filled
from feedport.core.rules import Judged, Rule, judge, together
from feedport.journal.keys import KEYS
from feedport.journal.segments import Kind
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.naming import members_disagree, unknown_member, with_members
from feedport.ledger.process import Process
from feedport.ledger.terms import Terms

# Whether a row posts, and the new values of the columns that its turn revises.
Taken = tuple[bool, Sequence[object]]


class Upkeep(Process):
    """The journal keeps a row's key and a fingerprint of its content. What it says goes to SQL alone."""

    content: ClassVar[pl.Schema] = pl.Schema({"content": pl.UInt64})
    is_repeatable: ClassVar[bool] = True

    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def refuse(self, rows: pl.DataFrame, books: Books) -> pl.DataFrame:
        return together([])

    def records(self, rows: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
        return {"keys": rows.select(*KEYS, "feed_file", "line", *self.content)}

    def _resolved(self, rows: pl.DataFrame, rules: list[Rule], content: Sequence[str], *more: str) -> Judged:
        """The grant comes first, so that a row outside it cannot tell who is a member."""
        rows = rows if "scheme" in rows else rows.with_columns(scheme=pl.lit(None, pl.Int64))
        rows = rows.with_columns(content=row_fingerprint(rows.select(*content)))
        keep = list(dict.fromkeys(["row", "line", *KEYS, "content", *content, *more]))
        return judge(rows, [*self._terms.permits(self.name), *rules], keep)

    def _of_members(self, rows: pl.DataFrame, directory: Directory, content: Sequence[str], *rules: Rule) -> Judged:
        rules = (*unknown_member(self._terms), members_disagree(), *rules)
        return self._resolved(with_members(rows, directory), list(rules), ["member", *content])


def row_fingerprint(rows: pl.DataFrame) -> pl.Expr:
    """64 bits of each row's values and their columns' names. It is stored, and an empty value adds nothing to it."""

    def part(name: str) -> pl.Expr:
        text = polars_hash.NonCryptographicHashingNameSpace(pl.col(name).cast(pl.String))
        return text.xxh3_64(seed=zlib.crc32(name.encode())).fill_null(0)

    return reduce(operator.xor, (part(column.name) for column in filled(rows)))


def latest(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """One row for each key, with the last value of each column that is not null."""
    some = pl.DataFrame(filled(rows))
    return completed(some.group_by(keys).agg(pl.all().last(ignore_nulls=True)), rows.schema).select(rows.columns)


def in_turn(
    rows: pl.DataFrame, contested: pl.Series, take: Callable[..., Taken], reads: Sequence[str], revises: Sequence[str]
) -> pl.DataFrame:
    """Let rows that may get in each other's way take turns, in file order. `take` gets `reads`, then `revises`."""
    places = (contested | rows["twin"].is_not_null()).arg_true()
    revised, used = [], set()
    for twin, *values in rows.select("twin", *reads, *revises)[places].iter_rows():
        posts, new = (False, values[len(reads) :]) if twin in used else take(*values)
        revised.append(new)
        if posts and twin is not None:
            used.add(twin)
    changes = pl.DataFrame(revised, rows.select(revises).schema, orient="row")
    return rows.with_columns(rows[column.name].clone().scatter(places, column) for column in changes)
