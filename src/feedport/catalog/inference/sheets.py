"""Drafts for workbooks."""

from collections.abc import Iterator

import polars as pl

from feedport.catalog.export import NOTE
from feedport.catalog.inference.sample import Draft, Sample
from feedport.catalog.inference.tables import TOP_ROWS, Table
from feedport.formats.excel.grid import Grid
from feedport.formats.excel.reader import rows_of
from feedport.formats.excel.workbook import Workbook


def sheet_drafts(sample: Sample) -> Iterator[Draft]:
    book = Workbook(sample.opened(), sample.name)
    if not (sheets := [sheet for sheet in book.sheets if book.has_rows(sheet)]):
        raise sample.without_rows()
    sheet = max(sheets, key=lambda sheet: sum(map(len, book.cells(sheet)))) if len(sheets) > 1 else sheets[0]
    top = last = pl.DataFrame()
    for last in book.cells(sheet):
        top = pl.concat([top, last]).filter(pl.col("row").rle_id() < TOP_ROWS)
    (last_row,) = rows_of(Grid(last.filter(row=last["row"][-1])), left=0)
    table = Table(rows_of(Grid(top), left=0), last_row, is_sheet=True)
    others = [other for other in sheets if other != sheet]
    draft = table.draft({"type": "excel"} | ({"sheet": sheet} if others else {}))
    note = f"Only the fullest sheet is read. These have rows too: {', '.join(others)}. " if others else ""
    yield draft | {NOTE: (note + draft[NOTE]).strip()}
