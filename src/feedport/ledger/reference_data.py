"""The reference data process."""

from typing import ClassVar

import polars as pl

from feedport.core.rules import Judged, Rule
from feedport.db.bulk import merged
from feedport.db.schema import reference_data
from feedport.ledger.books import Books
from feedport.ledger.directory import Directory
from feedport.ledger.open_targets import given_attributes, json_object, json_string
from feedport.ledger.process import Target
from feedport.ledger.texts import NAME_CHECKS, TEXT_CHECKS
from feedport.ledger.upkeep import Upkeep, latest

COLUMNS = ["kind", "code", "name", "active"]
ATTRIBUTE = "attributes."


class ReferenceData(Upkeep):
    """Inserts or updates a code in one of the programme's lists. An empty cell changes nothing."""

    name: ClassVar[str] = "reference_data"
    targets: ClassVar[dict[str, Target]] = {
        "kind": Target("The list, such as `store`.", checks=NAME_CHECKS),
        "code": Target("The code in that list.", checks=NAME_CHECKS),
        "name": Target("What the code stands for.", checks=TEXT_CHECKS),
        "active": Target("Whether the code is in use. A new one is, by default.", ("boolean",), pl.Boolean),
        "attributes": Target(
            "Further values, each under a name of its own, as in `attributes.region`.",
            types=("string", "integer", "number", "boolean", "date", "json"),
            is_open=True,
        ),
    }
    needs: ClassVar[tuple[tuple[str, ...], ...]] = (("kind",), ("code",))
    bytes_per_row: ClassVar[int] = 450
    sets_values: ClassVar[bool] = True

    def resolve(self, rows: pl.DataFrame, directory: Directory) -> Judged:
        attributes = [column.alias(ATTRIBUTE + column.name) for column in given_attributes(rows)]
        names = [column.name for column in attributes]
        rules = [
            Rule(check.fails(pl.col(name)), "BR", f"Invalid {name}", f"The value of {name} {check.why}")
            for name in names
            for check in TEXT_CHECKS
        ]
        return self._resolved(rows.hstack(attributes), rules, [*COLUMNS, *names])

    def apply(self, rows: pl.DataFrame, books: Books) -> None:
        attributes = [name for name in rows.columns if name.startswith(ATTRIBUTE)]
        rows = latest(rows.select(*COLUMNS, *attributes), "kind", "code")
        members = {name.removeprefix(ATTRIBUTE): json_string(pl.col(name)) for name in attributes}
        rows = rows.select(*COLUMNS, attributes=json_object(members).replace("{}", None))
        # Rows that leave `active` out go apart from the others, so that a new one takes the column's default.
        for some in rows.with_columns(says=pl.col("active").is_null()).partition_by("says", include_key=False):
            books.put(reference_data, some, {"attributes": merged})
