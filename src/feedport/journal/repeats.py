"""Finding the keys of a file that were posted before or occur twice in it: once per run, not once per batch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from feedport.core.index import Index
from feedport.core.spill import Scratch, Spill
from feedport.db.schema import segments
from feedport.journal.keys import KEYS
from feedport.journal.partitions import Partitions, has_twin
from feedport.journal.segments import Journal, groups
from feedport.journal.step import KeySpace, Step

MAX_SIEVE_SLOTS = 1 << 26
TWINS = pl.Schema({"key_high": pl.UInt64(), "next_batch": pl.UInt32()})


@dataclass(frozen=True)
class FileKeys:
    """The keys still to post. `read` gives the columns `key_high` and `batch`, batch by batch."""

    count: int
    read: Callable[[], Iterable[pl.DataFrame]]


class Repeats:
    """Tells each batch which postings its keys may repeat.

    It goes by a key's first half, so it may tell too much but never too little. A posting is handed from batch to
    batch along the occurrences of its key, which keeps memory bounded and lets a dry run see its own postings.
    """

    def __init__(self, scratch: Scratch, space: KeySpace, content: pl.Schema) -> None:
        self._scratch, self._space = scratch, space
        self.schema = pl.Schema({**KEYS, "feed_file": pl.Int64(), "line": pl.Int64(), **content})
        self._postings, self._twins = Spill(scratch), Spill(scratch)
        self._surveyed_batch = 0

    def survey(self, journal: Journal, keys: FileKeys) -> None:
        self._surveyed_batch = self._space.last_batch(journal.connection)
        history = self._history(journal, keys)
        for number, occurrences in Partitions(self._scratch, keys.count).fill(keys.read()):
            twinned = has_twin(occurrences["key_high"])
            first_twins = self._mark_twins(occurrences.filter(twinned))
            if history.has(number):
                firsts = pl.concat([occurrences.filter(~twinned), first_twins], rechunk=True)
                index = Index(firsts["key_high"])
                for postings in history.frames(number):
                    self._hand_on(postings, firsts["batch"].gather(index.find(postings["key_high"])))

    def twins(self, batch: int) -> pl.Series:
        """The first halves of this batch's keys that occur more than once in the file."""
        return self._twins.whole(batch, TWINS)["key_high"]

    def earlier(self, batch: int, keys: pl.Series, step: Step) -> pl.DataFrame:
        """The postings from before the survey, from earlier batches, and from other runs since the survey."""
        since = (self._space.holds(), segments.c.batch > self._surveyed_batch, segments.c.run_id != step.run_id)
        found = [self._postings.whole(batch, self.schema)]
        index = None
        for postings in step.journal.read(self.schema.names(), *since):
            index = index or Index(keys)
            found.append(postings.filter(index.find(postings["key_high"]).is_not_null()))
        return pl.concat(found)

    def remember(self, batch: int, postings: Sequence[pl.DataFrame]) -> None:
        """Hand postings on to the next batch in which their keys occur."""
        again = self._twins.whole(batch, TWINS).drop_nulls()
        if again.height:
            index = Index(again["key_high"])
            for frame in postings:
                batches = again["next_batch"].gather(index.find(frame["key_high"]))
                self._hand_on(frame.select(self.schema.names()), batches)

    def _hand_on(self, postings: pl.DataFrame, batches: pl.Series) -> None:
        self._postings.deal(postings.filter(batches.is_not_null()), batches.drop_nulls())

    def _mark_twins(self, twins: pl.DataFrame) -> pl.DataFrame:
        """Note the occurrences of keys that occur twice, and give the first of each."""
        if twins.is_empty():
            return twins
        high, twins = pl.col("key_high"), twins.unique().sort("key_high", "batch")
        marks = twins.select(high, next_batch=pl.when(high == high.shift(-1)).then(pl.col("batch").shift(-1)))
        self._twins.deal(marks, twins["batch"])
        return twins.filter(high.ne_missing(high.shift()))

    def _history(self, journal: Journal, keys: FileKeys) -> Partitions:
        """The partner's postings, less most of those that no key of the file can match."""
        history = Partitions(self._scratch, keys.count)
        listed = journal.listed(self._space.holds()) if keys.count else []
        if listed:
            sieve = _Sieve(keys)
            for group in groups(listed):
                passes = sieve.passes(journal.load(group, ["key_high"]).to_series())
                if passes.any():
                    history.add(journal.load(group, self.schema.names()).filter(passes))
        return history


class _Sieve:
    """Lets through every key of a file, and few others."""

    def __init__(self, keys: FileKeys) -> None:
        self._size = min(max(64 * keys.count, 1 << 20), MAX_SIEVE_SLOTS)
        self._marks = pl.zeros(self._size, pl.UInt8, eager=True)
        for frame in keys.read():
            self._marks.scatter(self._slots(frame["key_high"]), 1)

    def passes(self, keys: pl.Series) -> pl.Series:
        return self._marks.gather(self._slots(keys)) == 1

    def _slots(self, keys: pl.Series) -> pl.Series:
        return (keys % self._size).cast(pl.UInt32)
