"""Date patterns in the Java dialect, such as `dd/MM/yyyy HH:mm`."""

import re
from dataclasses import dataclass

_DIRECTIVES = {
    "yyyy": "%Y",
    "yy": "%y",
    "M": "%-m",
    "MM": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%-d",
    "dd": "%d",
    "DDD": "%j",
    "EEE": "%a",
    "H": "%-H",
    "HH": "%H",
    "h": "%-I",
    "hh": "%I",
    "a": "%p",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%3f",
    "Z": "%z",
    "XXX": "%:z",
}
# Java gives these other meanings, which nobody who writes them in a template intends.
_ALIASES = {"YYYY": "yyyy", "YY": "yy", "DD": "dd"}
_PIECE = r"''|'(?:[^']|'')+'|([A-Za-z])\1*|[^A-Za-z']+|'"


@dataclass(frozen=True)
class Token:
    """The letters of one part of a date, such as `MM`, or literal text."""

    text: str
    literal: bool = False

    @property
    def strftime(self) -> str:
        return self.text.replace("%", "%%") if self.literal else _DIRECTIVES[self.text]


def tokenize(pattern: str) -> tuple[Token, ...]:
    """Split a pattern, or raise ValueError naming what is refused."""
    return tuple(_token(piece.group()) for piece in re.finditer(_PIECE, pattern))


def to_strftime(pattern: str) -> str:
    """Translate a pattern for Polars, or raise ValueError naming what is refused.

    Polars reads `%y` as 1970-2069 and is lenient in other ways, so read cells with `parse_date`.
    """
    return "".join(token.strftime for token in tokenize(pattern))


def _token(piece: str) -> Token:
    if piece.startswith("'"):
        return Token(_unquote(piece), literal=True)
    if piece == "T" or not (piece.isascii() and piece.isalpha()):
        return Token(piece, literal=True)
    letters = _ALIASES.get(piece, piece)
    if letters not in _DIRECTIVES:
        raise ValueError(
            f'"{piece}" is not allowed in a date pattern. '
            f"Use {' '.join(_DIRECTIVES)}, and put other text in single quotes."
        )
    return Token(letters)


def _unquote(piece: str) -> str:
    if piece == "'":
        raise ValueError("A quote in the date pattern is never closed. Close it, or write '' for a quote itself.")
    return "'" if piece == "''" else piece[1:-1].replace("''", "'")
