"""The target `attributes`, which fields fill under names of their own."""

import json

import polars as pl

from feedport.db.bulk import json_text


def given_attributes(rows: pl.DataFrame) -> pl.DataFrame:
    """A column of text for each name. A template may fill none."""
    return rows["attributes"].struct.unnest() if rows["attributes"].dtype == pl.Struct else pl.DataFrame()


def json_object(members: dict[str, pl.Expr]) -> pl.Expr:
    """Of the members that are not null. Each is JSON already."""
    pairs = (pl.concat_str(pl.lit(json.dumps(name) + ":"), value) for name, value in members.items())
    joined = pl.concat_str(pl.lit(None, pl.String), *pairs, separator=",", ignore_nulls=True)
    return pl.concat_str(pl.lit("{"), joined, pl.lit("}"))


def json_string(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(json_text(text))
