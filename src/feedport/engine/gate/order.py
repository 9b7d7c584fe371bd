"""The order of a file's records: headers, then rows or batches of rows, then footers."""

from collections.abc import Mapping

import polars as pl

from feedport.catalog.record_types import OF_FILE
from feedport.catalog.template import Template
from feedport.core.errors import BadFile
from feedport.formats.layout import BODY

START, END = "start of the file", "end of the file"


class Order:
    """Any fault refuses the file: without order, no row is sure to have the right header's values."""

    def __init__(self, template: Template, name: str) -> None:
        self._template, self._name = template, name
        self._roles: dict[str, str] = {BODY: "body", **{record.name: record.role for record in template.records}}
        self._steps = [f"{before}>{after}" for before, after in _steps(template, self._roles)]
        self._last, self._lines = START, dict[str, int]()
        # The line of the first record of no type, which may be the one that is missed.
        self._unknown: int | None = None

    @property
    def has_records(self) -> bool:
        return self._last != START or self._unknown is not None

    def add(self, records: pl.DataFrame) -> None:
        """`records` has `line` and `kind`, in order, and no fillers."""
        unknown, records = records.filter(pl.col("kind").is_null())["line"], records.drop_nulls()
        before = pl.col("kind").shift(fill_value=self._last)
        # One row may always follow another.
        turns = records.with_columns(before=before).filter((pl.col("kind") != BODY) | (pl.col("before") != BODY))
        if (wrong := turns.filter(~pl.format("{}>{}", "before", "kind").is_in(self._steps))).height:
            line, kind, earlier = wrong.select("line", "kind", "before").row(0)
            self._note(unknown.filter(unknown < line))
            problem = f"{self._called(kind)} may not follow {self._called(earlier)}"
            raise self._fault(problem, self._place(line))
        self._note(unknown)
        once = [record.name for record in self._template.with_role(*OF_FILE)]
        for line, kind in turns.filter(pl.col("kind").is_in(once)).select("line", "kind").head(len(once) + 1).rows():
            if self._lines.setdefault(kind, line) != line:
                problem = f"this is a second {kind} record; the first is on {self._place(self._lines[kind])}"
                raise BadFile(problem, at=self._place(line), remedy="Send each file by itself.")
        self._last = records["kind"][-1] if records.height else self._last

    def finish(self) -> None:
        for record in self._template.with_role(*OF_FILE):
            if record.required and record.name not in self._lines:
                problem = f"the file has no {record.role} ({record.name})"
                is_cut = record.role == "footer" and self._unknown is None
                raise self._fault(problem + ("; it may have been cut short" if is_cut else ""), self._name)
        if f"{self._last}>{END}" not in self._steps:
            raise self._fault(f"the file ends after {self._called(self._last)}", self._name)

    def _note(self, unknown: pl.Series) -> None:
        if self._unknown is None and len(unknown):
            self._unknown = unknown[0]

    def _fault(self, problem: str, at: str) -> BadFile:
        if self._unknown is None:
            return BadFile(problem, at=at, remedy="Send the whole file, with its records in order.")
        problem += f"; {self._template.format.counted_in} {self._unknown} is of none of the template's types"
        return BadFile(problem, at=at, remedy="Send the whole file, with each record in the template's layout.")

    def _called(self, kind: str) -> str:
        if kind in (START, BODY):
            return "a row" if kind == BODY else f"the {START}"
        return f"a {self._roles[kind].replace('_', ' ').replace('body', 'row')} ({kind})"

    def _place(self, line: int) -> str:
        return f"{self._name}, {self._template.format.counted_in} {line}"


def _steps(template: Template, roles: Mapping[str, str]) -> set[tuple[str, str]]:
    """Each kind of record, with each that may come next."""

    def of(*wanted: str) -> set[str]:
        return {kind for kind, role in roles.items() if role in wanted}

    rows, top = of("body", "detail"), {START, *of("header")}
    full = rows | {record.name for record in template.records if record.may_be_empty}
    between_batches = top | of("batch_footer")
    closed = between_batches if any(r.required for r in template.with_role("batch_footer")) else between_batches | full
    earlier = {
        "header": top,
        "batch_header": closed,
        "body": rows | (of("batch_header") or between_batches),
        "detail": rows,
        "batch_footer": full,
        "footer": closed | of("footer"),
    }
    ends = {(before, END) for before in earlier["footer"]}
    return ends | {(before, kind) for kind, role in roles.items() for before in earlier.get(role, ())}
