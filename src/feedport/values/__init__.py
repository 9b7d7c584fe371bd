"""Read trimmed cell text as typed values. A bad cell becomes a null with a reason, never an exception."""

from feedport.values.booleans import parse_boolean
from feedport.values.dates import parse_date
from feedport.values.json_objects import parse_json_object
from feedport.values.numbers import parse_integer, parse_number, plain_number
from feedport.values.parsed import Parsed
from feedport.values.patterned_dates import pattern_fault
from feedport.values.types import parse_as

__all__ = [
    "Parsed",
    "parse_as",
    "parse_boolean",
    "parse_date",
    "parse_integer",
    "parse_json_object",
    "parse_number",
    "pattern_fault",
    "plain_number",
]
