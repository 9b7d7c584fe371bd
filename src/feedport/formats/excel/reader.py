"""Reading a sheet: its header, the types of its records, and their cells."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import BinaryIO, cast

import polars as pl

from feedport.core.columns import Column
from feedport.core.errors import BadFile
from feedport.core.frames import in_runs, nulls
from feedport.core.threads import ahead
from feedport.formats.delimited.dialect import MOST_COLUMNS, Dialect
from feedport.formats.delimited.header import MOST_TITLE_ROWS, Row, header_among
from feedport.formats.excel.cells import letters
from feedport.formats.excel.grid import Grid
from feedport.formats.excel.settings import ExcelSettings
from feedport.formats.excel.texts import HAS_NUL, for_field
from feedport.formats.excel.workbook import SPLIT, Workbook
from feedport.formats.kinds import Matcher, Sorter, filled_by_kinds, types_of, with_ends
from feedport.formats.layout import BODY, Kind, Layout
from feedport.formats.rows import Block, Piece
from feedport.formats.text import LONGEST_RECORD

CELLS_PER_PIECE = 600_000
MOST_TEXT = 1 << 30
MERGED = "The row has merged cells, so a value could belong to several rows or columns. Unmerge them, and fill in each."
STRAY = "is outside the table's columns. Clear it, or give its column a name."
# How a row is joined for a `regex` and in a message.
COMMAS = Dialect(",", None, None)


class ExcelReader:
    dialect: Dialect | None = None

    def __init__(self, source: BinaryIO, settings: ExcelSettings, layout: Layout, name: str) -> None:
        self._layout, self._name, self._mode = layout, name, settings.header
        book = Workbook(source, name)
        sheet, self.notes = chosen_sheet(book, settings, name)
        self._grids = self._in_grids(book.cells(sheet))
        with ahead(book.merges, [sheet], by=1) as merges:
            top, self._merges = self._top(), next(merges)
        # The sheet's column of the first of `names`, and the one that records count their cells from.
        self._left = self._edge = 0
        self.has_heading, self.names = False, [column.names[0] for column in layout.columns]
        self.positions = list[int | None](range(len(layout.columns)))
        # The lines down to the header that hold no record.
        self._above: list[int] = []
        if top and settings.header != "none":
            self._find_header(top)
        self._width = len(self.names)
        self._add_filled_columns()

    def pieces(self) -> Iterator[Piece]:
        sorter = Sorter(self._layout, len(self.names), self.positions)
        for grid, is_first, is_last in with_ends(self._grids):
            if (is_record := ~grid.lines.is_in(self._above)).any():
                kinds = self._kinds(grid, is_first, is_last).filter(is_record)
                yield sorter.piece(grid.lines.filter(is_record).to_frame(), kinds, partial(self._cut, grid))

    def _in_grids(self, stretches: Iterator[pl.DataFrame]) -> Iterator[Grid]:
        total, size = 0, pl.col("text").str.len_bytes().cast(pl.Int64).sum()
        for cells in in_runs(stretches, CELLS_PER_PIECE):
            if (total := total + (own := cells.select(size).item())) > MOST_TEXT:
                raise BadFile(f"its cells hold more than {MOST_TEXT >> 30} GB of text", at=self._name, remedy=SPLIT)
            if own > LONGEST_RECORD and cast(int, cells["text"].str.len_bytes().max()) * MOST_COLUMNS > LONGEST_RECORD:
                for row in cells.filter(size.over("row") > LONGEST_RECORD)["row"].head(1):
                    problem = f"the row is longer than {LONGEST_RECORD >> 20} MB"
                    raise BadFile(problem, at=f"{self._name}, row {row}", remedy="Send shorter rows.")
            yield from Grid.each(cells.rechunk(), len(self._layout.columns))

    def _top(self) -> Grid | None:
        """The rows that may be the header, or above it."""
        taken: list[Grid] = []
        while sum(len(grid.lines) for grid in taken) <= MOST_TITLE_ROWS and (grid := next(self._grids, None)):
            taken.append(grid)
        self._grids = chain(taken, self._grids)
        if not taken:
            return None
        return Grid(pl.concat(grid.cells for grid in taken).filter(pl.col("row").rle_id() <= MOST_TITLE_ROWS))

    def _find_header(self, top: Grid) -> None:
        self._edge = cast(int, top.cells["column"].min())
        is_free = self._kinds(top, True, False).fill_null(BODY) == BODY
        rows = rows_of(top.only(is_free)) if is_free.any() else []
        if header := header_among(rows, self._mode, self._layout.columns, self._name, "row"):
            line = header.row.line
            self._left = top.cells.filter(row=line)["column"][0]
            self.has_heading, self.names, self.positions = True, header.row.cells, header.positions
            self._above = [row.line for row in rows if row.line <= line]
            if header.titles:
                self.notes.append(f"The header is on row {line}. What is above it is taken as a title.")

    def _add_filled_columns(self) -> None:
        """A row in another layout may have a value that the header has no column for."""
        for number in sorted(filled_by_kinds(self._layout)):
            if self.positions[number] is None:
                self.positions[number] = len(self.names)
                self.names = [*self.names, self._layout.columns[number].names[0]]

    def _kinds(self, grid: Grid, is_first: bool, is_last: bool) -> pl.Series:
        def has_text(text: str, start: int) -> pl.Expr:
            return pl.lit(grid.column(self._edge + start - 1)).str.strip_chars() == text

        has_regex = any(match and match.regex for _, match, _ in types_of(self._layout))
        joined = [pl.lit(grid.joined(self._edge, COMMAS.separator))] if has_regex else []
        return Matcher(self._layout, has_text, joined).kinds(grid.lines.to_frame(), is_first, is_last)

    def _cut(self, grid: Grid, kind: Kind | None, records: pl.DataFrame) -> Block:
        grid = grid.only(grid.lines.is_in(records["line"].implode())) if len(records) < len(grid.lines) else grid
        return self._record(grid, kind) if kind else self._body(grid)

    def _record(self, grid: Grid, kind: Kind) -> Block:
        places: list[int] = []
        for column in kind.columns:
            places.append(self._edge + column.start - 1 if column.start else places[-1] + 1 if places else self._edge)
        filled = {n: self._layout.columns[fill] for n, fill in enumerate(kind.fills or ()) if fill is not None}
        cells = [_texts(grid, place, filled.get(n, kind.columns[n])) for n, place in enumerate(places)]
        return _block(grid, cells, grid.first_reasons(_placed(_unreadable(grid, places))))

    def _body(self, grid: Grid) -> Block:
        places = zip(self.positions, self._layout.columns, strict=True)
        read = {self._left + n: column for n, column in places if n is not None and n < self._width}
        cells = [_texts(grid, place, read.get(place)) for place in range(self._left, self._left + self._width)]
        broken = grid.first_reasons(_placed(pl.concat([self._strays(grid), _unreadable(grid, list(read))])))
        if not self._merges.is_empty():
            broken = _with(broken, grid.merged(self._merges, list(read)), MERGED)
        if self.has_heading and (cells[0] == self.names[0]).any():
            is_same = pl.all_horizontal(c.fill_null("") == name for c, name in zip(cells, self.names, strict=False))
            broken = _with(broken, pl.select(is_same).to_series(), "The row repeats the header. Remove it.")
        return _block(grid, cells + [nulls(len(grid.lines), pl.String)] * (len(self.names) - self._width), broken)

    def _strays(self, grid: Grid) -> pl.DataFrame:
        """A row whose cells were shifted has one. By name, an unnamed column at the left is just an unknown one."""
        left = 0 if self._mode == "by_name" else self._left
        outside = grid.cells.filter(~pl.col("column").is_between(left, self._left + self._width - 1))
        return outside.with_columns(why=pl.lit(STRAY))


def chosen_sheet(book: Workbook, settings: ExcelSettings, name: str) -> tuple[str, list[str]]:
    """The sheet to read, and a note on any others."""
    sheets = list(book.sheets)
    listed = ", ".join(repr(sheet[:40]) for sheet in sheets[:20])
    if settings.sheet is None and settings.sheet_number is None:
        filled = [sheet for sheet in sheets if len(sheets) == 1 or book.has_rows(sheet)]
        if len(filled) > 1:
            problem = f"several sheets have rows: {', '.join(repr(sheet[:40]) for sheet in filled[:20])}"
            raise BadFile(problem, at=name, remedy="Send one, or name the one to read in the template's `sheet`.")
        return (filled or sheets)[0], []
    if settings.sheet_number:
        found = sheets[settings.sheet_number - 1 :][:1]
    else:
        found = [sheet for sheet in sheets if sheet.strip().casefold() == str(settings.sheet).strip().casefold()]
        found = [sheet for sheet in found if len(found) == 1 or sheet == settings.sheet]
    if not found:
        problem = f"it has no sheet {settings.sheet_number or repr(settings.sheet)}, but only {listed}"
        raise BadFile(problem, at=name, remedy="Correct the workbook, or the template's sheet.")
    return found[0], [f"Of the sheets {listed}, only {found[0]!r} is read."] if len(sheets) > 1 else []


def rows_of(grid: Grid, left: int | None = None) -> list[Row]:
    """Each row to its last value, from a column or else from its first value."""
    rows = []
    for (line,), cells in grid.cells.partition_by("row", as_dict=True).items():
        texts = dict(cells.select("column", pl.col("text").fill_null("")).rows())
        row = [texts.get(column, "") for column in range(min(texts) if left is None else left, max(texts) + 1)]
        rows.append(Row(COMMAS, row, grid.width - 1 - max(texts), line, 0))
    return rows


def _texts(grid: Grid, place: int, column: Column | None) -> pl.Series:
    texts = grid.column(place)
    if column is None or (column.type == "string" and not column.decimal_mark):
        return texts
    return for_field(column, texts, grid.column(place, "is_number"), grid.column(place, "is_date"))


def _unreadable(grid: Grid, places: list[int]) -> pl.DataFrame:
    """A cell that is not read is still echoed, which one with a NUL cannot be."""
    why = pl.col("why")
    return grid.cells.filter(why.is_not_null()).filter(pl.col("column").is_in(places) | (why == HAS_NUL))


def _placed(cells: pl.DataFrame) -> pl.DataFrame:
    if cells.is_empty():
        return cells
    column = pl.col("column").replace_strict({number: letters(number) for number in cells["column"].unique()})
    return cells.with_columns(why=pl.format("Cell {}{} {}", column, "row", "why"))


def _with(broken: pl.Series, chosen: pl.Series, why: str) -> pl.Series:
    return pl.select(pl.when(chosen).then(pl.lit(why)).otherwise(broken)).to_series() if chosen.any() else broken


def _block(grid: Grid, cells: Sequence[pl.Series], broken: pl.Series) -> Block:
    frame = pl.DataFrame({str(position): texts for position, texts in enumerate(cells)})
    return Block(grid.lines, frame, broken.alias(""), nulls(len(grid.lines), pl.String), tidy=False)
