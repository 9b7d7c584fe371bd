"""Dates that follow a field's date_format."""

import re
from functools import lru_cache, partial
from itertools import groupby

import polars as pl

from feedport.core.date_patterns import Token, to_strftime, tokenize
from feedport.values.date_parts import MERIDIEM, MONTH_NAME, OFFSET, WEEKDAY, by_parts, tidy
from feedport.values.date_spellings import refuse_serial, year_first_readers
from feedport.values.iso_dates import read_clock, read_iso, with_suffix
from feedport.values.parsed import Parsed
from feedport.values.readers import Reader, in_turn, matching, once_each, refuse
from feedport.values.zones import day_in_zone

Tokens = tuple[Token, ...]

# Letters, with the part that they stand for and its full width.
_NUMBERS = {
    "yyyy": ("year", 4),
    "yy": ("short_year", 2),
    **dict.fromkeys(["M", "MM"], ("month", 2)),
    **dict.fromkeys(["d", "dd"], ("day", 2)),
    "DDD": ("day_of_year", 3),
    **dict.fromkeys(["H", "HH", "h", "hh"], ("hour", 2)),
    "mm": ("minute", 2),
    "ss": ("second", 2),
    "SSS": ("fraction", 3),
}
_WORDS = {"MMM": MONTH_NAME, "MMMM": MONTH_NAME, "EEE": WEEKDAY, "a": MERIDIEM, "Z": OFFSET, "XXX": OFFSET}
_MAY_LOSE_ZEROS = {"M", "MM", "d", "dd", "DDD", "H", "HH", "h", "hh"}
# What Polars may be given. It would read second 60 as the next minute, and year 70 as 1970.
_STRICT = {
    "yyyy": "[0-9]{4}",
    "yy": "[0-5][0-9]",
    **dict.fromkeys(["M", "MM", "d", "dd", "H", "HH", "mm"], "[0-9]{2}"),
    "MMM": "[A-Z][a-z]{2}",
    "ss": "[0-5][0-9]",
    "SSS": "[0-9]{3}",
}
_ISO = r"%Y-%m-%d(?:[T ]%H:%M:%S(?:\.%3f)?(?:%:?z|Z)?)?"


def pattern_fault(pattern: str) -> str | None:
    """Why no cell can be read by a pattern, or None. Raises ValueError, as `to_strftime` does, for a refused letter."""
    parts = _parts(tokenize(pattern))
    has = set(parts)
    faults = [
        (len(has) < len(parts) or ("D" in has and bool(has & {"M", "d"})), "names a part twice"),
        ("y" not in has, "has no year"),
        ("d" in has and "M" not in has, "has a day but no month"),
        ("H" in has and not has & {"d", "D"}, "has a time but no day"),
        (any(a in has and b not in has for a, b in ("mH", "sm", "Ss", "aH")), "leaves out a part of the time"),
    ]
    for holds, fault in faults:
        if holds:
            return f"{fault}. Use yyyy for the year, MM the month, dd the day, HH the hour and mm the minute."
    if "a" not in has and {Token("h"), Token("hh")} & set(tokenize(pattern)):
        return "has a 12-hour clock but no AM or PM. Use HH for 0 to 23, or add a."
    return None


def misfit(pattern: str) -> str:
    return f"does not fit the field's date_format, {pattern}. Send it in that form, or change the setting."


@lru_cache(maxsize=256)
def pattern_readers(pattern: str, zone: str, or_iso: bool) -> tuple[Reader, ...]:
    if fault := pattern_fault(pattern):
        return (refuse(f"cannot be read, as the field's date_format {fault}"),)
    tokens = _with_utc_as_offset(tokenize(pattern))
    return (*_fast_readers(pattern, tokens, zone), matching(r"[0-9]{2}|[^\x00-\x7f]", _thorough(tokens, zone, or_iso)))


def _parts(tokens: Tokens) -> str:
    """One letter for each part of the date, in order."""
    return "".join(token.text[0] for token in tokens if not token.literal).replace("h", "H").replace("X", "Z")


def _with_utc_as_offset(tokens: Tokens) -> Tokens:
    """A cell that ends in Z or UTC says where it is, even if the pattern quotes that as mere text."""
    *head, last = tokens
    if last.literal and last.text.strip() in {"Z", "UTC", "GMT"} and "Z" not in _parts(tokens):
        return (*head, *([Token(" ", literal=True)] if last.text.startswith(" ") else []), Token("Z"))
    return tokens


def _fast_readers(pattern: str, tokens: Tokens, zone: str) -> list[Reader]:
    if re.fullmatch(_ISO, to_strftime(pattern)):
        return [partial(read_iso, zone=zone)]
    has_offset = tokens[-1] in (Token("Z"), Token("XXX"))
    clock = tokens[:-1] if has_offset else tokens
    if not _suits_polars(clock):
        return []
    regex = "".join(_escape(token.text) if token.literal else _STRICT[token.text] for token in clock)
    read = partial(_read_fixed_width, tokens=clock, zone=zone, has_offset=has_offset)
    return [matching(f"^{regex}[Z+-]" if has_offset else f"^{regex}$", read)]


def _suits_polars(tokens: Tokens) -> bool:
    known = all(token.text.isascii() if token.literal else token.text in _STRICT for token in tokens)
    return known and set(_parts(tokens)) - set("sS") in (set("yMd"), set("yMdHm"))


def _read_fixed_width(text: pl.Series, tokens: Tokens, zone: str, has_offset: bool) -> Parsed:
    full = [token if token.literal or len(token.text) > 1 else Token(token.text * 2) for token in tokens]
    width = sum(len(token.text) for token in full)
    clock = read_clock(text.str.head(width), "".join(token.strftime for token in full))
    if has_offset or "H" in _parts(tokens):
        return with_suffix(clock, text.str.slice(width), zone)
    return day_in_zone(clock, zone)


def _thorough(tokens: Tokens, zone: str, or_iso: bool) -> Reader:
    forms = [_tidied(by_parts(_regex(tokens), zone)), refuse_serial]
    # A spreadsheet may save dates again as ISO, but under a year-day-month pattern that cannot be told.
    if or_iso and not re.search("y.*d.*M", _parts(tokens)):
        forms += [partial(read_iso, zone=zone), _tidied(*year_first_readers(zone))]
    return once_each(lambda text: in_turn(text, *forms))


def _tidied(*readers: Reader) -> Reader:
    return lambda text: in_turn(tidy(text), *readers)


def _regex(tokens: Tokens) -> str:
    pieces = []
    for literal, group in groupby(tokens, lambda token: token.literal):
        if literal:
            pieces.append(_escape(tidy(pl.Series(["".join(token.text for token in group)]))[0]))
            continue
        for numeric, touching in groupby(group, lambda token: token.text in _NUMBERS):
            run = [token.text for token in touching]
            pieces += _digit_run(run) if numeric else [_WORDS[letters] for letters in run]
    return f"^{''.join(pieces)}$"


def _digit_run(run: list[str]) -> list[str]:
    """Numbers that touch are told apart by width alone, so at most one of them may be short."""
    short = [letters for letters in run if letters in _MAY_LOSE_ZEROS and (len(run) == 1 or len(letters) == 1)]
    return [_digits(letters, may_be_short=short == [letters]) for letters in run]


def _digits(letters: str, *, may_be_short: bool) -> str:
    name, width = _NUMBERS[letters]
    return f"(?<{name}>[0-9]{{{1 if may_be_short else width},{width}}})"


def _escape(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)
