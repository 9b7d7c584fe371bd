"""Cutting an expression into plain text and its `${}`, `exp{}`, `hdr{}` and `const{}`."""

import re
from collections.abc import Iterator

from feedport.expressions import limits, terms
from feedport.expressions.expression import SURROGATE
from feedport.expressions.terms import Refused, Term

FORMULA_TEXT = "|".join(rf"{q}(?:hdr\{{[^{{}}]*\}}|{q}{q}|\\.|[^{q}\\])*+{q}" for q in "'\"")

_DOLLARS = r"(?P<dollars>(?<!\$)\$+)\{"
_OPENING = re.compile(rf"{_DOLLARS}|(?<![A-Za-z])(?P<word>exp|hdr|const)\{{|#\{{")
# In a quoted argument, `#{2}` is part of a regex, and a `${` that nothing follows to close it is text.
_OPENING_IN_QUOTES = re.compile(rf"{_DOLLARS}(?:(?<=\$\$\{{)|(?=[^}}]*\}}))|#\{{(?![0-9])(?=[^}}]*\}})")
# What must be stepped over, or counted, to find the closing brace of each form.
_MARKS = {
    "$": re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|#\{|['"(){}]""", re.DOTALL),
    "exp": re.compile(rf"""hdr\{{[^{{}}]*\}}|hdr'[^']*'|{FORMULA_TEXT}|['"(){{}}]""", re.DOTALL),
    "hdr": re.compile(r"[{}]"),
    "const": re.compile(r"[{}]"),
}
_PARAMETER = "#{...} parameters are not supported. Write the value itself."


def read(text: str) -> Term:
    try:
        return _read(text)
    except Refused as refusal:
        cause, _, remedy = refusal.message.partition(". ")
        place = "" if refusal.place is None else f", at character {refusal.place + 1}"
        raise ValueError(f"{cause}{place}. {remedy}") from refusal


def read_quoted(text: str) -> Term:
    """As in NiFi, a quoted argument may hold `${}` too."""
    return terms.joined(*_parts(text, _OPENING_IN_QUOTES))


def _read(text: str) -> Term:
    if len(text) > limits.CHARACTERS:
        raise Refused(f"The expression is longer than {limits.CHARACTERS:,} characters. Shorten it.")
    if found := re.search(SURROGATE, text):
        raise Refused("The expression has bytes that are not UTF-8. Write it in UTF-8.", found.start())
    # A mapping written as a YAML block ends in a line break.
    if re.fullmatch(r"\s*(?:exp|hdr|const)\{.*\}\s*", text, re.DOTALL):
        return terms.joined(*_parts(text.rstrip(), _OPENING, len(text) - len(text.lstrip())))
    return terms.joined(*_parts(text, _OPENING))


def _parts(text: str, openings: re.Pattern[str], place: int = 0) -> Iterator[Term]:
    plain = ""
    while opening := openings.search(text, place):
        if opening[0] == "#{":
            raise Refused(_PARAMETER, opening.start())
        pairs, is_odd = divmod(len(opening["dollars"] or ""), 2)
        plain += text[place : opening.start()] + "$" * pairs
        if pairs and not is_odd:
            plain, place = plain + "{", opening.end()
            continue
        form = "$" if is_odd else opening["word"]
        start = opening.end() - len(form) - 1
        yield from [terms.words(plain)] if plain else []
        plain, place = "", _end(text, form, start)
        yield _part(form, text[start:place], start)
    if plain := plain + text[place:]:
        yield terms.words(plain)


def _end(text: str, form: str, start: int) -> int:
    braces = brackets = 0
    for mark in _MARKS[form].finditer(text, start):
        if mark[0] == "#{":
            raise Refused(_PARAMETER, mark.start())
        if mark[0] in ("'", '"'):
            raise Refused("A quote is never closed. Close it, or put a backslash before it.", mark.start())
        braces += (mark[0] == "{") - (mark[0] == "}")
        brackets += (mark[0] == "(") - (mark[0] == ")")
        if max(braces, brackets) > limits.NESTING:
            raise Refused(f"The expression is nested more than {limits.NESTING} deep. Flatten it.", mark.start())
        if braces == 0:
            return mark.end()
    raise Refused(f"{form}{{ is never closed. End it with }}.", start)


def _part(form: str, text: str, start: int) -> Term:
    try:
        return _compiled(form, text)
    except Refused as refusal:
        raise Refused(refusal.message, start + (refusal.place or 0)) from refusal


def _compiled(form: str, text: str) -> Term:
    inside = text[len(form) + 1 : -1]
    if form == "const":
        return terms.words(inside)
    if form == "hdr":
        return terms.column(inside)
    if form == "exp":
        from feedport.expressions import formulas

        return formulas.grammar().parse(text)
    from feedport.expressions import chains

    return chains.grammar().parse(text)
