"""A workbook's package: its limits, its sheets, and what their cells refer to."""

import errno
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import IO, BinaryIO
from xml.parsers.expat import ExpatError

import polars as pl

from feedport.core.errors import BadFile
from feedport.core.threads import ahead
from feedport.formats.delimited.dialect import MOST_COLUMNS
from feedport.formats.excel.cells import (
    MOST_ROWS,
    OUT_OF_ORDER,
    column_numbers,
    letters,
    shared_strings,
    stored_cells,
    usual_rows,
)
from feedport.formats.excel.markup import STRETCH_BYTES, Attributes, Damaged, start_tags
from feedport.formats.excel.texts import CELLS, Speller, form_of

MOST_BYTES = 256 << 20
MOST_UNPACKED = 2 << 30
MOST_SHARED_BYTES = 256 << 20
MOST_OTHER_BYTES = 32 << 20
MOST_SHEETS = 1000
MOST_MERGES = 2_000_000
ZIP, COMPOUND = b"PK\x03\x04", bytes.fromhex("d0cf11e0")
# The number formats that a workbook need not spell out, by ID. Some are dates only in East Asia or Thailand.
BUILT_IN = {
    **dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 75), 77, 81], "date"),
    **dict.fromkeys([*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80], "time"),
    **dict.fromkeys([46, 79], "duration"),
}
SAVE_AS = "Save it as an Excel workbook (.xlsx)."
SPLIT = "Send its rows in several smaller workbooks, or as CSV."
# What zipfile and expat raise for wrong bytes, and what a missing or malformed attribute does.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ExpatError),
    *(LookupError, ValueError, OverflowError, OSError),
)


