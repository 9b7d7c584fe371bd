"""Workbooks for the tests, and their XML written by hand."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import date, time

import xlsxwriter

from tests.reading.support import check


@dataclass
class Styled:
    value: object
    number_format: object


@dataclass
class Formula:
    value: object = 0
    text: str = "=A1"


def workbook(*rows, sheets=None, change=None, **options):
    """One sheet of rows, or several by name. `change` is given the last sheet."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"strings_to_formulas": False, "strings_to_urls": False, **options}) as book:
        for name, content in (sheets or {"Sheet1": rows}).items():
            sheet = book.add_worksheet(name)
            for row, values in enumerate(content):
                for column, value in enumerate(values):
                    _write(book, sheet, row, column, value)
        if change:
            change(sheet)
    return buffer.getvalue()


def _write(book, sheet, row, column, value):
    if isinstance(value, date | time):
        value = Styled(value, "hh:mm" if isinstance(value, time) else 14)
    if isinstance(value, Styled):
        sheet.write(row, column, value.value, book.add_format({"num_format": value.number_format}))
    elif isinstance(value, Formula):
        sheet.write_formula(row, column, value.text, None, value.value)
    else:
        sheet.write(row, column, value)


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return {name: package.read(name) for name in package.namelist()}


def packed(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in parts.items():
            package.writestr(name, data)
    return buffer.getvalue()


SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def with_xml(rows, strings=None):
    """A workbook whose sheet has this XML for its rows. Style 1 is a date."""
    parts = parts_of(workbook(["a", date(2026, 1, 1)]))
    parts[SHEET] = re.sub(b"(?<=<sheetData>).*(?=</sheetData>)", lambda _: rows.encode(), parts[SHEET])
    return packed(parts | ({STRINGS: f"<sst>{strings}</sst>"} if strings else {}))


def read(feedport, content, *fields, **format):
    return check(feedport, content, *fields, type="excel", **format)


def column(feedport, *values, options=None, **field):
    """Read a column of values through a field, and give each as it reads, or else why it does not."""
    content = workbook(["n", "v"], *enumerate(values, 2), **(options or {}))
    result = read(feedport, content, {"name": "n", "type": "integer"}, {"name": "v", **field})
    found = {line["n"]: line["v"] for line in result.lines} | problems(result)
    return [found[number] for number in range(2, len(values) + 2)]


def problems(result):
    assert result.status == 0, result.err
    return {
        int(row): text
        for row, text in re.findall(r"^\S+, (?:row|line) (\d+): BR [^.]*\. (.*)$", result.err, re.MULTILINE)
    }
