"""Reference data: the programme's lists of codes, such as stores or products."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa

from feedport.db.bulk import fetch_any
from feedport.db.schema import reference_data

REFERENCES = pl.Schema({"code": pl.String(), "name": pl.String(), "active": pl.Boolean(), "attributes": pl.String()})


def kinds(connection: sa.Connection) -> dict[str, int]:
    """How many codes each kind has."""
    kind = reference_data.c.kind
    return dict(connection.execute(sa.select(kind, sa.func.count()).group_by(kind).order_by(kind)).all())


def listed_references(connection: sa.Connection, kind: str) -> Iterator[dict[str, Any]]:
    """In the order of their codes."""
    query = sa.select(reference_data).where(reference_data.c.kind == kind).order_by(reference_data.c.code)
    for row in connection.execute(query).mappings():
        yield {**row, "active": bool(row["active"]), "attributes": json.loads(row["attributes"] or "{}")}


def references_of(connection: sa.Connection, kind: str) -> pl.DataFrame:
    """`attributes` is a JSON object of texts, or null."""
    query = sa.select(*(reference_data.c[name] for name in REFERENCES)).where(reference_data.c.kind == kind)
    return fetch_any(connection, query).cast(REFERENCES)
