"""The benchmark's inputs: a member list, and points files in several shapes.

Rows come in random member order. Of each file's rows, 1% name an unknown wallet, 0.1% have points that are not a
number, 0.1% repeat the row before, and half carry their own reference.
"""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.baselines import COLUMNS

FIRST_WALLET = 10_000_000
CHUNK = 1_000_000
SHAPES = {
    "clean": "the usual file",
    "escapes": r"`\"` in the description, and two JSON cells, on every row",
    "debits": "30% debits, with no overdraft",
    "bad": "every row's points malformed",
    "ragged": "every row a cell short",
    "spreadsheet": "quoted only where needed, with CRLF",
}


def write_members(path: Path, members: int) -> None:
    wallet = pl.int_range(FIRST_WALLET, FIRST_WALLET + members).cast(pl.String)
    pl.select(walletId=wallet).with_columns(identityValue="CARD" + pl.col("walletId")).write_csv(path)


def write_points(path: Path, shape: str, rows: int, members: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    with path.open("wb", buffering=0) as out:
        out.write((",".join(COLUMNS) + "\n").encode())
        for start in range(0, rows, CHUNK):
            out.write(_text(_chunk(rng, shape, min(CHUNK, rows - start), members), shape))


def _text(rows: pl.DataFrame, shape: str) -> bytes:
    if shape == "spreadsheet":
        return rows.write_csv(include_header=False, line_terminator="\r\n").encode()
    rows = rows.drop(COLUMNS[-1]) if shape == "ragged" else rows
    return rows.write_csv(include_header=False, quote_style="non_numeric").encode().replace(b"~", b'\\"')


def _chunk(rng: np.random.Generator, shape: str, rows: int, members: int) -> pl.DataFrame:
    drawn = pl.DataFrame(
        {
            "wallet": FIRST_WALLET + rng.integers(0, members, rows),
            "points": rng.integers(1, 5000, rows),
            "store": rng.integers(1, 2000, rows),
            "second": rng.integers(0, 86_400, rows),
            "reference": rng.integers(10**17, 10**18, rows),
            "dice": rng.random(rows),
            "is_debit": rng.random(rows) < (0.3 if shape == "debits" else 0),
        }
    )
    cells = _cells(shape)
    frame = drawn.select(cells.get(name, pl.lit(None)).cast(pl.String).alias(name) for name in COLUMNS)
    order = np.arange(rows)
    order[1:] -= rng.random(rows - 1) < 0.001
    return frame[order]


def _cells(shape: str) -> dict[str, pl.Expr]:
    """A `~` stands for an escaped quote."""
    dice, when = pl.col("dice"), pl.datetime(2026, 1, 1) + pl.duration(seconds="second")
    points = pl.when("is_debit").then(-pl.col("points")).otherwise("points").cast(pl.String)
    cells = {
        "walletId": pl.when(dice < 0.01).then(pl.col("wallet") + 10**9).otherwise("wallet"),
        "pointsValue": pl.when((dice > 0.999) | (shape == "bad")).then(points + "x").otherwise(points),
        "schemeId": pl.lit("4321"),
        "storeId": pl.col("store"),
        "walletTransactionType": pl.lit("CHALLENGE_REWARD"),
        "walletTransactionDescription": pl.format("Bonus, store {}", "store"),
        "walletTransactionReference": pl.when(pl.col("reference") % 2 == 0).then(pl.format("T{}", "reference")),
        "walletTransactionDate": when.dt.strftime("%Y-%m-%dT%H:%M:%S+00:00"),
    }
    if shape == "escapes":
        cells["walletTransactionDescription"] = pl.format("Bonus, store ~{}~", "store")
        cells["walletTransactionMeta"] = "{~channel~:~app~,~till~:" + pl.col("second").cast(pl.String) + "}"
        cells["accountTransactionMeta"] = "{~campaign~:~C" + pl.col("store").cast(pl.String) + "~}"
    return cells
