"""Writing a response. What it echoes is made when the file is read, and the rest when the outcomes are known."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby

import polars as pl

from feedport.core.errors import BadFile
from feedport.core.frames import nulls, spread
from feedport.core.rules import Code, on_lines
from feedport.core.spill import Scratch
from feedport.db.files import Draft
from feedport.formats.base import Format
from feedport.formats.delimited.dialect import Dialect
from feedport.formats.delimited.settings import DelimitedSettings
from feedport.formats.rows import Block
from feedport.mapping.mapper import Mapped, Mapper
from feedport.responses.columns import ResponseColumn
from feedport.responses.layout import MappedCode, ResponseLayout
from feedport.responses.quoting import Quoting

ROWS_QUOTED_AT_ONCE = 25_000
ECHOED = ("input", "cell", "value", "line")


@dataclass(frozen=True)
class Read:
    """A block as it was read: the dialect it had, each field's cells, and the valid rows with their values."""

    block: Block
    dialect: Dialect | None
    cells: Mapping[str, pl.Series]
    mapped: Mapped


@dataclass(frozen=True)
class Facts:
    """What a response may say about the whole file. `outside` has text as `InputField.as_text` gives it."""

    file_name: str
    run: int
    started_at: datetime
    zone: str
    input_names: Sequence[str]
    outside: Mapping[str, str | None]
    feed_file: int = 0


# Takes the echoes of a batch, and in order the outcomes of its rows that did not post.
WriteRows = Callable[[Iterable[pl.DataFrame], pl.DataFrame], None]


