"""Sorting the records of a text file by their type."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import polars as pl

from feedport.core.columns import Column
from feedport.core.frames import nulls
from feedport.formats.layout import BODY, Kind, Layout, Match
from feedport.formats.rows import UNKNOWN_KIND, Block, Piece

MOST_CELLS_PER_BLOCK = 2_000_000
MOST_ROWS_PER_BLOCK = 150_000

T = TypeVar("T")
# Cuts records of a kind, or of the body's own layout for None.
Cut = Callable[[Kind | None, pl.DataFrame], Block]


def types_of(layout: Layout) -> list[tuple[str, Match | None, Sequence[Column]]]:
    """Each type of record, under the name that a message gives it."""
    others = [(f"the record {kind.name}", kind.match, kind.columns) for kind in layout.kinds]
    return [("the rows", layout.match, layout.columns), *others]


def most_rows(cells: int) -> int:
    return min(MOST_CELLS_PER_BLOCK // max(cells, 1), MOST_ROWS_PER_BLOCK)


def with_ends(stretches: Iterable[T]) -> Iterator[tuple[T, bool, bool]]:
    """Each stretch, with whether it is the first and whether it is the last."""
    rest, is_first = iter(stretches), True
    held = next(rest, None)
    while held is not None:
        following = next(rest, None)
        yield held, is_first, following is None
        held, is_first = following, False


class Sorter:
    """`has_text` tells records that have a match's `text`. A `regex` may match any of `spellings` of a record."""

    def __init__(self, layout: Layout, has_text: Callable[[str, int], pl.Expr], spellings: Sequence[pl.Expr]) -> None:
        self._layout, self._has_text, self._spellings = layout, has_text, spellings

    def kinds(self, records: pl.DataFrame, is_first: bool, is_last: bool) -> pl.Series:
        """The kind of each record of a stretch, which may start or end the file."""
        places = {"first": records["line"][0] if is_first else 0, "last": records["line"][-1] if is_last else 0}
        return records.with_columns(kind=self._layout.kind_of(partial(self._meets, places)))["kind"]

    def _meets(self, places: dict[str, int], match: Match) -> pl.Expr:
        tests = [pl.col("line") == places[match.line]] if match.line else []
        if match.text is not None:
            tests.append(self._has_text(match.text, match.start))
        if match.regex is not None:
            tests.append(pl.any_horizontal(text.str.contains(f"^(?:{match.regex})") for text in self._spellings))
        return pl.all_horizontal(tests)

    def piece(self, records: pl.DataFrame, kinds: pl.Series, cut: Cut, places: Sequence[int | None]) -> Piece:
        """`places` has the cell of each of the body's columns."""
        parts = {name: records.filter(kinds.eq_missing(name)) for name in kinds.unique()}
        present = [kind for kind in self._layout.kinds if kind.name in parts]
        others = {kind.name: cut(kind, parts.pop(kind.name)) for kind in present if kind.fills is None}
        return Piece(partial(self._body, parts, cut, places) if parts else None, others)

    def _body(self, parts: dict[str | None, pl.DataFrame], cut: Cut, places: Sequence[int | None]) -> Block:
        if list(parts) == [BODY]:
            return cut(None, parts[BODY])
        own = cut(None, parts.get(BODY, next(iter(parts.values())).clear()))
        blocks = {BODY: own} if BODY in parts else dict[str | None, Block]()
        if None in parts:
            unknown = cut(None, parts[None])
            blocks[None] = replace(unknown, broken=_repeated(UNKNOWN_KIND, unknown))
        for kind in self._layout.kinds:
            if kind.name in parts:
                blocks[kind.name] = _in_places(cut(kind, parts[kind.name]), [places[n] for n in kind.fills or ()], own)
        return _merged(blocks)


def _repeated(text: str | None, block: Block) -> pl.Series:
    return pl.repeat(text, len(block.lines), dtype=pl.String, eager=True)


def _in_places(block: Block, places: Sequence[int | None], like: Block) -> Block:
    filled, nothing = dict(zip(places, block.cells, strict=True)), nulls(len(block.lines), pl.String)
    return replace(
        block, cells=pl.DataFrame({name: filled.get(n, nothing) for n, name in enumerate(like.cells.columns)})
    )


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
