"""The ways people write signs, thousands and decimal marks."""

import polars as pl

from feedport.values.parsed import Parsed
from feedport.values.readers import merge, only, refused

_AMBIGUOUS = (
    "could have a decimal mark or a thousands separator. Send it without separators, or set the field's decimal_mark."
)
_OTHER_MARK = {
    ".": 'has a decimal comma or misplaced separators, and decimal_mark is ".". Send it as 1234.5, or change that.',
    ",": 'has a decimal point or misplaced separators, and decimal_mark is ",". Send it as 1234,5, or change that.',
}


def standardise(text: pl.Series, mark: str | None) -> Parsed:
    """Rewrite numbers like `-1234.5` or `1.2e3`. What is no number is left open."""
    fits = {each: text.str.contains(_signed(_unsigned(each))) for each in ".,"}
    if mark is None:
        point, comma = fits["."], fits[","] & ~fits["."]
        bad, why = fits["."] & fits[","] & text.str.contains("[.,]"), _AMBIGUOUS
        read = merge(_rewrite(text, point & ~bad, "."), _rewrite(text, comma, ","))
    else:
        bad, why = fits[_other(mark)] & ~fits[mark], _OTHER_MARK[mark]
        read = _rewrite(text, fits[mark], mark)
    return merge(read, refused(bad, why))


def _signed(number: str) -> str:
    return rf"^(?:[+-]?{number}|\({number}\)|{number}-)$"


def _unsigned(mark: str) -> str:
    groupings = [rf"[1-9][0-9]{{0,2}}(?:[{separator}][0-9]{{3}})+" for separator in (_other(mark), "'", " ")]
    if mark == ".":
        groupings.append("[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # lakh and crore
    grouped = rf"(?:{'|'.join(groupings)})(?:[{mark}][0-9]+)?"
    ungrouped = rf"(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,9}})?"
    return f"(?:{grouped}|{ungrouped})"


def _rewrite(text: pl.Series, chosen: pl.Series, mark: str) -> Parsed:
    changes = {**dict.fromkeys(f"{_other(mark)}' +)", ""), "(": "-", mark: "."}
    return only(text, chosen, lambda numbers: Parsed(_sign_first(numbers.str.replace_many(changes)), None))


def _sign_first(numbers: pl.Series) -> pl.Series:
    trailing = numbers.str.ends_with("-")
    return ("-" + numbers.str.strip_suffix("-")).zip_with(trailing, numbers) if trailing.any() else numbers


def _other(mark: str) -> str:
    return "," if mark == "." else "."
