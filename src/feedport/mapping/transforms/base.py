"""What every transform does."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar

import polars as pl

from feedport.core.errors import Fault
from feedport.core.frames import nulls
from feedport.core.settings import Settings
from feedport.expressions import Reading
from feedport.values import Parsed

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

NUMBERS = ("integer", "number")


@dataclass(frozen=True)
class Context:
    """What a run gives its fields. `references` gives one kind of reference data: see `ledger/references.py`."""

    zone: str
    started_at: datetime
    references: Callable[[str], pl.DataFrame]


@dataclass(frozen=True)
class Input:
    """A field that is read, in every row of a block. An expression sees its `cell`, if that is given."""

    field: "InputField"
    values: pl.Series
    cell: pl.Series | None
    is_absent: bool
    readings: Callable[[], Mapping[Reading, pl.Series]] = dict

    def text(self) -> pl.Series:
        return pl.select(self.field.as_text(pl.lit(self.values))).to_series()

    def for_expression(self) -> pl.Series:
        text = self.text() if self.cell is None else self.cell
        return text if self.is_absent else text.fill_null("")


Inputs = Mapping[str, Input]
# Takes what is read and the number of rows. Its `why` is a clause, such as `it divides by zero`, and a remedy.
Step = Callable[[Inputs, int], Parsed]


class Transform(Settings):
    # The type that the field's own cell is read as, and the types that the field may have.
    takes: ClassVar[str] = "string"
    gives: ClassVar[tuple[str, ...]] = ("string", *NUMBERS, "boolean", "date", "json")

    @abstractmethod
    def reads(self, own: str) -> list[str]:
        """The names that it reads, in a field named `own`."""

    @abstractmethod
    def step(self, field: "InputField", context: Context) -> Step:
        """Prepare for a run."""

    def faults(self, field: "InputField", types: Mapping[str, str]) -> Iterator[Fault]:
        """What keeps it from working in this field, when the names that it reads have these types."""
        return iter(())

    @property
    def not_found(self) -> str | None:
        """The `why` that is answered `NF`."""
        return None


def texts_of(inputs: Inputs, count: int) -> pl.DataFrame:
    """The rows as an expression takes them."""
    columns = {name: read.for_expression() for name, read in inputs.items()}
    for name, read in inputs.items():
        columns |= {kind.column(name): reading for kind, reading in read.readings().items()}
    return pl.DataFrame(columns or {"": nulls(count, pl.String)})


def as_result(field: "InputField", text: pl.Series, zone: str, mark: str | None) -> Parsed:
    """Read what a transform has written as its field's type."""
    text = text.str.strip_chars() if field.trim or field.type != "string" else text
    text = pl.select(pl.when(text != "").then(text)).to_series()
    read = field.read(text, zone, mark=mark, iso=True)
    return Parsed(read.values, None if read.why is None else "the result " + read.why)


def of_other_types(types: Mapping[str, str], names: list[str], wanted: tuple[str, ...]) -> Iterator[Fault]:
    for name in names:
        if types[name] not in wanted:
            remedy = f"Name a field of the type {' or '.join(wanted)}. A value from beyond the row needs a field too."
            yield f"the transform reads {name}, which is of the type {types[name]}", remedy
