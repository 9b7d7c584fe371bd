"""What identifies a row: its parsed values, before defaults. Stored keys depend on every detail here."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from feedport.core.frames import chosen, nulls
from feedport.journal.keys import KEYS, digest, keys_of
from feedport.journal.step import KeySpace
from feedport.mapping.fields import InputField, plain_number


@dataclass(frozen=True)
class Identity:
    """Works on frames that hold the parsed values of field n in the column `parsed n`."""

    fields: Sequence[InputField]

    @property
    def has_unique_key(self) -> bool:
        return any(field.unique_key for field in self.fields)

    def ingredients(self) -> list[InputField]:
        """The fields whose values a key depends on."""
        whole_row = not self.has_unique_key or any(field.unique_key and field.generate for field in self.fields)
        return [field for field in self.fields if field.unique_key or (whole_row and field.from_file)]

    def generated(self, rows: pl.DataFrame, n: int, tidy: bool) -> pl.Series:
        """Field n, with a reference made up wherever it is empty."""
        given, settings = rows[f"parsed {n}"], self.fields[n].generate
        empty = given.is_null()
        if settings is None or not empty.any():
            return given
        names = [field.name for field in self.fields]
        prefix = pl.coalesce(
            *(
                pl.when(pl.col(f"parsed {names.index(name)}").is_not_null()).then(pl.lit(text))
                for name, text in settings.prefix_with.items()
            ),
            pl.lit(settings.prefix),
        )
        lacking = chosen(rows, empty)
        made = lacking.select(pl.concat_str(prefix, digest(self._whole_row(lacking, tidy)))).to_series()
        own = pl.int_range(len(given), dtype=pl.UInt32, eager=True)
        return pl.concat([given, made]).gather((empty.cum_sum() + (len(given) - 1)).zip_with(empty, own))

    def keys(self, rows: pl.DataFrame, space: KeySpace, tidy: bool) -> pl.DataFrame:
        if rows.is_empty():
            return KEYS.to_frame()
        start = [str(space.partner_id), space.namespace, "k" if self.has_unique_key else "r"]
        unique = [self._text(rows, n, tidy) for n, field in enumerate(self.fields) if field.unique_key]
        parts = unique or self._whole_row(rows, tidy)
        # One part that varies makes the key come out once for every row.
        if all(isinstance(part, str) for part in parts):
            parts[0] = pl.lit(nulls(rows.height, pl.String)).fill_null("")
        return keys_of(rows, [*start, *parts])

    def _whole_row(self, rows: pl.DataFrame, tidy: bool) -> list[pl.Expr | str]:
        return [self._text(rows, n, tidy) for n, field in enumerate(self.fields) if field.from_file]

    def _text(self, rows: pl.DataFrame, n: int, tidy: bool) -> pl.Expr | str:
        kind, value = self.fields[n].type, pl.col(f"parsed {n}")
        if not rows[f"parsed {n}"].count():
            return ""
        if kind == "number":
            value = plain_number(value)
        elif kind == "date":
            value = value.dt.epoch("us")
        elif kind in ("string", "json") and not tidy and rows[f"parsed {n}"].str.contains("\r", literal=True).any():
            # Saving a file again may change the line ends inside its cells.
            value = value.str.replace_all("\r\n?", "\n")
        return value.cast(pl.String).fill_null("")
