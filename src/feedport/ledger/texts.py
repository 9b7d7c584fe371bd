"""The texts that the ledger's tables take."""

import polars as pl

from feedport.ledger.process import Check

LONGEST_NAME = 255
LONGEST_TEXT = 4000


def _at_most(characters: int) -> Check:
    why = f"is too long. Send at most {characters} characters."
    return Check(lambda text: text.cast(pl.String).str.len_chars() > characters, why)


# Of what rows are found by: IDs, codes and the like.
NAME_CHECKS = (
    Check(lambda name: name.str.contains(r"[\x00-\x1f\x7f]"), "holds a line break or control character. Remove it."),
    _at_most(LONGEST_NAME),
)
TEXT_CHECKS = (
    Check(lambda text: text.cast(pl.String).str.contains("\0", literal=True), "holds a NUL character. Remove it."),
    _at_most(LONGEST_TEXT),
)


def one_of(what: str, *words: str) -> tuple[Check]:
    """In any letter case."""
    why = f"is no {what}. Send {' or '.join(words)}."
    return (Check(lambda text: ~text.str.to_lowercase().is_in([word.lower() for word in words]), why),)
