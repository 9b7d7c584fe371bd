"""Posting to the built-in ledger, each key once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl
import sqlalchemy as sa

from feedport.core.frames import nulls
from feedport.core.index import Index
from feedport.core.rules import Judged, Rule, joined, judge, together, without
from feedport.db.database import counter
from feedport.journal.keys import WHOLE_KEY
from feedport.journal.repeats import Repeats
from feedport.journal.segments import Journal, Kind
from feedport.journal.step import Step
from feedport.ledger.books import Books, Overlay, ScratchBooks
from feedport.ledger.directory import STATUSES, VERSION, Directory
from feedport.ledger.process import Details, Process, Turn

ROWS_AT_ONCE = 200_000

Answer = Callable[[pl.DataFrame], None]


@dataclass(frozen=True)
class Prepared:
    """A batch's valid rows, judged as far as can be done before its turn."""

    batch: int
    read: Callable[[], Iterable[pl.DataFrame]]
    resolved: Judged
    directory: Directory


class LedgerDestination:
    def __init__(
        self, process: Process, directory: Directory, repeats: Repeats, feed_file: int, *, dry_run: bool
    ) -> None:
        self._process, self._directory, self._repeats, self._feed_file = process, directory, repeats, feed_file
        self._overlay = Overlay(directory.storage.files.drafts) if dry_run else None
        # A directory that lacks only what this run has enrolled, as long as the members are at these versions.
        self._good_enough: tuple[Directory, list[int]] | None = None

    def prepare(self, batch: int, read: Callable[[], Iterable[pl.DataFrame]]) -> Prepared:
        directory = self._directory
        return Prepared(batch, read, joined([self._process.resolve(rows, directory) for rows in read()]), directory)

    def post(self, prepared: Prepared, details: Sequence[Details], step: Step, answer: Answer) -> None:
        """Post what can be posted. `answer` gets the outcomes of the rest as soon as they are known."""
        connection = step.journal.connection
        books = Books(connection) if self._overlay is None else ScratchBooks(connection, self._overlay)
        prepared, turn = self._current(prepared, connection), Turn(prepared.batch, books, step)
        rows, handed = self._process.complete(prepared.resolved.rows, books), self._repeats.handed(turn.batch)
        earlier = pl.concat([handed, *self._repeats.meanwhile(rows["key_high"], step)])
        fresh = self._without_repeats(rows, earlier, step.journal)
        settled = self._settle(fresh.rows, turn)
        posted = self._process.post(settled.rows, turn)
        self._repeats.remember(turn.batch, [handed, posted])
        answer(together([prepared.resolved.rejected, fresh.rejected, settled.rejected]))
        if self._overlay is None:
            self._record(posted, details, step)
        books.write()
        if self._process.finds_its_newcomers():
            self._good_enough = prepared.directory, _versions(connection)

    def _record(self, rows: pl.DataFrame, details: Sequence[Details], step: Step) -> None:
        def records(piece: Details, some: pl.DataFrame) -> dict[Kind, pl.DataFrame]:
            return self._process.records(piece.beside(some))

        for piece in details:
            if (some := piece.among(rows)).height:
                step.write(partial(records, piece, some))

    def _current(self, prepared: Prepared, connection: sa.Connection) -> Prepared:
        if self._serves(prepared.directory, connection):
            return prepared
        if not self._serves(self._directory, connection):
            self._directory = self._directory.renewed()
        return self.prepare(prepared.batch, prepared.read)

    def _serves(self, directory: Directory, connection: sa.Connection) -> bool:
        return directory.is_current(connection) or self._good_enough == (directory, _versions(connection))

    def _without_repeats(self, rows: pl.DataFrame, earlier: pl.DataFrame, journal: Journal) -> Judged:
        if earlier.is_empty() or rows.is_empty():
            return Judged(rows, together([]))
        rules, find = _repeats(pl.col("first_file").is_not_null(), journal.backed_out()), self._first_finder(earlier)
        return joined([judge(find(some), rules, keep=rows.columns) for some in rows.iter_slices(ROWS_AT_ONCE)])

    def _settle(self, rows: pl.DataFrame, turn: Turn) -> Judged:
        """Judge rows whose keys are unused. Of those that share one, the first that is not refused posts."""
        twins = _twin_numbers(rows, self._repeats.twins(turn.batch))
        rows = rows.with_columns(feed_file=pl.lit(self._feed_file, pl.Int64), twin=twins)
        twinned = rows.filter(pl.col("twin").is_not_null())
        decided, refused = self._process.settle(rows, turn)
        firsts = twinned if decided is rows else decided.filter(pl.col("twin").is_not_null())
        firsts = without(firsts, refused).filter(pl.col("twin").is_first_distinct())
        later = pl.col("line") > pl.col("first_line")
        repeated = judge(self._first_finder(firsts)(twinned), _repeats(later, [])).rejected
        rejected = together([repeated, without(refused, repeated)])
        return Judged(without(decided, rejected), rejected)

    def _first_finder(self, postings: pl.DataFrame) -> Callable[[pl.DataFrame], pl.DataFrame]:
        """A function that adds where each row's key was posted first, and whether with the `same` content."""
        content, index = self._process.compared().names(), Index(_keys(postings))
        postings = postings.select("feed_file", "line", *content).rechunk()

        def beside_first(rows: pl.DataFrame) -> pl.DataFrame:
            first = postings.select(pl.all().gather(index.find(_keys(rows))))
            same = self._process.is_same(first)
            return rows.with_columns(first_file=first["feed_file"], first_line=first["line"], same=same)

        return beside_first


def _versions(connection: sa.Connection) -> list[int]:
    return [counter(connection, name) for name in (VERSION, STATUSES)]


def _keys(rows: pl.DataFrame) -> pl.Series:
    return rows.select(WHOLE_KEY).to_series()


def _twin_numbers(rows: pl.DataFrame, twins: pl.Series) -> pl.Series:
    """One number for all rows that share a key, and null for a row whose key occurs once in the file."""
    twinned = rows["key_high"].is_in(twins.implode())
    keys = _keys(rows.select("key_high", "key_low").filter(twinned))
    return nulls(rows.height, pl.UInt32).scatter(twinned.arg_true(), Index(keys).find(keys))


def _repeats(is_repeat: pl.Expr, backed_out: list[int]) -> list[Rule]:
    reversed_ = pl.col("first_file").is_in(pl.Series(backed_out, dtype=pl.Int64).implode())
    undone = "An operator reversed the row that posted this. Ask the host how to replace it."
    other = "This reference was posted with other content. Give this row a reference of its own."
    again = "This was posted before. If it is new, give it a reference of its own."
    return [
        Rule(is_repeat & reversed_, "BO", "Backed Out", undone, points_back=True),
        Rule(is_repeat & ~pl.col("same"), "RC", "Reference Conflict", other, points_back=True),
        Rule(is_repeat, "DR", "Duplicate Reference", again, points_back=True),
    ]
