"""The ways people write a date that need no pattern."""

from feedport.values.date_parts import MERIDIEM, MONTH_NAME, OFFSET, WEEKDAY, by_parts, tidy
from feedport.values.readers import Reader, in_turn, matching, once_each, refuse_matching

NOT_A_DATE = "is not a date in a known form. Send it as 2026-01-31, or set the field's date_format."
_SHORT_YEAR = "has a two-digit year. Send it as 2026-01-31, or set the field's date_format."
_SERIAL = "looks like a spreadsheet's day number. Format the column as a date, such as 2026-01-31."
_ZONE_NAME = "ends in a word, and zone names have several meanings. Send an offset, such as +01:00, or nothing."

_YEAR = "(?<year>[0-9]{4})"
_DAY = "(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MARK = "[-/.] ?"
_GAP = "(?:[-/.,] ?|\\., | )"
_FRACTION = "(?:[.,](?<fraction>[0-9]+))?"
_CLOCK = f"(?<hour>[0-9]{{1,2}}):(?<minute>[0-9]{{2}})(?::(?<second>[0-9]{{2}}){_FRACTION})?"
_TIME = f"(?:(?:t|,? | at ){_CLOCK}(?: ?{MERIDIEM})?(?: ?{OFFSET})?)?"
_BASIC_TIME = f"(?:[t ](?<hour>[0-9]{{2}}):?(?<minute>[0-9]{{2}})(?::?(?<second>[0-9]{{2}}){_FRACTION})?{OFFSET}?)?"
_WEEKDAY = f"(?:{WEEKDAY},? )?"

_YEAR_FIRST = (
    f"^{_YEAR}{_MARK}(?<month>[0-9]{{1,2}}){_MARK}(?<day>[0-9]{{1,2}}){_TIME}$",
    f"^(?<year>[1-9][0-9]{{3}})(?<month>0[1-9]|1[0-2])(?<day>[0-9]{{2}}){_BASIC_TIME}$",
)
_OTHER_ORDERS = (
    f"^(?<first>[0-9]{{1,2}}){_MARK}(?<second_part>[0-9]{{1,2}}){_MARK}{_YEAR}{_TIME}$",
    f"^{_WEEKDAY}{_DAY}{_GAP}?{MONTH_NAME}{_GAP}?{_YEAR}{_TIME}$",
    f"^{_WEEKDAY}{MONTH_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}{_TIME}$",
    f"^{_YEAR}{_GAP}{MONTH_NAME}{_GAP}{_DAY}{_TIME}$",
)
_WITH_SHORT_YEAR = (
    f"^(?:[0-9]{{1,2}}{_GAP}(?:[0-9]{{1,2}}|[a-z]{{3,9}})|[a-z]{{3,9}}{_GAP}[0-9]{{1,2}}){_GAP}[0-9]{{2}}(?:$|[t, ])"
)
# Every date has four digits in a row or two runs of digits. Any other script's characters may be digits.
_MAY_BE_A_DATE = r"[0-9]{4}|[0-9][^0-9]+[0-9]|[^\x00-\x7f]"
refuse_serial = refuse_matching("^[0-9]{5}(?:[.,][0-9]+)?$", _SERIAL)


def spelled_reader(zone: str) -> Reader:
    forms = [
        *year_first_readers(zone),
        *(by_parts(regex, zone) for regex in _OTHER_ORDERS),
        refuse_matching(_WITH_SHORT_YEAR, _SHORT_YEAR),
        refuse_matching(":[0-9]{2}(?:[.,][0-9]+)?(?: ?[ap]m)? [a-z]{2,3}t$", _ZONE_NAME),
    ]
    spelled = once_each(lambda text: in_turn(tidy(text), *forms))
    return matching(_MAY_BE_A_DATE, lambda text: in_turn(text, refuse_serial, spelled))


def year_first_readers(zone: str) -> list[Reader]:
    return [by_parts(regex, zone) for regex in _YEAR_FIRST]
