"""The rules that a template and its process set for a row, in the order of its fields.

They read, for field n, the columns `text n`, `why n` (why the text does not parse), `parsed n` and `value n`.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from feedport.core.rules import Rule, masked, shown
from feedport.ledger.process import Process
from feedport.mapping.fields import InputField


def row_rules(fields: Sequence[InputField], process: type[Process] | None) -> list[Rule]:
    rules = [Rule(pl.col("broken").is_not_null(), "BR", "Invalid Row", pl.col("broken"))]
    for n, field in enumerate(fields):
        checks = [*_malformed(n, field), *_missing(n, fields, process), *_unfit(n, field, process)]
        rules += [Rule(fails, "BR", f"Invalid {field.name}", reason) for fails, reason in checks]
    return rules


def _about(n: int, field: InputField, why: str | pl.Expr) -> pl.Expr:
    text = pl.col(f"text {n}").fill_null(field.default or "")
    value = masked(text) if field.sensitive else shown(text)
    return pl.concat_str(
        pl.lit(f"Field {field.name}:"), value, pl.lit(why) if isinstance(why, str) else why, separator=" "
    )


def _malformed(n: int, field: InputField) -> Iterator[tuple[pl.Expr, pl.Expr | str]]:
    if field.type != "string":
        yield pl.col(f"why {n}").is_not_null(), _about(n, field, pl.col(f"why {n}"))
    if field.pattern is not None:
        why = f"does not match the pattern {field.pattern}. Send a value that does."
        yield ~pl.col(f"text {n}").str.contains(whole(field.pattern)), _about(n, field, why)


def _missing(n: int, fields: Sequence[InputField], process: type[Process] | None) -> Iterator[tuple[pl.Expr, str]]:
    """A group of fields, one of which needs a value, is checked at its first."""
    groups = [("value", [n])] if fields[n].required else []
    groups += [
        ("value", [m for m, f in enumerate(fields) if f.target in need]) for need in (process.needs if process else ())
    ]
    groups.append(("parsed", [m for m, field in enumerate(fields) if field.unique_key]))
    for column, group in groups:
        if group[:1] == [n] and not any(fields[m].generate for m in group):
            names = " and ".join(fields[m].name for m in group)
            reason = (
                f"Fields {names} are empty. Fill in one." if len(group) > 1 else f"Field {names} is empty. Fill it in."
            )
            # A cell that does not parse is not empty: its own rule reports it.
            empty = (pl.col(f"{column} {m}").is_null() & pl.col(f"text {m}").is_null() for m in group)
            yield pl.all_horizontal(empty), reason


def _unfit(n: int, field: InputField, process: type[Process] | None) -> Iterator[tuple[pl.Expr, pl.Expr | str]]:
    if process and field.target:
        for check in process.targets[field.target].checks:
            yield check.fails(pl.col(f"value {n}")), _about(n, field, check.why)


def whole(pattern: str) -> str:
    return f"^(?:{pattern})$"
