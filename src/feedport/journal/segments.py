"""Writing and reading segments. One counts only once a row of `segments` lists it."""

import hashlib
import io
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl
import sqlalchemy as sa

from feedport.core.errors import BadSetup
from feedport.db.files import FileStore
from feedport.db.schema import feed_files, segments

Kind = Literal["entries", "activities", "keys", "notes", "outcomes"]

# These use up keys, are permanent and hold no personal text. Notes and outcomes may, so they stand apart.
POSTING_KINDS = ("entries", "activities", "keys")
POSTINGS = segments.c.namespace.is_not(None)

# Names, which every segment must have, or a schema, whose columns are null where a segment lacks them.
Columns = Sequence[str] | pl.Schema

INLINE_BYTES = 128 << 10
ROWS_PER_READ = 500_000
SEGMENTS_PER_READ = 200


@dataclass(frozen=True)
class Segment:
    id: int
    kind: Kind
    run_id: int
    rows: int
    sha256: str
    path: str | None

    @property
    def place(self) -> str:
        return f"segment {self.id} ({self.path or 'in the database'})"


def write_segment(files: FileStore, kind: Kind, frame: pl.DataFrame) -> dict[str, Any]:
    """Store rows that are in file order, and give the values that list them. A small segment lives in that row."""
    buffer = io.BytesIO()
    # Notes are mostly references, which take three times as long to compress as to write, and hardly shrink.
    frame.write_parquet(buffer, compression="uncompressed" if kind == "notes" else "lz4", statistics=False)
    data = buffer.getbuffer()
    listing = {
        "kind": kind,
        "first_line": frame["line"][0],
        "last_line": frame["line"][-1],
        "rows": frame.height,
        "sha256": hashlib.sha256(data).hexdigest(),
    }
    if len(data) <= INLINE_BYTES:
        return {**listing, "path": None, "data": bytes(data)}
    name = uuid.uuid4().hex
    path = f"journal/{kind}/{name[:2]}/{name}.parquet"
    with files.draft() as draft:
        draft.write(data)
        draft.keep(path)
    return {**listing, "path": path, "data": None}


@dataclass(frozen=True)
class Journal:
    """The listed segments, as one transaction sees them."""

    connection: sa.Connection
    files: FileStore

    def listed(self, *conditions: sa.ColumnElement[bool]) -> list[Segment]:
        columns = (segments.c[name] for name in Segment.__dataclass_fields__)
        query = sa.select(*columns).where(*conditions).order_by(segments.c.id)
        return [Segment(*row) for row in self.connection.execute(query)]

    def backed_out(self) -> list[int]:
        """The feed files whose postings an operator has reversed."""
        return list(self.connection.scalars(sa.select(feed_files.c.id).where(feed_files.c.backed_out_at.is_not(None))))

    def read(self, columns: Columns, *conditions: sa.ColumnElement[bool]) -> Iterator[pl.DataFrame]:
        for group in groups(self.listed(*conditions)):
            yield self.load(group, columns)

    def load(self, group: Sequence[Segment], columns: Columns) -> pl.DataFrame:
        options: dict[str, Any] = {"glob": False, "hive_partitioning": False, "extra_columns": "ignore"}
        if isinstance(columns, pl.Schema):
            options |= {"schema": columns, "missing_columns": "insert"}
        try:
            frame = pl.scan_parquet(self.sources(group), **options).select(list(columns)).collect()
        except (FileNotFoundError, pl.exceptions.PolarsError) as error:
            raise _damaged(group) from error
        if frame.height != sum(segment.rows for segment in group):
            raise _damaged(group)
        return frame

    def sources(self, group: Sequence[Segment]) -> list[Any]:
        """The paths of a group's files, or the bytes of its inline segments."""
        if group[0].path:
            return [self.files.path(segment.path) for segment in group if segment.path]
        query = sa.select(segments.c.data).where(segments.c.id.in_([segment.id for segment in group]))
        return list(self.connection.scalars(query.order_by(segments.c.id)))


def groups(listed: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Cut a list, in order, into runs that one read takes: not too long, of one kind, and all inline or none."""
    group: list[Segment] = []
    rows = 0
    for segment in listed:
        full = rows + segment.rows > ROWS_PER_READ or len(group) == SEGMENTS_PER_READ
        if group and (full or (segment.kind, bool(segment.path)) != (group[0].kind, bool(group[0].path))):
            yield group
            group, rows = [], 0
        group.append(segment)
        rows += segment.rows
    if group:
        yield group


def within(first_line: int, last_line: int) -> sa.ColumnElement[bool]:
    return sa.and_(segments.c.last_line >= first_line, segments.c.first_line <= last_line)


def _damaged(group: Sequence[Segment]) -> BadSetup:
    return BadSetup(
        "the journal cannot be read",
        at=group[0].place + (" or one soon after it" if len(group) > 1 else ""),
        remedy="Run `feedport verify`, and restore what it names from a backup.",
    )
