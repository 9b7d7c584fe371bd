"""Yes and no."""

from itertools import product

import polars as pl

from feedport.values.parsed import Parsed
from feedport.values.readers import keep, parse


def _in_any_case(*words: str) -> list[str]:
    """Listing every spelling is cheaper than lowering the case of every cell."""
    return ["".join(letters) for word in words for letters in product(*({c, c.upper()} for c in word))]


_TRUE = _in_any_case("true", "yes", "y", "t", "1")
_FALSE = _in_any_case("false", "no", "n", "f", "0")


def parse_boolean(text: pl.Series) -> Parsed:
    """Read true/false, yes/no, y/n, t/f and 1/0, in any case."""
    return parse(text, pl.Boolean(), _read, otherwise="is not a yes or a no. Send true or false.")


def _read(text: pl.Series) -> Parsed:
    true = text.is_in(_TRUE)
    return Parsed(keep(true, true | text.is_in(_FALSE)), None)
