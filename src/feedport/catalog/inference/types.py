"""Types that a column's name or spelling suggests, and that all its values bear out."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import polars as pl

from feedport.catalog.export import NOTE
from feedport.catalog.inference.names import AMOUNTS, COUNTS, DATES, FLAGS, is_code, tells
from feedport.catalog.inference.sample import Draft
from feedport.mapping.fields import InputField

TIMES = ("", " HH:mm", " HH:mm:ss", " hh:mm a", " hh:mm:ss a")
# The patterns that a spelling may have. They are tried only where it has no other reading than a date.
DATE_PATTERNS = {
    r"\d\d?([-/.])\d\d?[-/.]\d{4}\b.*": ("dd-MM-yyyy", "MM-dd-yyyy"),
    r"\d\d?([-/. ])[A-Za-z]{3}[-/. ]\d\d\b.*": ("dd-MMM-yy",),
}
# These may be versions or codes too, so they need a telling name.
NAMED_DATE_PATTERNS = {
    r"\d\d?([-/.])\d\d?[-/.]\d\d\b.*": ("dd-MM-yy", "MM-dd-yy", "yy-MM-dd"),
    r"\d{6}()": ("yyMMdd", "ddMMyy", "MMddyy"),
    r"\d{8}()": ("yyyyMMdd", "ddMMyyyy", "MMddyyyy"),
    r"\d{14}()": ("yyyyMMddHHmmss",),
}
NUMBERS = [InputField(name="n", type=t, decimal_mark=mark) for t in ("number", "integer") for mark in (None, ".", ",")]
ANY_DATE, BOOLEAN = InputField(name="n", type="date"), InputField(name="n", type="boolean")


class Evidence:
    """What is known of a column after some of its cells."""

    def __init__(self, name: str) -> None:
        self._name, self._is_amount = name, tells(name, AMOUNTS) and not tells(name, "date|time|identity")
        # The readings that no cell has ruled out, each with its sum if it is a number.
        self._readings: list[tuple[InputField, Decimal]] | None = None
        self._words: set[str] = set()
        self.count = 0

    def add(self, cells: pl.Series) -> None:
        if self._readings == [] or not (cells := cells.str.strip_chars().replace("", None).drop_nulls()).len():
            return
        self.count += len(cells)
        readings = self._readings or [(reading, Decimal(0)) for reading in self._suggested(cells)]
        self._readings = []
        for reading, total in readings:
            if (parsed := reading.parse(cells, "UTC")).why is None:
                is_number = reading.type in ("number", "integer")
                self._readings.append(
                    (reading, total + Decimal(parsed.values.cast(pl.Decimal(38, 10)).sum() if is_number else 0))
                )
                if reading is BOOLEAN:
                    self._words |= set(cells.unique().str.to_lowercase())

    def _suggested(self, cells: pl.Series) -> Iterator[InputField]:
        if self._is_amount:
            yield from NUMBERS
        if is_code(self._name):
            return
        yield BOOLEAN
        is_named = tells(self._name, DATES)
        if is_named or not cells.str.contains(r"^[0-9]+$").any():
            yield ANY_DATE
        for spelling, patterns in (DATE_PATTERNS | NAMED_DATE_PATTERNS if is_named else DATE_PATTERNS).items():
            for cell in cells.filter(cells.str.contains(f"^{spelling}$")).head(1):
                mark = "".join(re.findall(f"^{spelling}$", cell))
                forms = (pattern.replace("-", mark) + time for pattern in patterns for time in TIMES)
                yield from (InputField(name="n", type="date", date_format=form) for form in forms)

    def settings(self, format: str | None) -> Draft:
        held = [reading for reading, _ in self._readings or ()]
        if marks := [reading.decimal_mark for reading in held if reading.type == "number"]:
            return self._number(held, marks, format)
        if patterns := [reading.date_format for reading in held if reading.date_format]:
            return self._date(patterns)
        if ANY_DATE in held:
            return {"type": "date"}
        is_spelt = self._words <= {"true", "false"} or self._words in ({"yes", "no"}, {"y", "n"})
        if BOOLEAN in held and (is_spelt or tells(self._name, FLAGS)):
            return {"type": "boolean"}
        return {NOTE: "Text, as not every value is a number."} if self._is_amount and self.count else {}

    def _number(self, held: list[InputField], marks: Sequence[str | None], format: str | None) -> Draft:
        known = [mark for mark in marks if mark]
        mark = known[0] if len(known) == 1 else None
        if format == "excel" and None in marks:
            # A workbook's real numbers tell nothing of how its texts would be written.
            mark = None
        elif format in ("json", "jsonl", "xml") and mark not in marks:
            mark = "."
        if mark not in marks:
            return {NOTE: "1.234 could be about one or a thousand. Set type: number and decimal_mark."}
        is_whole = any(reading.type == "integer" and reading.decimal_mark == mark for reading in held)
        return {"type": "integer" if is_whole and tells(self._name, COUNTS) else "number"} | (
            {"decimal_mark": mark} if mark else {}
        )

    def _date(self, patterns: list[str]) -> Draft:
        # The other patterns of eight digits take these too.
        patterns = ["yyyyMMdd"] if "yyyyMMdd" in patterns else patterns
        if len(patterns) > 1:
            return {NOTE: f"Set type: date, and date_format to {' or '.join(patterns)}. The sample fits either."}
        if "yyyy" not in patterns[0] and tells(self._name, "birth|dob|birthday|birthdate"):
            return {NOTE: "Text, as its two-digit years could be of either century."}
        return {"type": "date", "date_format": patterns[0]}

    def total(self, settings: Draft) -> Decimal | None:
        own = (settings.get("type"), settings.get("decimal_mark"))
        is_number = own[0] in ("number", "integer")
        return next((t for r, t in self._readings or () if is_number and (r.type, r.decimal_mark) == own), None)