class Workbook:
    def __init__(self, source: BinaryIO, name: str) -> None:
        self._name = name
        _check_kind(source, name)
        with self._reading():
            self._zip = zipfile.ZipFile(_InSmallReads(source))
            self._parts = {part.filename.lower().replace("\\", "/").lstrip("/"): part for part in self._zip.filelist}
            main = self._main_part()
            self._links = self._links_of(main)
            self._settings, self.sheets = self._contents(main)
            self._check_size(sum(self._parts[part].file_size for part in self.sheets.values()), MOST_UNPACKED, "sheets")

    def cells(self, sheet: str) -> Iterator[pl.DataFrame]:
        """Some whole rows at a time, and never none."""
        before = 0
        with self._sheet(sheet) as part, ahead(partial(_cut, self._speller), usual_rows(part), by=2) as stretches:
            for cells in filter(len, stretches):
                self._check_places(cells, before)
                before = cells["row"][-1]
                yield cells

    def has_rows(self, sheet: str) -> bool:
        with self._sheet(sheet) as part:
            return any(len(_cut(self._speller, rows)) for rows in usual_rows(part))

    def merges(self, sheet: str) -> pl.DataFrame:
        """The `left`, `top`, `right` and `bottom` of merged cells. They come last, so this checks all of the part."""
        found, rest = [_merges_in(b"")], b""
        with self._sheet(sheet) as part:
            while data := part.read(STRETCH_BYTES):
                if b"mergeCell" in data or b"mergeCell" in rest + data[:20]:
                    found.append(_merges_in(rest + data))
                # A tag that is in both stretches is only found twice.
                rest = data[-1000:]
                if sum(map(len, found)) > MOST_MERGES:
                    raise BadFile(f"it has more than {MOST_MERGES:,} merges", at=self._name, remedy="Unmerge them.")
        return pl.concat(found)

    @cached_property
    def _speller(self) -> Speller:
        strings = [pl.Series(dtype=pl.String)]
        for name in self._linked("sharedStrings"):
            with self._open(name, MOST_SHARED_BYTES, "texts") as part:
                for some in shared_strings(part):
                    strings.append(some)
                    # However short it is, a text takes 16 bytes, and as many again while they are joined.
                    self._check_size(32 * sum(map(len, strings)), MOST_SHARED_BYTES, "texts")
        is_1904, is_uncalculated = (
            self._settings.get(name) in ("1", "true") for name in ("date1904", "fullCalcOnLoad")
        )
        return Speller(pl.concat(strings, rechunk=True), self._forms(), is_1904, is_uncalculated)

    def _forms(self) -> dict[int, str]:
        by_id, styles = dict(BUILT_IN), list[int]()
        for tag, given in (tag for name in self._linked("styles") for tag in self._tags(name)):
            if tag == "numFmts/numFmt":
                by_id[int(given["numFmtId"])] = form_of(given.get("formatCode", ""))
            elif tag == "cellXfs/xf":
                styles.append(int(given.get("numFmtId", 0)))
        return {style: by_id[number] for style, number in enumerate(styles) if number in by_id}

    def _main_part(self) -> str:
        links = self._links_of("").values() if "_rels/.rels" in self._parts else ()
        main = next((part for kind, part in links if kind == "officeDocument"), "")
        if main.endswith(".bin"):
            raise BadFile("it is a binary workbook (.xlsb)", at=self._name, remedy=SAVE_AS)
        if not main:
            what = "an OpenDocument file" if "mimetype" in self._parts else "a zip archive, not a workbook"
            raise BadFile(f"it is {what}", at=self._name, remedy=SAVE_AS)
        return main

    def _contents(self, main: str) -> tuple[Attributes, dict[str, str]]:
        """The workbook's own settings, and the part of each worksheet, by name."""
        settings, sheets = Attributes(), dict[str, str]()
        for tag, given in self._tags(main):
            if tag in ("workbook/workbookPr", "workbook/calcPr"):
                settings |= given
            elif tag == "sheets/sheet" and given.get("id") and (link := self._links[given["id"]])[0] == "worksheet":
                if given["name"] in sheets:
                    raise Damaged("two sheets have one name")
                sheets[given["name"]] = link[1]
        if not 0 < len(sheets) <= MOST_SHEETS:
            remedy = f"Send a workbook with 1 to {MOST_SHEETS}."
            raise BadFile(f"it has {len(sheets)} worksheets", at=self._name, remedy=remedy)
        return settings, sheets

    def _links_of(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that a part refers to, by ID."""
        folder, file = posixpath.split(name)
        tags = self._tags(posixpath.join(folder, "_rels", f"{file}.rels"))
        return {
            given["Id"]: (given["Type"].rpartition("/")[2], _resolved(folder, given["Target"]))
            for tag, given in tags
            if tag == "Relationships/Relationship"
        }

    def _linked(self, kind: str) -> list[str]:
        """At most one. Some programs link to a part that they leave out when it is empty."""
        parts = [part for linked, part in self._links.values() if linked == kind]
        return [part for part in parts[:1] if part in self._parts or kind == "styles"]

    def _tags(self, name: str) -> Iterator[tuple[str, Attributes]]:
        with self._open(name, MOST_OTHER_BYTES, "styles or names") as part:
            yield from start_tags(part)

    def _open(self, name: str, most: int, what: str = "sheets") -> IO[bytes]:
        """zipfile unpacks no more than the size that a part states."""
        if (part := self._parts.get(name)) is None:
            raise Damaged(f"it lacks its part {name[:100]}")
        if part.flag_bits & 1:
            raise _encrypted(self._name)
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Damaged("it is packed in a way that workbooks are not")
        self._check_size(part.file_size, most, what)
        return self._zip.open(part)

    def _check_size(self, size: int, most: int, what: str) -> None:
        if size > most:
            raise BadFile(f"its {what} unpack to more than {most >> 20:,} MB", at=self._name, remedy=SPLIT)

    def _check_places(self, cells: pl.DataFrame, before: int) -> None:
        for row, column in cells.filter(pl.col("column") >= MOST_COLUMNS).select("row", "column").head(1).rows():
            problem = f"cell {letters(column)}{row} is past the {MOST_COLUMNS} columns that a sheet may have"
            raise BadFile(problem, at=f"{self._name}, row {row}", remedy="Clear it.")
        places = cells["row"] * MOST_COLUMNS + cells["column"]
        if not (places.diff() > 0).all() or not before < cells["row"][0] <= cells["row"][-1] <= MOST_ROWS:
            raise Damaged(OUT_OF_ORDER)

    @contextmanager
    def _sheet(self, name: str) -> Iterator[IO[bytes]]:
        with self._reading(), self._open(self.sheets[name], MOST_UNPACKED) as part:
            yield part

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Damaged, *DAMAGE) as error:
            # A wrong offset makes zipfile seek before the start. Any other such error is the disk's.
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                raise
            cause = error if isinstance(error, Damaged) else "it is cut short, or its bytes have changed"
            remedy = "Save it again, and send all of it as binary."
            raise BadFile(f"the workbook is damaged: {cause}", at=self._name, remedy=remedy) from error


class _InSmallReads:
    """zipfile reads its list of parts at once, and makes an object of each."""

    def __init__(self, source: BinaryIO) -> None:
        self._source, self.seek, self.tell, self.seekable = source, source.seek, source.tell, source.seekable

    def read(self, size: int = -1, /) -> bytes:
        if size > 2 * STRETCH_BYTES:
            raise Damaged("it has too many parts")
        return self._source.read(size)


def _check_kind(source: BinaryIO, name: str) -> None:
    start = source.read(len(ZIP))
    if source.seek(0, 2) > MOST_BYTES:
        raise BadFile(f"the workbook is larger than {MOST_BYTES >> 20} MB", at=name, remedy=SPLIT)
    source.seek(0)
    if start == COMPOUND:
        # The names of a compound file's streams never lie across sectors.
        if any("EncryptedPackage".encode("utf-16-le") in data for data in iter(partial(source.read, 1 << 20), b"")):
            raise _encrypted(name)
        raise BadFile("it is in the format of Excel 97-2003 (.xls)", at=name, remedy=SAVE_AS)
    if start != ZIP:
        problem = "it is not a workbook" if start else "the file is empty"
        raise BadFile(problem, at=name, remedy=f"{SAVE_AS} Renaming a file does not make it one.")


def _encrypted(name: str) -> BadFile:
    return BadFile("the workbook is encrypted", at=name, remedy="Save it without a password.")


def _resolved(folder: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(folder, target.replace("\\", "/"))).lstrip("/").lower()


def _cut(speller: Speller, rows: str) -> pl.DataFrame:
    return speller.spelt(stored_cells(rows)) if "<c " in rows else pl.DataFrame(schema=CELLS)


def _merges_in(xml: bytes) -> pl.DataFrame:
    area = "(?<left>[A-Z]{1,3})(?<top>[0-9]{1,7}):(?<right>[A-Z]{1,3})(?<bottom>[0-9]{1,7})"
    tags = pl.Series([xml.decode("latin-1")]).str.extract_all(r"<(?:[\w.-]+:)?mergeCell\s[^<>]*>").explode()
    merges = tags.str.extract_groups(area).struct.unnest().drop_nulls()
    sides = (column_numbers(merges[side]) for side in ("left", "right"))
    return merges.with_columns(pl.col("top", "bottom").cast(pl.Int64), *sides)
