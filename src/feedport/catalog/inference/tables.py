"""Telling titles, the header, and first and last records in delimited files and sheets."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from feedport.catalog.export import NOTE
from feedport.catalog.inference.names import field_names
from feedport.catalog.inference.sample import Draft
from feedport.formats.delimited.header import MOST_TITLE_ROWS, NUMBER_OR_DATE, Row, is_data, plain_name

TOP_ROWS = 200
HEADER_TAG = r"(?i)h|[fb]h|hd|hdr|head|header"
FOOTER_TAG = r"(?i)[tfz]|[fb]t|tr"
FOOTER_WORD = r"(?i)trlr?|trailer|ftr|footer|eof|end|(grand )?totals?:?|sum:?"


@dataclass(frozen=True)
class Table:
    """`rows` are the top ones, and `last` is the file's last. Those of a sheet start at column A."""

    rows: Sequence[Row]
    last: Row
    is_sheet: bool

    def draft(self, format: Draft) -> Draft:
        first = self.rows[0] if self._starts_with_record() else None
        last = self.last if self._ends_with_record(first) else None
        rest = [row for row in self.rows if row is not first and not (last and row.line == last.line)]
        width = Counter(map(cell_count, reversed(rest))).most_common(1)[0][0]
        titles = _titles(rest, width)
        top, *below = rest[len(titles) :]
        labels = top.cells if _is_header(top, below) else []
        used = max(len(row.cells) for row in (top, *below) if cell_count(row) == width or row is top)
        mode = self._mode(labels, used)
        if mode == "none":
            labels = [*labels, *[""] * (used if labels or self.is_sheet else width)][: max(used, len(labels) or width)]
        edge = min(map(_left, self.rows[: MOST_TITLE_ROWS + 1])) if self.is_sheet and mode != "none" else 0
        records = [self._record("header", first, edge)] if first else []
        if mode == "none":
            skipped = [*titles, *[top] * any(labels)]
            records += [_skipped(f"title_{n}", row, row is self.rows[0]) for n, row in enumerate(skipped, 1)]
        elif self.is_sheet:
            labels = labels[_left(top) :]
        records += [self._record("footer", last, edge)] if last else []
        fields = [_field(*pair, mode) for pair in zip(field_names(labels), labels, strict=True)]
        format = format | ({} if mode == "by_name" else {"header": mode})
        note = f"What is above line {top.line} is taken as a title.".replace("line", "row" if self.is_sheet else "line")
        return {NOTE: note if titles else "", "format": format, "fields": fields, "records": records}

    def _mode(self, labels: list[str], used: int) -> str:
        if len(labels) < used:
            return "none"
        labels = labels[_left_of(labels) :] if self.is_sheet else labels
        if not all(label.strip() for label in labels):
            return "unchecked"
        return "by_name" if len(set(map(plain_name, labels))) == len(labels) else "by_position"

    def _starts_with_record(self) -> bool:
        first, *others = self.rows
        if not others or not self._is_alone(first) or len(_filled(first)) < 2:
            return False
        # `H,card,points` names the columns of the rows under it.
        if cell_count(first) == cell_count(others[0]) and not re.search(r"\d", "".join(first.cells)):
            return False
        return bool(re.fullmatch(HEADER_TAG, _tag(first)) or (self._have_one_tag(others) and _is_tag(first, "0+|0?1")))

    def _ends_with_record(self, first: Row | None) -> bool:
        others = [row for row in self.rows if row is not first and row.line != self.last.line]
        if not others or not self._is_alone(self.last):
            return False
        if _is_tag(self.last, "9+"):
            return first is not None and self._have_one_tag(others)
        is_unlike = len(_filled(self.last)) < min(len(_filled(row)) for row in others[-5:])
        is_unlike |= bool(first) or self._have_one_tag(others) or bool(re.search(r"\d", _tag(others[-1])))
        is_word = _is_tag(self.last, FOOTER_WORD) and (is_unlike or len(_filled(self.last)) > 1)
        return is_word or (_is_tag(self.last, FOOTER_TAG) and is_unlike and len(_filled(self.last)) > 1)

    def _is_alone(self, row: Row) -> bool:
        return all(_tag(other) != _tag(row) for other in (*self.rows, self.last) if other.line != row.line)

    def _have_one_tag(self, rows: Sequence[Row]) -> bool:
        tags = [_tag(row) for row in rows if row.line != self.last.line]
        return len(set(tags)) == 1 and len(tags[0]) <= 3

    def _record(self, role: str, row: Row, edge: int) -> Draft:
        start = _left(row) - edge + 1
        fields: list[Draft] = [
            {"name": f"cell_{n}", **({"start": n} if self.is_sheet else {})}
            for n, cell in enumerate(row.cells[edge:], 1)
            if not self.is_sheet or (cell and n > start)
        ]
        match = {"text": _tag(row), **({"start": start} if start > 1 else {})}
        return {"name": role, "role": role, "match": match, "fields": fields}


