"""A row's key: the first 128 bits of a SHA-256, held as two 64-bit columns."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

import polars as pl
import polars_hash

KEYS = pl.Schema({"key_high": pl.UInt64(), "key_low": pl.UInt64()})
WHOLE_KEY = (pl.col("key_high").cast(pl.UInt128) * pl.lit(1 << 64, pl.UInt128) + pl.col("key_low")).alias("key")

# Readers reject a row that holds this character, so different values never join into the same text.
JOINER = "\0"


def digest(parts: Sequence[pl.Expr | str]) -> pl.Expr:
    """The lower-case hex SHA-256 of texts, none of them null. A `str` is the same text in every row."""
    merged: list[pl.Expr] = []
    for is_constant, group in groupby(parts, lambda part: isinstance(part, str)):
        run = list(group)
        merged += [pl.lit(JOINER.join(map(str, run)))] if is_constant else cast(list[pl.Expr], run)
    joined = pl.concat_str(merged, separator=JOINER)
    return polars_hash.CryptographicHashingNameSpace(joined).sha2_256()


def keys_of(rows: pl.DataFrame, parts: Sequence[pl.Expr | str]) -> pl.DataFrame:
    text = rows.select(digest(parts).alias("hex"))
    return text.select(key_high=_number(0), key_low=_number(16))


def _number(start: int) -> pl.Expr:
    return pl.col("hex").str.slice(start, 16).str.to_integer(base=16, dtype=pl.UInt64)


def fingerprint(text: pl.Expr) -> pl.Expr:
    """The 64-bit XXH3 of a text, or null. It is stored, and costs a twentieth of a key."""
    return polars_hash.NonCryptographicHashingNameSpace(text).xxh3_64()


def numbered(rows: pl.DataFrame, count: pl.Expr) -> pl.DataFrame:
    """The keys of rows that come second, third and so on among equal rows, from the key of the first."""
    return keys_of(rows, [part.cast(pl.String) for part in (pl.col("key_high"), pl.col("key_low"), count)])
