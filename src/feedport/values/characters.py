"""Replace the look-alikes that keyboards and spreadsheets produce by their ASCII twins."""

import polars as pl

# Unicode's own folding (NFKC) is no use here: it turns 10² into 102.
_TWINS = {
    **{chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)},  # full-width forms
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63", "-"),
    **dict.fromkeys("\u2019\u02bc", "'"),
    **dict.fromkeys("\u00a0\u1680\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
    **dict.fromkeys("\u200e\u200f", ""),  # invisible marks of writing direction
}


def to_ascii(text: pl.Series) -> pl.Series:
    if text.str.len_bytes().equals(text.str.len_chars()):
        return text
    return text.str.replace_many(_TWINS)
