"""Reading a JSON or XML document: one thread walks it, another takes its records apart, and any cuts their cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import BinaryIO

import polars as pl

from feedport.core.columns import Column
from feedport.core.errors import BadFile
from feedport.core.frames import nulls
from feedport.core.threads import ahead
from feedport.formats.delimited.dialect import Dialect
from feedport.formats.kinds import most_rows
from feedport.formats.layout import Layout
from feedport.formats.numbers import spelt_for
from feedport.formats.rows import Block, Piece
from feedport.formats.trees.envelopes import Enter, Envelopes, Event, Other, Rows
from feedport.formats.trees.picking import Number
from feedport.formats.trees.places import Way
from feedport.formats.trees.records import Records
from feedport.formats.trees.shapes import Tokens

STRETCH_BYTES = 8 << 20
MOST_PARTS_PER_STRETCH = 10_000


class Cursor:
    """A place of its own in a file that others read too."""

    def __init__(self, source: BinaryIO, position: int = 0) -> None:
        self._source, self._position = source, position

    def copy(self) -> "Cursor":
        return Cursor(self._source, self._position)

    def read(self, size: int) -> bytes:
        self._source.seek(self._position)
        data = self._source.read(size)
        self._position += len(data)
        return data


class TreeReader:
    """A row's cells are the template's columns."""

    def __init__(self, layout: Layout, has_heading: bool) -> None:
        self.names = [column.names[0] for column in layout.columns]
        self.positions = list[int | None](range(len(layout.columns)))
        self.dialect: Dialect | None = None
        self.has_heading, self.notes = has_heading, list[str]()


@dataclass
class _Stretch:
    texts: list[pl.Series] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    others: list[tuple[int, Other]] = field(default_factory=list)
    # The records that are the first of an envelope.
    openers: list[int] = field(default_factory=list)
    size: int = 0

    @property
    def lines(self) -> pl.Series:
        starts, ends = map(pl.Series, zip(*self.spans, strict=True))
        return pl.select(line=pl.int_ranges(starts, ends)).to_series().explode()


class DocumentReader(TreeReader):
    def __init__(
        self,
        walk: Callable[[], Iterator[Event]],
        tokens: Callable[[pl.Series], Tokens],
        way: Way,
        layout: Layout,
        name: str,
    ) -> None:
        super().__init__(layout, has_heading=next(walk(), None) is not None)
        self._tokens, self._layout, self._name = tokens, layout, name
        self._envelopes, self._records = Envelopes(walk, way, layout, name), Records(layout, way.syntax, way, name)
        self._batch_headers = [k.name for k in layout.kinds if k.role == "batch_header" and way.sibling(k.match)]
        self._is_headed = False

    def pieces(self) -> Iterator[Piece]:
        """A header that starts the file is record 0, so that the rows count from 1."""
        headers, has_header = [kind.name for kind in self._layout.kinds if kind.role == "header"], None
        with ahead(self._taken_apart, self._stretches(), by=1) as stretches:
            for piece in (piece for stretch, tokens in stretches for piece in self._pieces(stretch, tokens)):
                if has_header is None:
                    has_header = any(piece.others[name].lines[0] == 1 for name in headers if name in piece.others)
                yield _from_zero(piece) if has_header else piece
        self.has_heading = self._envelopes.has_place_for_rows or has_header is not None
        self.notes += self._records.verdict()

    def _stretches(self) -> Iterator[_Stretch]:
        stretch, line, is_opener = _Stretch(), 1, False
        most = min(MOST_PARTS_PER_STRETCH, most_rows(1 + sum(len(kind.columns) for kind in self._layout.kinds)))
        for record in self._envelopes.records():
            if isinstance(record, Enter):
                is_opener = True
            elif isinstance(record, Other):
                stretch.others.append((line, record))
                stretch.size += sum(len(cell or "") for cell in record.picked.cells)
                line += 1
            elif record.count:
                _add(stretch, record, line, is_opener)
                line, is_opener = line + record.count, False
            if stretch.size >= STRETCH_BYTES or len(stretch.texts) + len(stretch.others) >= most:
                yield stretch
                stretch = _Stretch()
        if stretch.texts or stretch.others:
            yield stretch

    def _taken_apart(self, stretch: _Stretch) -> tuple[_Stretch, Tokens | None]:
        return stretch, self._tokens(pl.concat(stretch.texts)) if stretch.texts else None

    def _pieces(self, stretch: _Stretch, tokens: Tokens | None) -> Iterator[Piece]:
        others = stretch.others
        for piece, lines, kinds in self._records.pieces(stretch.lines.to_frame(), tokens) if tokens else ():
            self._check_batches(lines, kinds, stretch.openers)
            count = sum(line < lines[-1] for line, _ in others)
            yield replace(piece, others={**piece.others, **_blocks(others[:count])})
            others = others[count:]
        if others:
            yield Piece(None, _blocks(others))

    def _check_batches(self, lines: pl.Series, kinds: pl.Series, openers: list[int]) -> None:
        """Rows with no header in their own element would pass for more rows of the batch before."""
        if not self._batch_headers:
            return
        turns = pl.when(kinds.is_in(self._batch_headers)).then(True).when(lines.is_in(openers)).then(False)
        is_headed = pl.select(turns.forward_fill().fill_null(self._is_headed)).to_series()
        self._is_headed = is_headed[-1]
        if (kinds.is_in(self._records.row_kinds) & ~is_headed).any():
            problem = f"a batch does not start with its record {' or '.join(self._batch_headers)}"
            raise BadFile(problem, at=self._name, remedy="Put one before the rows of each batch.")


def _add(stretch: _Stretch, rows: Rows, line: int, is_opener: bool) -> None:
    stretch.texts.append(rows.texts)
    stretch.spans.append((line, line + rows.count))
    stretch.openers += [line] * is_opener
    stretch.size += rows.size


def _blocks(others: list[tuple[int, Other]]) -> dict[str, Block]:
    names = dict.fromkeys(other.kind.name for _, other in others)
    return {name: _block([(line, other) for line, other in others if other.kind.name == name]) for name in names}


def _block(others: list[tuple[int, Other]]) -> Block:
    picks = [other.picked for _, other in others]
    columns = enumerate(others[0][1].kind.columns)
    cells = pl.DataFrame({str(n): _cells(column, [picked.cells[n] for picked in picks]) for n, column in columns})
    broken = pl.Series([p.broken or (p.stray_reason if p.stray.strip() else None) for p in picks], dtype=pl.String)
    return Block(
        pl.Series("line", [line for line, _ in others]), cells, broken, nulls(len(picks), pl.String), tidy=False
    )


def _cells(column: Column, texts: list[str | None]) -> pl.Series:
    is_number = pl.Series([isinstance(text, Number) for text in texts])
    return spelt_for(column, pl.Series([text or None for text in texts], dtype=pl.String), is_number)


def _from_zero(piece: Piece) -> Piece:
    def earlier(block: Block) -> Block:
        return replace(block, lines=block.lines - 1)

    body = partial(lambda cut: earlier(cut()), piece.body) if piece.body else None
    return Piece(body, {name: earlier(block) for name, block in piece.others.items()})
