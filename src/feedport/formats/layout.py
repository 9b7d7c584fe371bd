"""What a reader is asked for: the body's columns, and the other types of record with theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import AfterValidator, Field, model_validator

from feedport.core.columns import Column
from feedport.core.settings import Settings
from feedport.values.patterns import is_regex

BODY = "body"


def _regex(pattern: str) -> str:
    if not is_regex(pattern):
        raise ValueError("this is not a regular expression. Use no look-around and no back-reference")
    return pattern


class Match(Settings):
    """Tells one type of record from the others. A record must meet all that is set."""

    text: str | None = Field(None, min_length=1, description="The text that it has at `start`, or at `path`.")
    start: int = Field(
        1, ge=1, description="Where `text` is, from 1: a character of a fixed-width record, or else a cell."
    )
    regex: Annotated[str, AfterValidator(_regex)] | None = Field(
        None, description="A regular expression that the line matches from its start."
    )
    line: Literal["first", "last"] | None = Field(None, description="The record's place in the file.")
    path: str | None = Field(
        None, description="In JSON Lines, the key that holds `text`. In JSON and XML, where the record is in the file."
    )

    @model_validator(mode="after")
    def _tells_something(self) -> Self:
        if (self.text, self.regex, self.line, self.path) == (None,) * 4:
            raise ValueError("this matches every record. Set `text`, `regex`, `line` or `path`")
        if self.start != 1 and self.text is None:
            raise ValueError("`start` is where `text` is. Set that too, or remove it")
        return self


@dataclass(frozen=True)
class Kind:
    """A type of record. One that is a row `fills`, with each of its columns, one of the body's or none."""

    name: str
    match: Match
    columns: Sequence[Column]
    fills: Sequence[int | None] | None = None
    role: str = "body"


@dataclass(frozen=True)
class Layout:
    """With no `match`, every record that is of no other kind is a row of the body."""

    columns: Sequence[Column]
    match: Match | None = None
    kinds: Sequence[Kind] = ()

    def kind_of(self, meets: Callable[[Match], pl.Expr]) -> pl.Expr:
        """The name of the first kind that a record matches, or else `BODY`, or null if it is not that either."""
        named = [pl.when(meets(kind.match)).then(pl.lit(kind.name)) for kind in self.kinds]
        return pl.coalesce(*named, pl.when(meets(self.match)).then(pl.lit(BODY)) if self.match else pl.lit(BODY))
