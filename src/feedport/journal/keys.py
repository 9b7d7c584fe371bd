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
    octets = rows.select(digest(parts).str.head(32).str.decode("hex").alias("key"))
    return octets.select(key_high=_number(pl.col("key").bin.head(8)), key_low=_number(pl.col("key").bin.tail(8)))


def _number(octets: pl.Expr) -> pl.Expr:
    return octets.bin.reinterpret(dtype=pl.UInt64, endianness="big")


def numbered(rows: pl.DataFrame, count: pl.Expr) -> pl.DataFrame:
    """The keys of rows that come second, third and so on among equal rows, from the key of the first."""
    return keys_of(rows, [part.cast(pl.String) for part in (pl.col("key_high"), pl.col("key_low"), count)])
