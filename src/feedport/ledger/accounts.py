"""Account IDs. One is made of its scheme's ID and its member's, so finding an account needs no table."""

import polars as pl

MEMBERS_PER_SCHEME = 10**12
MOST_POINTS = 2**63 - 1

ACCOUNT = (pl.col("scheme") * MEMBERS_PER_SCHEME + pl.col("member")).alias("account")


def totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Sum `points` by `account`, in account order and in 128 bits, so that no sum wraps."""
    account, running = pl.col("account"), pl.col("points").cast(pl.Int128).cum_sum()
    ends = (
        rows.select("account", "points")
        .sort("account")
        .with_columns(running)
        .filter(account.ne_missing(account.shift(-1)))
    )
    return ends.with_columns(pl.col("points") - pl.col("points").shift(fill_value=0))
