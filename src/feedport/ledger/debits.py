"""The rows whose outcome depends on the balance at their turn."""

import polars as pl

from feedport.core.index import Index
from feedport.core.rules import Rule
from feedport.ledger.accounts import MOST_POINTS, totals
from feedport.ledger.books import Books, turnover_of


def out_of_bounds(rows: pl.DataFrame, books: Books) -> pl.DataFrame:
    """Give the rows that would take a balance below `floor` or beyond MOST_POINTS.

    `rows` has `line`, `account`, `points`, `floor` and `twin`.
    """
    tight = tight_accounts(rows, books)
    if tight.is_empty():
        return rows.clear()
    turns = rows.with_columns(slot=Index(tight["account"]).find(rows["account"]))
    turns = turns.filter(or_twins(pl.col("slot").is_not_null()))
    return turns[pl.Series(_take_turns(turns, tight["balance"].to_list()), dtype=pl.UInt32)]


def or_twins(chosen: pl.Expr) -> pl.Expr:
    """The chosen rows, and those that may use up their keys."""
    return chosen | pl.col("twin").is_in(pl.col("twin").filter(chosen).drop_nulls().implode())


def bounds_rules() -> list[Rule]:
    """Why a row is out of bounds. The last of them takes every row."""
    short = pl.format("The balance is too low for a debit of {}. Send it again once it is covered.", -pl.col("points"))
    return [
        Rule((pl.col("points") < 0) & (pl.col("floor") == 0), "IB", "Insufficient Balance", short),
        Rule(pl.lit(True), "BR", "Balance Out Of Range", "No balance can hold that many points. Check the amount."),
    ]


def tight_accounts(rows: pl.DataFrame, books: Books) -> pl.DataFrame:
    """The accounts, with their balances, that some choice of these rows would take out of bounds."""
    points = pl.col("points")
    may_overflow = books.turnover() + turnover_of(rows) > MOST_POINTS
    rows = rows.drop_nulls("points") if may_overflow else rows.filter(points < 0, pl.col("floor") == 0)
    if rows.is_empty():
        return rows
    reach = totals(rows.with_columns(points.abs()))
    balance = books.balances(reach["account"])
    tight = (balance < reach["points"]) | (balance + reach["points"] > MOST_POINTS)
    return reach.select("account", balance=balance.cast(pl.Int64)).filter(tight)


def move(balances: list[int], slot: int | None, points: int, floor: int) -> bool:
    """Add points to a balance if it stays in bounds. An account with no slot cannot refuse them."""
    if slot is not None:
        after = balances[slot] + points
        if after < floor if points < 0 else after > MOST_POINTS:
            return False
        balances[slot] = after
    return True


def _take_turns(turns: pl.DataFrame, balances: list[int]) -> list[int]:
    """A row with no slot is here for the key that it uses up."""
    refused = []
    used: set[int] = set()
    columns = (turns[name].to_list() for name in ("slot", "points", "floor", "twin"))
    for position, (slot, points, floor, twin) in enumerate(zip(*columns, strict=True)):
        if twin in used:
            continue
        if not move(balances, slot, points, floor):
            refused.append(position)
        elif twin is not None:
            used.add(twin)
    return refused
