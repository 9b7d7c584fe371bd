"""From the XML of rows and shared strings to frames.

Polars cuts the form that spreadsheets write. Any other XML is parsed, and written again in that form.
"""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

import polars as pl

from feedport.formats.excel.markup import TEXT, TEXT_ELEMENT, Damaged, elements, escaped, stretches, text_of, unescaped

MOST_ROWS = 1 << 20
OUT_OF_ORDER = "its rows or cells are out of order"

_FORMULA = r"<f(?: [^<>]*)?/>|<f(?: [^<>]*[^<>/])?>[^<]*</f>"
_VALUE = rf"<v ?/>|<v>{TEXT}</v>|<is>{TEXT_ELEMENT}</is>"
_LOOK = r'(?: (?:s|t|cm|vm|ph)="[0-9A-Za-z]+")*'
_CELL = rf'<c r="[A-Z]{{1,3}}[1-9][0-9]{{0,6}}"{_LOOK}(?: ?/>|>(?:{_FORMULA})?(?:{_VALUE})?</c>)'
_ROWS = rf'^(?:[ \r\n]|<row r="[0-9]{{1,7}}"(?: [^<>]*)?(?:/>|>(?:{_CELL})*</row>))*$'
_STRINGS = rf"^(?:[ \r\n]|<si>{TEXT_ELEMENT}</si>)*$"


def shared_strings(part: IO[bytes]) -> Iterator[pl.Series]:
    for xml in stretches(part, "sst", "si"):
        whole = pl.Series([xml])
        if whole.str.contains(_STRINGS).all():
            items = whole.str.split("<si><t").explode().slice(1)
            yield unescaped(items.str.extract("^[^>]*>([^<]*)"))
        else:
            yield unescaped(
                pl.Series([escaped(text_of(item)) for item in elements(xml).findall("si")], dtype=pl.String)
            )


def usual_rows(part: IO[bytes]) -> Iterator[str]:
    last = 0
    for xml in stretches(part, "sheetData", "row"):
        if not pl.Series([xml]).str.contains(_ROWS).all():
            xml = "".join(_rewritten(elements(xml), last))
        if found := re.match('<row r="([0-9]+)', xml[xml.rfind("<row ") :]):
            last = int(found[1])
            yield xml


def _rewritten(rows: Element, number: int) -> Iterator[str]:
    """A row or a cell that does not say where it is follows the one before."""
    for row in rows:
        before, number, column = number, int(row.get("r", number + 1)), -1
        if row.tag != "row" or not before < number <= MOST_ROWS:
            raise Damaged(OUT_OF_ORDER)
        yield f'<row r="{number}">'
        for cell in row.findall("c"):
            column = column_number(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else column + 1
            yield _rewritten_cell(cell, f"{letters(column)}{number}")
        yield "</row>"


def _rewritten_cell(cell: Element, place: str) -> str:
    look = f' s="{int(cell.get("s", 0))}" t="{cell.get("t", "n")}"'
    if not re.fullmatch(_LOOK, look):
        raise Damaged(f"cell {place} is of no known type")
    text = cell.findtext("v") if (inline := cell.find("is")) is None else text_of(inline)
    value = "" if text is None else f"<v>{escaped(text)}</v>"
    return f'<c r="{place}"{look}>{"" if cell.find("f") is None else "<f/>"}{value}</c>'


def stored_cells(rows: str) -> pl.DataFrame:
    """Each cell's `row`, its `column` from 0, its `value` as stored, and the attributes that say how it `look`s."""
    xml = pl.Series([rows])
    if xml.str.contains("<f", literal=True).any():
        xml = xml.str.replace_all(f">(?:{_FORMULA})", " formula>").str.replace_all("<v ?/>", "<v></v>")
    if xml.str.contains("<is>", literal=True).any():
        xml = xml.str.replace_all("<is><t[^>]*>", "<v>")
    written = xml.str.split('<c r="').explode().slice(1)
    parts = written.str.extract_groups('^(?<column>[A-Z]+)(?<row>[0-9]+)"(?<look>[^>]*)>(?:<v>(?<value>[^<]*))?')
    cells = parts.struct.unnest()
    return cells.with_columns(pl.col("row").cast(pl.Int64), column=column_numbers(cells["column"]))


def column_numbers(names: pl.Series) -> pl.Series:
    distinct = names.unique().to_list()
    return names.replace_strict(distinct, [column_number(name) for name in distinct], return_dtype=pl.Int64).cast(
        pl.Int64
    )


def column_number(name: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", name):
        raise Damaged("a cell is in no column")
    return sum((ord(letter) - 64) * int(26**power) for power, letter in enumerate(reversed(name))) - 1


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
