"""URL and Base64 encoding, of UTF-8."""

from collections.abc import Callable
from urllib.parse import unquote_plus

import polars as pl

from feedport.expressions.operands import Operand, Text
from feedport.expressions.scope import Scope, size_of
from feedport.expressions.series import compute, without

# One character of UTF-8 in hex, with % before each byte.
_TAIL = "%[89ab][0-9a-f]"
_CHARACTER = (
    f"(?i:%[0-7][0-9a-f]|%(?:c[2-9a-f]|d[0-9a-f]){_TAIL}"
    f"|(?:%e0%[ab][0-9a-f]|%e[1-9abcef]{_TAIL}|%ed%[89][0-9a-f]){_TAIL}"
    f"|(?:%f0%[9ab][0-9a-f]|%f[123]{_TAIL}|%f4%8[0-9a-f]){_TAIL}{_TAIL})"
)
_NOT_A_URL = "The text given to urlDecode() has a % that starts no UTF-8 character. Send a per cent sign as %25."
_NOT_BASE64 = "The text given to base64Decode() is not UTF-8 text in Base64. Correct it, or test it first."


def url_encode(scope: Scope, subject: Operand) -> Text:
    text = scope.with_room(subject.text, size_of(subject.text) * 3)
    return Text(_each_replaced(text, r"[^A-Za-z0-9.*_-]", _percent_encoded))


def url_decode(scope: Scope, subject: Operand) -> Text:
    text = subject.text
    scope.fail(is_bad := ~text.str.contains(f"^(?:[^%]|{_CHARACTER})*$"), _NOT_A_URL)
    return Text(_each_replaced(without(text, is_bad), rf"\+|{_CHARACTER}", unquote_plus))


def base64_encode(scope: Scope, subject: Operand) -> Text:
    return Text(scope.with_room(subject.text, (size_of(subject.text) + 2) // 3 * 4).str.encode("base64"))


def base64_decode(scope: Scope, subject: Operand) -> Text:
    text = subject.text
    padded = compute(lambda coded, size: coded.str.pad_end(size, "="), text, (size_of(text) + 3) // 4 * 4)
    data = padded.str.decode("base64", strict=False)
    is_text = data.bin.encode("hex").str.contains(f"^{_CHARACTER.replace('%', '')}*$").fill_null(False)
    scope.fail(~is_text & text.is_not_null(), _NOT_BASE64)
    return Text(data.zip_with(is_text, data.clear(len(data))).cast(pl.String))


def _percent_encoded(character: str) -> str:
    return "+" if character == " " else "%" + character.encode().hex("%").upper()


def _each_replaced(text: pl.Series, regex: str, replacement: Callable[[str], str]) -> pl.Series:
    """Python sees each distinct character once."""
    found = text.str.extract_all(regex).explode().drop_nulls().unique().to_list()
    return text.str.replace_many(found, [replacement(piece) for piece in found]) if found else text
