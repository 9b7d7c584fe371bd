"""Reference data: the programme's lists of codes, such as stores or products."""

import polars as pl
import sqlalchemy as sa

from feedport.db.schema import reference_data

REFERENCES = pl.Schema({"code": pl.String(), "name": pl.String(), "active": pl.Boolean(), "attributes": pl.String()})


def references_of(connection: sa.Connection, kind: str) -> pl.DataFrame:
    """`attributes` is a JSON object of texts, or null."""
    query = sa.select(*(reference_data.c[name] for name in REFERENCES)).where(reference_data.c.kind == kind)
    return pl.DataFrame(list(map(tuple, connection.execute(query))), REFERENCES, orient="row")
