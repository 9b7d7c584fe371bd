"""Taking JSON records apart: their strings are the first pool of values, and their numbers and booleans the second.

Polars' own JSON readers make floats of numbers, let a repeated key pass, and fail a whole block for one bad line.
"""

import polars as pl

from feedport.formats.json.nodes import DECODER, TOO_DEEP, node_of
from feedport.formats.trees.picking import Number
from feedport.formats.trees.shapes import Shape, Slots, Tokens, split
from feedport.values.json_objects import STRING

_NOT_JSON = "The record is not valid JSON. Check its quotes, commas, brackets and escapes."
_BARE = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false"
# Sound text has none of the control characters that are used as marks here.
_SOUND = rf'^(?:[^"\\\x00-\x08]|{STRING})*$'
_ESCAPES, _STAND_INS = ["\\\\", '\\"'], ["\x01", "\x02"]
_BARE_MARK, _KEYS_MARK = "\x03", "\x04"
# What goes between records leaves a NUL among the keys, and one among the punctuation.
_BETWEEN = '\0"\0":'


def tokens_of(records: pl.Series, are_valid: bool = False) -> Tokens:
    """Testing each record is slow, so it is left out where their text as a whole shows that all are sound."""
    text = pl.concat([pl.Series([""]), records, pl.Series([""])]).str.join(_BETWEEN)
    data: bytes = text.cast(pl.Binary)[0]
    has_escapes = b"\\" in data
    parts = split(text.str.replace_many(_ESCAPES, _STAND_INS) if has_escapes else text, '"')
    outside, inside = parts.gather_every(2), parts.gather_every(2, 1)
    is_sure = not has_escapes and (are_valid or _is_sound(text, data, outside, len(records)))
    if not is_sure and not (sound := records.str.contains(_SOUND)).all():
        return tokens_of(records.set(~sound, "?"), are_valid=True)
    all_outside = outside.str.join('"')
    is_spaced = all_outside.str.contains(r"[ \t\r\n]:").any()
    is_key = (outside.str.strip_chars_start(" \t\r\n") if is_spaced else outside).slice(1).str.starts_with(":")
    keys = split(inside.filter(is_key).str.join('"'), "\0").slice(1, len(records))
    punctuation = split(all_outside, '\0":').slice(1, len(records))
    shapes = punctuation.str.replace_all(_BARE, _BARE_MARK) + _KEYS_MARK + keys
    strings = inside.filter(~is_key)
    written = pl.concat([strings, punctuation.str.extract_all(_BARE).explode().drop_nulls()], rechunk=True)
    if not has_escapes:
        is_padded = (strings.str.starts_with(" ") | strings.str.ends_with(" ")).any()
        return Tokens(shapes, written, len(strings), _shape, written, tidy=data.isascii() and not is_padded)
    written = written.str.replace_many(_STAND_INS, _ESCAPES)
    may_hold_nul = written.str.contains("\\u0000", literal=True).any()
    return Tokens(shapes, _unescaped(written), len(strings), _shape, written, may_hold_nul)


def _is_sound(text: pl.Series, data: bytes, outside: pl.Series, count: int) -> bool:
    """After a string that never closes, what goes between records has its quoted NUL outside the quotes."""
    if any(mark in data for mark in range(1, 9)) or text.str.count_matches("\0", literal=True)[0] != 2 * (count + 1):
        return False
    return not (outside.slice(1) == "\0").any()


def _unescaped(written: pl.Series) -> pl.Series:
    places = written.str.contains("\\", literal=True).arg_true()
    texts = ('"' + written.gather(places) + '"').str.json_decode(pl.String)
    return written.clone().scatter(places, texts) if len(places) else written


def _shape(shape: str) -> Shape:
    """Write the record again with empty values, and leave it to Python to say if that is JSON."""
    punctuation, _, keys = shape.partition(_KEYS_MARK)
    first, *rest = punctuation.split('"')
    names = iter(keys.translate({1: _ESCAPES[0], 2: "\\u0022"}).split('"')[1:])
    are_keys = [after.lstrip(" \t\r\n").startswith(":") for after in rest]
    text = first + "".join(
        f'"{next(names) if is_key else ""}"{after}' for after, is_key in zip(rest, are_keys, strict=True)
    )
    counts, slots = (are_keys.count(False), punctuation.count(_BARE_MARK)), Slots()
    try:
        tree = node_of(
            DECODER.decode(text.replace(_BARE_MARK, " 0 ")), lambda value: slots.next(isinstance(value, Number))
        )
    except ValueError:
        return Shape(_NOT_JSON, counts)
    except RecursionError:
        return Shape(f"The record is {TOO_DEEP}. Send it flatter.", counts)
    return Shape(tree if tree.form in ("object", "array") else "The record is not a JSON object. Send one.", counts)
