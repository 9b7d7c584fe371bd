"""Writing cells so that a reader of the same dialect gets them back."""

from dataclasses import dataclass

import polars as pl

from feedport.formats.delimited.dialect import Dialect


@dataclass(frozen=True)
class Quoting:
    dialect: Dialect
    always: bool

    def text(self, cells: pl.Series) -> pl.Expr:
        """Null stays null, which is written as nothing."""
        if not self.always or not cells.count():
            return self.if_needed(cells)
        has_marks = cells.str.contains_any(list(self.dialect.escapes().values())).any()
        return (self.dialect.quoted if has_marks else self.dialect.enclosed)(pl.lit(cells))

    def if_needed(self, cells: pl.Series) -> pl.Expr:
        if not cells.count():
            return pl.lit(cells)
        needed = cells.str.contains_any([*self.dialect.separator, self.dialect.quote or "\n", "\r", "\n"])
        if not needed.any():
            return pl.lit(cells)
        return pl.when(needed).then(self.dialect.quoted(pl.lit(cells))).otherwise(cells)

    def word(self, text: str) -> str:
        return str(pl.select(self.if_needed(pl.Series([text]))).item())

    def joined(self, cells: list[pl.Expr]) -> pl.Expr:
        return pl.concat_str([cell.fill_null("") for cell in cells], separator=self.dialect.separator)