def cell_count(row: Row) -> int:
    return len(row.cells) + row.spare


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]


def _left(row: Row) -> int:
    return _left_of(row.cells)


def _left_of(cells: list[str]) -> int:
    return next(n for n, cell in enumerate(cells) if cell.strip())


def _tag(row: Row) -> str:
    return _filled(row)[0]


def _is_tag(row: Row, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, _tag(row)))


def _titles(rows: Sequence[Row], width: int) -> Sequence[Row]:
    """The rows above the first that is as wide as the table, or that looks like data."""
    fullest = max(len(_filled(row)) for row in rows)
    for number, row in enumerate(rows[: MOST_TITLE_ROWS + 1]):
        below = rows[number + 1 :]
        count, is_over_header = len(_filled(row)), bool(below) and _is_header(below[0], below[1:], sure=True)
        is_narrow = 2 * count <= fullest and (count == 1 or is_over_header)
        is_label = count < fullest and is_over_header
        is_caption = count == 2 and not _is_header(row, below) and is_over_header
        is_apart = count <= 2 and bool(below) and below[0].line > row.line + 1 and _has_sure_header(below[:3])
        if not below or is_data(row, width) or not (is_narrow or is_label or is_caption or is_apart):
            return rows[:number]
    return []


def _has_sure_header(rows: Sequence[Row]) -> bool:
    """Whether one of them is, with its first row right under it."""
    return any(a.line + 1 == b.line and _is_header(a, [b], sure=True) for a, b in pairwise(rows))


def _is_header(row: Row, below: Sequence[Row], *, sure: bool = False) -> bool:
    """Its cells are unlike those under them. To be `sure`, some of those must be values and not just text."""
    others = [other.cells for other in below[:20] if other.cells != row.cells]
    stands_out = has_year = False
    for n, cell in ((n, cell.strip()) for n, cell in enumerate(row.cells) if cell.strip()):
        column = [cells[n].strip() for cells in others if n < len(cells)]
        if re.fullmatch(r"(19|20)\d\d", cell):
            has_year = True
        elif _is_value(cell) or cell in column or (re.search(r"\d", cell) and _form(cell) in map(_form, column)):
            return False
        stands_out |= not re.search(r"\d", cell) and any(re.search(r"[\d@]", other) for other in column)
    return stands_out or not (sure or has_year)


def _is_value(cell: str) -> bool:
    return bool(re.fullmatch(rf"{NUMBER_OR_DATE}|\S+@\S+\.\w+|.*\d{9}.*", cell))


def _form(cell: str) -> str:
    return re.sub(r"\d+", "9", cell)


def _field(name: str, label: str, mode: str) -> Draft:
    is_loose = mode == "none" or not label.strip() or plain_name(name) == plain_name(label)
    return {"name": name} | ({} if is_loose else {"column": label})


def _skipped(name: str, row: Row, is_first: bool) -> Draft:
    match = {"text": _tag(row), **({"start": _left(row) + 1} if _left(row) else {})}
    note = "Skipped. Check that it is no row, and that later files have the same text."
    return {"name": name, "role": "filler", "match": match | ({"line": "first"} if is_first else {}), NOTE: note}
