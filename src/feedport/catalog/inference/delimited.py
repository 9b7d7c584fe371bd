"""Drafts for delimited files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from feedport.catalog.inference.sample import Draft, Sample
from feedport.catalog.inference.tables import TOP_ROWS, Table, cell_count
from feedport.formats.delimited.dialect import Dialect
from feedport.formats.delimited.header import Row, rows_of

# Of two that fit equally, the first is less likely to be part of a value.
SEPARATORS = "\x1f\x01\t|;,~^"
STAND_IN = "\x02"


def separator_of(head: str) -> str | None:
    """The one that gives most rows the same number of cells, if any does."""
    fits = {mark: _fit(head, mark) for mark in (*_long_separators(head), *SEPARATORS) if mark in head}
    if any(fit > 0.5 for mark, fit in fits.items() if mark != ",") and not re.search(r"(?<!\d),|,(?!\d)", head):
        # The commas are all inside numbers.
        fits.pop(",", None)
    return max(fits, key=fits.__getitem__) if any(fit > 0.5 for fit in fits.values()) else None


def delimited_drafts(sample: Sample, separator: str | None) -> Iterator[Draft]:
    """The likeliest first. With no separator, the file has one column."""
    unused = (mark for mark in ",;|\t" if all(cell_count(row) == 1 for row in _top(sample.head, mark)))
    separator = separator or next(unused, "\x1f")
    # Where cells are quoted, reading with no quote would leave it in their values.
    quotes = [shown] if (shown := _quote(sample.head, separator)) else ['"', None]
    for quote, escape in product(quotes, (None, "\\")):
        if not (rows := _top(sample.head, separator, quote, escape)):
            raise sample.without_rows()
        is_whole = len(rows) < TOP_ROWS and sample.tail == sample.head
        lines = [] if is_whole else reversed(re.split(r"[\r\n]+", sample.tail))
        last = next((replace(row, line=0) for line in lines for row in _top(line, separator, quote, escape)), rows[-1])
        settings = zip(("separator", "quote", "escape"), (separator, quote, escape), (",", '"', None), strict=True)
        format = sample.text_format(**{name: value for name, value, usual in settings if value != usual})
        yield Table(rows, rows[-1] if last.cells == rows[-1].cells else last, is_sheet=False).draft(format)


def _top(text: str, separator: str, quote: str | None = '"', escape: str | None = None) -> list[Row]:
    if len(separator) > 1:
        text, separator = text.replace(separator, STAND_IN), STAND_IN
    return list(islice(rows_of(text.rstrip("\x1a\r\n"), Dialect(separator, quote, escape)), TOP_ROWS))


def _fit(head: str, separator: str) -> float:
    """The share of rows that have the usual number of cells. Those with another number count for half."""
    counts = [cell_count(row) for row in _top(head, separator, _quote(head, separator) or '"')]
    split = [count for count in counts if count > 1]
    if not split:
        return 0
    # Titles do not count, unless they are all that there is besides one row.
    titles = counts.index(split[0]) if len(split) > 1 else 0
    return (Counter(split).most_common(1)[0][1] + len(split)) / 2 / (len(counts) - titles)


def _long_separators(head: str) -> list[str]:
    """Such as `||` or `~|~`, where the line has none of its characters elsewhere."""
    lines = head[:10_000].strip().splitlines()[:5]
    runs = Counter(re.findall(r"[|~^;:!#*]{2,8}", "\n".join(lines))).most_common(1)
    is_whole = (run for run, _ in runs if not set(run) & set("".join(lines).replace(run, "")))
    return [run for run in is_whole if not any(line.startswith(run) or line.endswith(run) for line in lines[:1])]


def _quote(head: str, separator: str) -> str | None:
    """The one that cells are seen to have."""
    mark, top = re.escape(separator), head[:100_000]
    cells = {quote: re.findall(rf"(?m)(?:^|{mark}){quote}[^{quote}\n]*{quote}(?={mark}|\r?$)", top) for quote in "\"'"}
    return '"' if cells['"'] else "'" if len(cells["'"]) > 1 else None
