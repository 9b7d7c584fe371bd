"""Writing cells so that a reader of the same dialect gets them back."""

from dataclasses import dataclass, replace

import polars as pl

from feedport.formats.delimited.dialect import Dialect


@dataclass(frozen=True)
class Quoting:
    dialect: Dialect
    always: bool

    @property
    def separator(self) -> str:
        return self.dialect.separator

    def text(self, cells: pl.Series) -> pl.Expr:
        """Null stays null, which is written as nothing."""
        if not self.always or not cells.count():
            return self.if_needed(cells)
        has_marks = cells.str.contains_any(list(self.dialect.escapes().values())).any()
        return (self.dialect.quoted if has_marks else self.dialect.enclosed)(pl.lit(cells))

    def if_needed(self, cells: pl.Series) -> pl.Expr:
        if not cells.count():
            return pl.lit(cells)
        dialect = self.dialect
        if dialect.escape and not dialect.quote:
            return dialect.escaped(pl.lit(cells))
        marks = [*dialect.separator, dialect.quote] if dialect.quote else [dialect.separator]
        needed = cells.str.contains_any([*marks, "\r", "\n"])
        if not needed.any():
            return pl.lit(cells)
        # A dialect with no quote and no escape cannot hold a separator at all, so it borrows the usual quote.
        quoted = replace(dialect, quote=dialect.quote or '"').quoted(pl.lit(cells))
        return pl.when(needed).then(quoted).otherwise(cells)

    def joined(self, cells: list[pl.Expr]) -> pl.Expr:
        return pl.concat_str([cell.fill_null("") for cell in cells], separator=self.separator)


class Unquoted:
    """Fixed-width values just follow each other."""

    separator = ""

    def text(self, cells: pl.Series) -> pl.Expr:
        return pl.lit(cells)

    if_needed = text

    def joined(self, cells: list[pl.Expr]) -> pl.Expr:
        return pl.concat_str(cells, ignore_nulls=True)
