"""Reading text as a type that a setting names."""

import polars as pl

from feedport.values.booleans import parse_boolean
from feedport.values.dates import parse_date
from feedport.values.json_objects import parse_json_object
from feedport.values.numbers import parse_integer, parse_number
from feedport.values.parsed import Parsed


def parse_as(
    kind: str,
    text: pl.Series,
    zone: str,
    mark: str | None,
    *,
    decimals: int | None = None,
    date_format: str | None = None,
    or_utc: bool = False,
) -> Parsed:
    match kind:
        case "integer":
            return parse_integer(text, decimal_mark=mark)
        case "number":
            return parse_number(text, decimal_mark=mark, decimals=decimals)
        case "boolean":
            return parse_boolean(text)
        case "date":
            return parse_date(text, pattern=date_format, zone=zone, or_utc=or_utc)
        case "json":
            return parse_json_object(text)
    return Parsed(text, None)
