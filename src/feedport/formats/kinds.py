"""Sorting the records of a text file by their type."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import polars as pl

from feedport.core.columns import Column
from feedport.formats.layout import BODY, Kind, Layout, Match
from feedport.formats.rows import UNKNOWN_KIND, Block, Piece

MOST_CELLS_PER_BLOCK = 1_500_000
MOST_ROWS_PER_BLOCK = 150_000

T = TypeVar("T")
# Cuts records of a kind, or of the body's own layout for None, into cells that are named by their number.
Cut = Callable[[Kind | None, pl.DataFrame], Block]


def types_of(layout: Layout) -> list[tuple[str, Match | None, Sequence[Column]]]:
    """Each type of record, under the name that a message gives it."""
    others = [(f"the record {kind.name}", kind.match, kind.columns) for kind in layout.kinds]
    return [("the rows", layout.match, layout.columns), *others]


def filled_by_kinds(layout: Layout) -> set[int]:
    """The body's columns that rows of other layouts have a place for."""
    return {n for kind in layout.kinds for n in kind.fills or () if n is not None}


def most_rows(cells: int) -> int:
    return min(MOST_CELLS_PER_BLOCK // cells, MOST_ROWS_PER_BLOCK)


def with_ends(stretches: Iterable[T]) -> Iterator[tuple[T, bool, bool]]:
    """Each stretch, with whether it is the first and whether it is the last."""
    rest, is_first = iter(stretches), True
    held = next(rest, None)
    while held is not None:
        following = next(rest, None)
        yield held, is_first, following is None
        held, is_first = following, False


@dataclass(frozen=True)
class Matcher:
    """Tells the kinds of records that have a `line` and a `text`."""

    layout: Layout
    # Whether a record has a text at a place.
    has_text: Callable[[str, int], pl.Expr]
    # A record with and without its padding. A regex may match either.
    spellings: Sequence[pl.Expr]

    def kinds(self, records: pl.DataFrame, is_first: bool, is_last: bool) -> pl.Series:
        """The records are a stretch, which may start or end the file."""
        places = {"first": records["line"][0] if is_first else 0, "last": records["line"][-1] if is_last else 0}
        return records.with_columns(kind=self.layout.kind_of(partial(self._meets, places)))["kind"]

    def _meets(self, places: dict[str, int], match: Match) -> pl.Expr:
        tests = [pl.col("line") == places[match.line]] if match.line else []
        if match.text is not None:
            tests.append(self.has_text(match.text, match.start))
        if match.regex is not None:
            tests.append(pl.any_horizontal(text.str.contains(f"^(?:{match.regex})") for text in self.spellings))
        return pl.all_horizontal(tests)


@dataclass(frozen=True)
class Sorter:
    """Makes pieces. A body row has so many `cells`, and `positions` has that of each of the body's columns."""

    layout: Layout
    cells: int
    positions: Sequence[int | None]

    def piece(self, records: pl.DataFrame, kinds: pl.Series, cut: Cut) -> Piece:
        if (kinds == BODY).all(ignore_nulls=False):
            return Piece(partial(cut, None, records))
        parts = {name: records.filter(kinds.eq_missing(name)) for name in kinds.unique()}
        apart = [kind for kind in self.layout.kinds if kind.name in parts and kind.fills is None]
        others = {kind.name: cut(kind, parts.pop(kind.name)) for kind in apart}
        return Piece(partial(self._body, parts, cut) if parts else None, others)

    def _body(self, parts: dict[str | None, pl.DataFrame], cut: Cut) -> Block:
        blocks = {name: self._rows(name, records, cut) for name, records in parts.items()}
        return blocks[BODY] if list(blocks) == [BODY] else _merged(blocks)

    def _rows(self, name: str | None, records: pl.DataFrame, cut: Cut) -> Block:
        kind = next((kind for kind in self.layout.kinds if kind.name == name), None)
        block = cut(kind, records)
        if kind is None:
            return block if name else replace(block, broken=_repeated(UNKNOWN_KIND, block))
        places = zip(kind.fills or (), block.cells, strict=False)
        filled, nothing = {self.positions[n]: cell for n, cell in places if n is not None}, _repeated(None, block)
        return replace(block, cells=pl.DataFrame({str(n): filled.get(n, nothing) for n in range(self.cells)}))


def _repeated(text: str | None, block: Block) -> pl.Series:
    return pl.repeat(text, len(block.lines), dtype=pl.String, eager=True)


def _merged(blocks: dict[str | None, Block]) -> Block:
    order = pl.concat(block.lines for block in blocks.values()).arg_sort()

    def joined(parts: Iterable[pl.Series]) -> pl.Series:
        return pl.concat(parts).gather(order)

    return Block(
        joined(block.lines for block in blocks.values()),
        pl.concat(block.cells for block in blocks.values())[order],
        joined(block.broken for block in blocks.values()),
        joined(block.written for block in blocks.values()),
        all(block.tidy for block in blocks.values()),
        joined(_repeated(kind, block) for kind, block in blocks.items()),
    )
