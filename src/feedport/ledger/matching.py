"""Duplicate matching. A row or a member has a mark for each set of `match_fields` that it has all the values of."""

import weakref
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from feedport.core.errors import Fault
from feedport.core.frames import nulls
from feedport.core.spill import Scratch, Spill
from feedport.db.bulk import fetch_any
from feedport.db.database import counter
from feedport.db.schema import profiles
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory, last_member
from feedport.ledger.profile import COLUMNS, PROFILE, PROFILES
from feedport.ledger.upkeep import row_fingerprint

# The others have defaults, which most members share.
MATCHED = [name for name in PROFILE if name not in ("enrolDate", "memberType")]
PROFILES_PER_READ = 200_000
MARKS_PER_RUN = 2_000_000
RUNS_IN_MEMORY = 4


def match_faults(sets: Sequence[Sequence[str]], targets: Collection[str]) -> Iterator[Fault]:
    if not all(sets):
        yield "`match_fields` has an empty set", "Name its targets, or remove it."
    for name in dict.fromkeys(chain(*sets)):
        if name not in MATCHED:
            yield f"`match_fields` cannot match by {name}", f"Use any of these targets: {', '.join(MATCHED)}."
        elif name not in targets:
            yield f"`match_fields` names {name}, which no field of the template fills", "Give a field that `target`."


class Matcher:
    """Reads every profile once, and after that only new ones, unless another run changes some."""

    _folder: Path
    _stored: "Marks"
    # A dry run's newcomers are in no table, so they outlast a new reading.
    _pretended: "Marks"

    def __init__(self, sets: Sequence[Sequence[str]]) -> None:
        self.sets = {f"mark {n}": list(dict.fromkeys(names)) for n, names in enumerate(sets)}
        self._version: int | None = None
        self._last_read = 0

    def start(self, directory: Directory) -> None:
        """The long reading comes before the first batch's turn, so that it holds up no other run."""
        if self.sets and self._version is None:
            self._folder = directory.storage.files.drafts
            self._pretended = Marks(self._folder)
            with directory.storage.database.read() as connection:
                self._catch_up(connection)

    def marks(self, rows: pl.DataFrame) -> list[pl.Series]:
        return [_marks(rows.select(names)).alias(mark) for mark, names in self.sets.items()]

    def first_match(self, rows: pl.DataFrame, books: Books) -> pl.Expr:
        """The number of the first set by which each row equals a member, or null."""
        if self.sets:
            self._catch_up(books.connection)
        found = (self._stored.has(rows[mark]) | self._pretended.has(rows[mark]) for mark in self.sets)
        return pl.coalesce(*(pl.when(has).then(n) for n, has in enumerate(found)), pl.lit(None, pl.Int32))

    def welcome(self, newcomers: pl.DataFrame, books: Books) -> None:
        if self.sets:
            (self._pretended if books.is_scratch else self._stored).add([newcomers[mark] for mark in self.sets])
            self._last_read += 0 if books.is_scratch else newcomers.height

    def _catch_up(self, connection: sa.Connection) -> None:
        if (version := counter(connection, PROFILES)) != self._version:
            self._stored, self._version, self._last_read = Marks(self._folder), version, 0
        query = sa.select(*(COLUMNS[name].label(name) for name in set(chain(*self.sets.values()))))
        last = last_member(connection)
        for first in range(self._last_read + 1, last + 1, PROFILES_PER_READ):
            page = profiles.c.member_id.between(first, first + PROFILES_PER_READ - 1)
            self._stored.add(self.marks(fetch_any(connection, query.where(page))))
        self._last_read = last


def _marks(values: pl.DataFrame) -> pl.Series:
    if not all(column.count() for column in values):
        return nulls(values.height, pl.UInt64)
    folded = pl.DataFrame(map(_folded, values))
    is_whole = pl.all_horizontal(pl.all().str.len_bytes() > 0)
    return folded.select(pl.when(is_whole).then(row_fingerprint(folded))).to_series()


def _folded(text: pl.Series) -> pl.Series:
    """By way of upper case, ß equals ss. That way is slow, and ASCII does not need it."""
    text = text.str.strip_chars().str.to_lowercase()
    is_ascii = text.str.len_bytes().sum() == text.str.len_chars().sum()
    return text if is_ascii else text.str.to_uppercase().str.to_lowercase()


class Marks:
    """A growing set of marks, in sorted runs. Past the first few, runs lie on disk."""

    def __init__(self, folder: Path) -> None:
        self._runs: list[pl.Series] = []
        self._spill = Spill(scratch := Scratch(folder))
        weakref.finalize(self, scratch.close)

    def add(self, marks: list[pl.Series]) -> None:
        run = pl.concat(marks).drop_nulls()
        # Each run is over twice as long as the next, so that there are few and a mark is seldom sorted again.
        while self._runs and len(self._runs[-1]) <= min(2 * len(run), MARKS_PER_RUN):
            run = pl.concat([self._runs.pop(), run])
        if len(run) > MARKS_PER_RUN and len(self._runs) >= RUNS_IN_MEMORY:
            self._spill.add(0, run.sort().to_frame())
        elif len(run):
            self._runs.append(run.sort())

    def has(self, marks: pl.Series) -> pl.Series:
        wanted = marks.drop_nulls().sort()
        found = [wanted.clear()]
        for run in chain(self._runs, (frame.to_series() for frame in self._spill.frames(0))):
            found.append(wanted.filter(run.gather(run.search_sorted(wanted).clip(0, len(run) - 1)) == wanted))
        return marks.is_in(pl.concat(found).implode()).fill_null(False)
