"""Drafts for delimited files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from feedport.catalog.inference.sample import Draft, Sample
from feedport.catalog.inference.tables import TOP_ROWS, Table, cell_count
from feedport.formats.delimited.dialect import Dialect
from feedport.formats.delimited.header import Row, rows_of

# Of two that fit equally, the first is less likely to be part of a value.
SEPARATORS = "\x1f\x01\t|;,~^"
STAND_IN = "\x02"


def separator_of(head: str) -> str | None:
    """The one that gives most rows the same number of cells, if any does."""
    fits = {
        separator: _fit(head, separator) for separator in (*_long_separators(head), *SEPARATORS) if separator in head
    }
    return max(fits, key=fits.__getitem__) if any(fit > 0.5 for fit in fits.values()) else None


def delimited_drafts(sample: Sample, separator: str | None) -> Iterator[Draft]:
    """The likeliest first. With no separator, the file has one column."""
    unused = (mark for mark in ",;|\t" if all(cell_count(row) == 1 for row in _top(sample.head, mark)))
    separator = separator or next(unused, "\x1f")
    quote = _quote(sample.head, separator)
    for marks in ((quote, None), (quote, "\\"), (None, None), (None, "\\")):
        if not (rows := _top(sample.head, separator, *marks)):
            raise sample.without_rows()
        last = (
            rows[-1] if len(rows) < TOP_ROWS and sample.tail == sample.head else _last(sample, separator, marks, rows)
        )
        settings = zip(("separator", "quote", "escape"), (separator, *marks), (",", '"', None), strict=True)
        format = sample.text_format(**{name: value for name, value, usual in settings if value != usual})
        yield Table(rows, last, is_sheet=False).draft(format)


def _top(text: str, separator: str, quote: str | None = '"', escape: str | None = None) -> list[Row]:
    if len(separator) > 1:
        text, separator = text.replace(separator, STAND_IN), STAND_IN
    return list(islice(rows_of(text.rstrip("\x1a\r\n"), Dialect(separator, quote, escape)), TOP_ROWS))


def _last(sample: Sample, separator: str, marks: tuple[str | None, str | None], top: list[Row]) -> Row:
    lines = reversed(re.split(r"[\r\n]+", sample.tail))
    last = next((row for line in lines for row in _top(line, separator, *marks)), top[-1])
    return top[-1] if last.cells == top[-1].cells else replace(last, line=0)


def _fit(head: str, separator: str) -> float:
    """The share of rows that have the usual number of cells, under any titles. Other records count for half."""
    counts = [cell_count(row) for row in _top(head, separator, _quote(head, separator))]
    if not (usual := Counter(count for count in counts if count > 1).most_common(1)):
        return 0
    counts = (
        counts[next(n for n, count in enumerate(counts) if count > 1) :]
        if sum(counts) > len(counts) + usual[0][0] - 1
        else counts
    )
    return sum(1 if count == usual[0][0] else 0.5 * (count > 1) for count in counts) / len(counts)


def _long_separators(head: str) -> list[str]:
    """Such as `||` or `~|~`, where the line has none of its characters elsewhere."""
    lines = head[:10_000].strip().splitlines()[:5]
    runs = Counter(re.findall(r"[|~^;:!#*]{2,8}", "\n".join(lines))).most_common(1)
    is_whole = (run for run, _ in runs if not set(run) & set("".join(lines).replace(run, "")))
    return [run for run in is_whole if not any(line.startswith(run) or line.endswith(run) for line in lines[:1])]


def _quote(head: str, separator: str) -> str:
    mark, top = re.escape(separator), head[:100_000]
    cells = {quote: re.findall(rf"(?m)(?:^|{mark}){quote}[^{quote}\n]*{quote}(?={mark}|\r?$)", top) for quote in "\"'"}
    return "'" if len(cells["'"]) > 1 and not cells['"'] else '"'
