"""From what cells store to their text."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from feedport.core.columns import Column
from feedport.core.date_patterns import to_strftime
from feedport.core.frames import GUARD, guarded_lines
from feedport.formats.excel.markup import Damaged, unescaped
from feedport.formats.numbers import spelt_for

DIGITS = 15
DAY = 86_400_000
# A `why` completes a sentence that starts with the cell's place.
CELLS = pl.Schema(
    {
        "row": pl.Int64,
        "column": pl.Int64,
        "text": pl.String,
        "why": pl.String,
        "is_number": pl.Boolean,
        "is_date": pl.Boolean,
    }
)
NOT_CALCULATED = "has a formula that was never calculated. Open the workbook in a spreadsheet, and save it."
LOST_DIGITS = (
    "is a number of more than 15 digits, and a workbook keeps only 15. Format the column as text, and retype it."
)
NO_DATE = "is formatted as a date, but holds none. Correct it."
NO_NUMBER = "is stored as a number, but holds none. Correct it."
HAS_NUL = "holds a character that is not text. Remove it."
FORMS = {"s": "shared", "str": "text", "inlineStr": "text", "b": "boolean", "e": "error", "d": "iso"}


def form_of(code: str) -> str:
    """What a number format makes of a number: a `date`, a `time`, a `duration`, some zeros to fill, or a `number`."""
    if re.fullmatch("0{2,30}", code):
        return code
    if re.search(r"(?i)\[(h+|m+|s+)\]", code):
        return "duration"
    bare = re.sub(r'"[^"]*"|[\\_*].|\[[^\[\]]*\]', "", code).lower()
    if re.search("[hs]", bare) and not re.search("[dy]", bare):
        return "time"
    return "date" if re.search("[dmy]", bare) else "number"


@dataclass(frozen=True)
class Speller:
    """`forms` has the form of each style that shows no plain number."""

    strings: pl.Series
    forms: Mapping[int, str]
    is_1904: bool
    # Programs that cannot calculate store 0 for each formula, and ask for it to be calculated on opening.
    is_uncalculated: bool

    def spelt(self, stored: pl.DataFrame) -> pl.DataFrame:
        """The cells that are not empty, as `CELLS`, in their order."""
        looks = {look: self._form(look) for look in stored["look"].unique()}
        cells = stored.with_row_index().with_columns(
            form=pl.col("look").replace_strict(looks, return_dtype=pl.Enum(sorted(set(looks.values()))))
        )
        parts = [self._of_form(str(form), some) for (form,), some in cells.partition_by("form", as_dict=True).items()]
        spelt = pl.concat(parts).filter(pl.col("text").is_not_null() | pl.col("why").is_not_null())
        return spelt.sort("index").drop("index")

    def _form(self, look: str) -> str:
        given = dict(re.findall(r'(\w+)="(\w+)"', look))
        kind = given.get("t", "n")
        form = self.forms.get(int(given.get("s", 0)), "number") if kind == "n" else FORMS[kind]
        return f"={form}" if "formula" in look else form

    def _of_form(self, form: str, cells: pl.DataFrame) -> pl.DataFrame:
        is_formula, form, value = form.startswith("="), form.removeprefix("="), pl.col("value")
        values = cells["value"] if form == "text" else cells.select(pl.when(value != "").then(value)).to_series()
        text, why = self._text(form, values)
        if is_formula:
            is_blank = values.is_null() | ((values == "0") & self.is_uncalculated)
            why = pl.when(is_blank).then(pl.lit(NOT_CALCULATED)).otherwise(why)
        is_number, is_date = form == "number" or form.isdigit(), form in ("date", "time", "iso")
        return cells.select(
            "index", "row", "column", text=text, why=why.cast(pl.String), is_number=is_number, is_date=is_date
        )

    def _text(self, form: str, values: pl.Series) -> tuple[pl.Series, pl.Expr]:
        match form:
            case "shared" | "text":
                text = unescaped(values) if form == "text" else self._shared(values)
                return text, pl.when(text.str.contains("\0", literal=True)).then(pl.lit(HAS_NUL))
            case "boolean":
                return values.replace({"1": "TRUE", "0": "FALSE"}), pl.lit(None)
            case "error":
                return values, pl.format(
                    "holds the error {}. Correct it.", pl.lit(values.fill_null("#N/A").str.head(20))
                )
            case "iso":
                return values.str.replace(r"T00:00:00(?:\.0+)?$", "").str.replace("^(.+)T", "$1 "), pl.lit(None)
            case "date" | "time" | "duration":
                text = _moments(values.cast(pl.Float64, strict=False), form, self.is_1904)
                return text.fill_null(values), pl.when(text.is_null() & values.is_not_null()).then(pl.lit(NO_DATE))
        text, why = _numbers(values)
        if form.isdigit():
            text = text.str.zfill(len(form)).zip_with(text.str.contains("^[0-9]+$").fill_null(False), text)
        return text, why

    def _shared(self, values: pl.Series) -> pl.Series:
        numbers = values.cast(pl.UInt32, strict=False)
        if numbers.null_count() > values.null_count() or (numbers >= len(self.strings)).any():
            raise Damaged("a cell names a text that the workbook lacks")
        return self.strings.gather(numbers)


def _numbers(values: pl.Series) -> tuple[pl.Series, pl.Expr]:
    is_plain = values.str.contains(r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])$")
    odd = (~is_plain | (values.str.len_bytes() > DIGITS)).arg_true()
    if odd.is_empty():
        return values, pl.lit(None)
    shown = _at_full_precision(values.gather(odd).str.strip_chars().cast(pl.Float64, strict=False))
    text = values.clone().scatter(odd, shown)
    is_long = text.str.contains(f"^-?[0-9]{{{DIGITS + 1}}}")
    why = pl.when(text.is_null() & values.is_not_null()).then(pl.lit(NO_NUMBER)).when(is_long).then(pl.lit(LOST_DIGITS))
    return text.fill_null(values), why


def _at_full_precision(numbers: pl.Series) -> pl.Series:
    """The 15 digits that a spreadsheet shows. Polars rounds a float exactly only as it writes one."""
    buffer = io.BytesIO()
    buffer.write(GUARD)
    options = {"float_scientific": True, "float_precision": DIGITS - 1, "null_value": "NaN"}
    numbers.abs().to_frame().write_csv(buffer, include_header=False, **options)  # type: ignore[call-overload]
    written = pl.lit(guarded_lines(buffer.getvalue()))
    places = written.str.slice(DIGITS + 2).cast(pl.Int64, strict=False) + 1
    digits = written.str.head(1) + written.str.slice(2, DIGITS - 1)
    padded = digits.str.pad_start(DIGITS + (1 - places).clip(0), "0").str.pad_end(places.clip(0), "0")
    parts = pl.select(padded=padded, point=places.clip(1), sign=pl.when(numbers < 0).then(pl.lit("-")))
    whole, fraction = pl.col("padded").str.head("point"), pl.col("padded").str.slice("point")
    number = pl.col("sign").fill_null("") + whole + "." + fraction.str.strip_chars_end("0")
    return parts.select(number.str.strip_suffix(".")).to_series()


def _moments(days: pl.Series, form: str, is_1904: bool) -> pl.Series:
    """To the millisecond. The 1900 system counts a 29 February 1900, and its day 0 is a time with no date."""
    number = pl.lit(days)
    last = 2_958_466 - 1462 * is_1904
    time = pl.when(number.is_between(0, last, closed="left")).then((number * DAY).round()).cast(pl.Int64)
    frame, time = pl.select(time=time), pl.col("time")
    epoch = datetime.fromisoformat("1904-01-01" if is_1904 else "1899-12-30")
    counted = time if is_1904 else pl.when(time >= 61 * DAY).then(time).when(time < 60 * DAY).then(time + DAY)
    moment = (pl.lit(epoch).cast(pl.Datetime("ms")).cast(pl.Int64) + counted).cast(pl.Datetime("ms"))
    if form == "date" and frame.select(((time % DAY == 0) & (time > 0)).all()).item():
        return frame.select(moment.dt.date().cast(pl.String)).to_series()
    rest = (time % DAY).cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.f")
    clock = (time // 3_600_000).cast(pl.String).str.zfill(2) + rest
    dated = moment.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    return frame.select(clock if form == "duration" else pl.when(time < DAY).then(clock).otherwise(dated)).to_series()


def for_field(column: Column, text: pl.Series, is_number: pl.Series, is_date: pl.Series) -> pl.Series:
    """A field's settings say how its text cells are written, so real numbers and dates are spelt to suit them."""
    if column.date_format and re.search("y.*d.*M", re.sub("'[^']*'", "", column.date_format)):
        # Any other pattern takes ISO 8601 too.
        whole = (text + " 00:00:00").str.head(len("2026-01-31 00:00:00"))
        moment = whole.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
        spelt = moment.dt.to_string(re.sub("%:?z", "", to_strftime(column.date_format)))
        return spelt.zip_with(is_date.fill_null(False) & spelt.is_not_null(), text)
    return spelt_for(column, text, is_number)
