"""From a block of cells to checked and typed rows."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from feedport.core.errors import BadFile
from feedport.core.frames import nulls
from feedport.core.rules import judge
from feedport.journal.step import KeySpace
from feedport.ledger.process import Process
from feedport.mapping.fields import InputField, columns_of
from feedport.mapping.identity import Identity
from feedport.mapping.rules import row_rules


@dataclass(frozen=True)
class Context:
    """What a run gives its fields. `references` gives one kind of reference data: see `ledger/references.py`."""

    zone: str
    started_at: datetime
    references: Callable[[str], pl.DataFrame]


@dataclass(frozen=True)
class Mapped:
    """`rows` are the valid ones, with `line` and, for field n, `parsed n` and `value n`. `every` has all rows."""

    rows: pl.DataFrame
    rejected: pl.DataFrame
    tidy: bool
    every: pl.DataFrame


class Mapper:
    def __init__(
        self, fields: Sequence[InputField], process: type[Process] | None, context: Context, filters: Sequence[str] = ()
    ) -> None:
        zone = context.zone
        self.fields, self.identity, self.columns = fields, Identity(fields), columns_of(fields)
        # The values from beyond the row that it uses: `filename`, `filename.CAPTURE`, `record` and `RECORD.FIELD`.
        self.outside: frozenset[str] = frozenset()
        self._numbers = {field.name: n for n, field in enumerate(fields)}
        self._process, self._zone = process, zone
        self._rules = row_rules(fields, process)
        self._defaults = {
            n: pl.lit(field.parse(pl.Series([field.default]), zone).values).first()
            for n, field in enumerate(fields)
            if field.default is not None
        }

    def require(self, present: Collection[str], file_name: str) -> None:
        """Without any column for something that every row needs, it is the file that is wrong."""
        for need in self._process.needs if self._process else ():
            fields = [field for field in self.fields if field.target in need]
            if all(f.name not in present and f.default is None and not f.generate for f in fields):
                names = " or ".join(field.column or field.name for field in fields)
                remedy = "Add the column, or give its field a `default`."
                raise BadFile(f"the header lacks {names}", at=file_name, remedy=remedy)

    def map(
        self,
        lines: pl.Series,
        cells: Mapping[str, pl.Series],
        broken: pl.Series,
        tidy: bool,
        outside: Mapping[str, pl.Series],
    ) -> Mapped:
        """`cells` has those of `columns` that the file has. `outside` has text for every row, as `as_text` gives it."""
        columns = {"line": lines, "broken": broken}
        nothing = nulls(len(lines), pl.String)
        for n, field in enumerate(self.fields):
            column = cells.get(field.name)
            text = nothing if column is None else column if tidy else _tidied(column, field)
            parsed = field.parse(text, self._zone)
            why = nothing if parsed.why is None else parsed.why
            columns |= {f"text {n}": text, f"parsed {n}": parsed.values, f"why {n}": why}
        kept = ["line", *(f"parsed {n}" for n in range(len(self.fields)))]
        every = self._with_values(pl.DataFrame(columns))
        judged = judge(every, self._rules, keep=kept)
        # A made-up reference counts as sent, so that a later row may name it.
        made = [self.identity.generated(judged.rows, n, tidy) for n, field in enumerate(self.fields) if field.generate]
        return Mapped(self._with_values(judged.rows.with_columns(made)), judged.rejected, tidy, every)

    def field(self, name: str) -> InputField:
        return self.fields[self._numbers[name]]

    def value(self, mapped: Mapped, name: str) -> pl.Series:
        """A field's final value in each valid row."""
        return mapped.rows[f"value {self._numbers[name]}"]

    def text(self, mapped: Mapped, name: str) -> pl.Series:
        """A field's final value in each valid row, as people read it."""
        return pl.select(self.field(name).as_text(pl.lit(self.value(mapped, name)))).to_series()

    def parsed(self, mapped: Mapped, name: str) -> pl.Series:
        """What the file has for a field in every row, valid or not. It is null where that is empty or unreadable."""
        return mapped.every[f"parsed {self._numbers[name]}"]

    def holds(self, mapped: Mapped, condition: str) -> pl.Series:
        """Whether an expression on the row's own cells is true, in every row. It is false where it fails."""
        raise NotImplementedError

    def whole_row_keys(self, mapped: Mapped) -> pl.DataFrame:
        """A key for each valid row that depends on all its parsed values, whatever the unique key is."""
        raise NotImplementedError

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
