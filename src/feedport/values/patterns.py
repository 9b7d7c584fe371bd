"""Regular expressions that a whole value must match."""

import polars as pl


def whole(pattern: str) -> str:
    return f"^(?:{pattern})$"


def is_regex(pattern: str) -> bool:
    """It is tried alone too, as the brackets of `whole` would make `a)|(b` one."""
    try:
        for regex in (pattern, whole(pattern)):
            pl.Series([""]).str.contains(regex)
    except pl.exceptions.PolarsError:
        return False
    return True
