"""From a block of cells to checked and typed rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from feedport.core.frames import nulls
from feedport.core.rules import judge
from feedport.journal.step import KeySpace
from feedport.ledger.process import Process
from feedport.mapping.fields import InputField
from feedport.mapping.identity import Identity
from feedport.mapping.rules import row_rules


@dataclass(frozen=True)
class Mapped:
    """`rows` are the valid ones, with `line` and, for field n, `parsed n` and `value n`."""

    rows: pl.DataFrame
    rejected: pl.DataFrame
    tidy: bool


class Mapper:
    def __init__(self, fields: Sequence[InputField], process: type[Process] | None, zone: str) -> None:
        self.fields, self.identity = fields, Identity(fields)
        self._process, self._zone = process, zone
        self._rules = row_rules(fields, process)
        self._defaults = {
            n: pl.lit(field.parse(pl.Series([field.default]), zone).values).first()
            for n, field in enumerate(fields)
            if field.default is not None
        }

    def map(self, lines: pl.Series, cells: Sequence[pl.Series | None], broken: pl.Series, tidy: bool) -> Mapped:
        """`cells` has a column for each field, or None where the file has none."""
        columns = {"line": lines, "broken": broken}
        nothing = nulls(len(lines), pl.String)
        for n, (field, column) in enumerate(zip(self.fields, cells, strict=True)):
            text = nothing if column is None else column if tidy else _tidied(column, field)
            parsed = field.parse(text, self._zone)
            why = nothing if parsed.why is None else parsed.why
            columns |= {f"text {n}": text, f"parsed {n}": parsed.values, f"why {n}": why}
        kept = ["line", *(f"parsed {n}" for n in range(len(self.fields)))]
        judged = judge(self._with_values(pl.DataFrame(columns)), self._rules, keep=kept)
        # A made-up reference counts as sent, so that a later row may name it.
        made = [self.identity.generated(judged.rows, n, tidy) for n, field in enumerate(self.fields) if field.generate]
        return Mapped(self._with_values(judged.rows.with_columns(made)), judged.rejected, tidy)

    def keys(self, mapped: Mapped, space: KeySpace) -> pl.DataFrame:
        return self.identity.keys(mapped.rows, space, mapped.tidy)

    def for_process(self, mapped: Mapped) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The valid rows with a column for each target of the process, and apart from them their details."""
        assert self._process is not None
        filled = {field.target: mapped.rows[f"value {n}"] for n, field in enumerate(self.fields)}
        rows, details = {"line": mapped.rows["line"]}, dict[str, pl.Series]()
        for name, target in self._process.targets.items():
            column = filled[name].cast(target.dtype) if name in filled else nulls(mapped.rows.height, target.dtype)
            (details if target.is_detail else rows)[name] = column
        return pl.DataFrame(rows), pl.DataFrame(details)

    def for_people(self, mapped: Mapped) -> pl.DataFrame:
        """The valid rows under their fields' names, in types that JSON holds exactly."""

        def plain(field: InputField, value: pl.Expr) -> pl.Expr:
            if field.type in ("integer", "boolean"):
                return value
            return value.fill_null("") if field.type == "string" else field.as_text(value)

        return mapped.rows.select(plain(f, pl.col(f"value {n}")).alias(f.name) for n, f in enumerate(self.fields))

    def _with_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(self._value(n, rows[f"parsed {n}"]) for n in range(len(self.fields)))

    def _value(self, n: int, parsed: pl.Series) -> pl.Expr:
        field, value = self.fields[n], pl.col(parsed.name)
        if n in self._defaults:
            value = value.fill_null(self._defaults[n]) if parsed.count() else self._defaults[n]
        if field.multiplier is not None:
            value = (value.cast(pl.Int128) if field.type == "integer" else value) * field.multiplier
        return value.alias(f"value {n}")


def _tidied(text: pl.Series, field: InputField) -> pl.Series:
    if not text.count():
        return text
    if field.trim or field.type != "string":
        text = text.str.strip_chars()
    size = text.str.len_bytes()
    if size.min() == 0:
        text = text.set((size == 0).fill_null(False), None)
    # One system saves an accented letter as one character, and another as two.
    return text if size.sum() == text.str.len_chars().sum() else text.str.normalize("NFC")