class Responder:
    def __init__(
        self,
        layout: ResponseLayout,
        format: Format,
        mapper: Mapper,
        codes: Mapping[Code, MappedCode],
    ) -> None:
        source = format if isinstance(format, DelimitedSettings) else DelimitedSettings()
        self._layout, self._mapper, self._codes = layout, mapper, codes
        # The values beyond the rows that it uses.
        self.outside: frozenset[str] = frozenset()
        self._has_header = source.header != "none" if layout.column_names is None else layout.column_names
        quote = source.quote or ('"' if layout.quoting == "always" else None)
        dialect = Dialect(layout.separator or source.separator, quote, source.escape if quote == source.quote else None)
        self._quoting = Quoting(dialect, always=layout.quoting == "always" if layout.quoting else bool(source.quote))
        self._encoding = source.encoding
        self._encoder = codecs.getincrementalencoder(source.encoding)(errors="replace")

    def echo(self, read: Read) -> pl.DataFrame:
        """`line`, and the finished text of each column that comes from the input, under its number."""
        made = (
            (self._input(read) if column.source == "input" else self._field(column, read)).alias(str(n))
            for n, column in enumerate(self._layout.columns)
            if column.source in ECHOED
        )
        return read.block.lines.to_frame("line").with_columns(made)

    @contextmanager
    def writing(self, draft: Draft, facts: Facts, scratch: Scratch) -> Iterator[WriteRows]:
        """The draft is whole when the block ends."""
        self._write_header(draft, facts.input_names)
        yield partial(self._write_rows, draft)

    def write_rejection(self, draft: Draft, facts: Facts, error: BadFile) -> bool:
        """Answer a file that was refused, if the layout has such an answer, and say whether it has."""
        return False

    def file_name(self, input_name: str) -> str:
        """The response's name, unless the integration gives one."""
        return input_name

    def _write_header(self, draft: Draft, input_names: Sequence[str]) -> None:
        names: list[str] = []
        for column in self._layout.columns:
            names += input_names if column.source == "input" else [column.name or column.field or column.source]
        if self._has_header:
            self._write(draft, pl.select(self._quoting.if_needed(pl.Series(names))).transpose())

    def _write_rows(self, draft: Draft, echoes: Iterable[pl.DataFrame], rejected: pl.DataFrame) -> None:
        """`rejected` holds, in order, the outcomes of the echoed rows that did not post."""
        for echo in echoes:
            lines = echo["line"]
            some = on_lines(rejected, lines)
            # Every success gets the same answer, so it is made once, ahead of the others.
            answers = self._answers(pl.concat([some.clear(1), some]))
            which = pl.zeros(len(lines), pl.UInt32, eager=True)
            which.scatter(
                lines.search_sorted(some["line"]), pl.int_range(1, some.height + 1, dtype=pl.UInt32, eager=True)
            )
            whole = echo.hstack(answers[which])
            whole = whole.filter(~pl.col("succeeded")) if self._layout.rows == "failures" else whole
            self._write(
                draft, pl.DataFrame([whole[n] for n in sorted(set(whole.columns) - {"line", "succeeded"}, key=int)])
            )

    def _answers(self, outcomes: pl.DataFrame) -> pl.DataFrame:
        """`succeeded`, and the text of each run of columns that do not echo, under the number of its first."""
        succeeded = outcomes["code"].is_null()
        if as_success := [code for code, mapped in self._codes.items() if mapped.success]:
            succeeded |= outcomes["code"].is_in(as_success)
        runs = groupby(enumerate(self._layout.columns), lambda numbered: numbered[1].source in ECHOED)
        return succeeded.to_frame("succeeded").with_columns(
            self._quoting.joined([self._answer(column, outcomes, succeeded) for _, column in run]).alias(str(run[0][0]))
            for run in (list(run) for is_echoed, run in runs if not is_echoed)
        )

    def _input(self, read: Read) -> pl.Expr:
        cells, written = read.block.cells, read.block.written
        if not self._quoting.always or read.dialect != self._quoting.dialect or not written.count():
            return pl.lit(self._rows(cells).to_series())
        if not written.has_nulls():
            return pl.lit(written)
        others = written.is_null().arg_true()
        return pl.coalesce(written, spread(self._rows(cells[others]), others, cells.height).to_series())

    def _rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A few rows at a time, as every cell is copied when it is quoted."""
        text, slices = self._quoting.text, cells.iter_slices(ROWS_QUOTED_AT_ONCE)
        return pl.concat(pl.select(self._quoting.joined([text(column) for column in some])) for some in slices)

    def _field(self, column: ResponseColumn, read: Read) -> pl.Expr:
        if column.source == "line":
            return pl.col("line").cast(pl.String)
        name, lines = column.field or "", read.block.lines
        if column.source == "value":
            values, places = self._mapper.text(read.mapped, name), lines.search_sorted(read.mapped.rows["line"])
            return self._quoting.text(spread(values.to_frame(), places, len(lines)).to_series())
        cells = read.cells.get(name)
        return self._quoting.text(nulls(len(lines), pl.String) if cells is None else cells)

    def _answer(self, column: ResponseColumn, outcomes: pl.DataFrame, succeeded: pl.Series) -> pl.Expr:
        match column.source:
            case "status":
                words = pl.Series([self._layout.failure, self._layout.success])
                return self._quoting.if_needed(words.gather(succeeded.cast(pl.UInt32)))
            case "code":
                return self._quoting.if_needed(self._mapped(outcomes, "code"))
            case "message":
                return self._quoting.text(self._mapped(outcomes, "message"))
            case "reason":
                return self._quoting.text(outcomes["reason"])
            case _:
                return self._quoting.if_needed(pl.Series([column.text])).first()

    def _mapped(self, outcomes: pl.DataFrame, part: str) -> pl.Series:
        theirs = {code: text for code, mapped in self._codes.items() if (text := getattr(mapped, part)) is not None}
        if not theirs:
            return outcomes[part]
        mapped = pl.col("code").replace_strict(theirs, default=pl.col(part), return_dtype=pl.String)
        return outcomes.select(mapped.replace("", None)).to_series()

    def _write(self, draft: Draft, lines: pl.DataFrame) -> None:
        separator = self._quoting.dialect.separator
        if len(separator.encode()) > 1:
            lines, separator = lines.select(self._quoting.joined(list(map(pl.col, lines.columns)))), ","
        if self._encoding == "utf-8":
            draft.file.flush()
            lines.write_csv(draft.file, include_header=False, separator=separator, quote_style="never")
            draft.write_back()
        else:
            text = lines.write_csv(include_header=False, separator=separator, quote_style="never")
            draft.write(self._encoder.encode(text))
