"""The SQL tables. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

REVISION = "0001"


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC, on databases that keep no zone too."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# SQLite's INTEGER has 64 bits, and only a key of that very type is the row's own ID.
Whole = sa.BigInteger().with_variant(sa.Integer, "sqlite")

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _id() -> sa.Column[int]:
    return sa.Column("id", Whole, primary_key=True)


def _column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, **{"nullable": False, **options})


def _link(name: str, table: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, Whole, sa.ForeignKey(f"{table}.id"), **{"nullable": False, **options})


def _member() -> sa.Column[int]:
    return _link("member_id", "members", primary_key=True, autoincrement=False)


def _lease() -> list[sa.Column[Any]]:
    return [sa.Column("worker", sa.Text), sa.Column("lease_until", Moment)]


# Raising a counter locks it until the commit, so counters also put writers in order.
counters = sa.Table("counters", metadata, _column("name", sa.Text, primary_key=True), _column("value", Whole))

items = sa.Table(
    "items", metadata, _id(), _column("kind", sa.Text), _column("name", sa.Text), sa.UniqueConstraint("kind", "name")
)

revisions = sa.Table(
    "revisions",
    metadata,
    _link("item_id", "items", primary_key=True),
    _column("number", sa.Integer, primary_key=True),
    _column("catalog_version", Whole),
    _column("document", sa.Text),
    _column("published_at", Moment),
)

members = sa.Table(
    "members",
    metadata,
    _id(),
    _column("loyalty_id", sa.Text, unique=True),
    _column("active", sa.SmallInteger),
    _column("enrolled_on", sa.Date),
    sa.Index("ix_members_inactive", "id", sqlite_where=sa.text("active = 0")),
)

identities = sa.Table(
    "identities",
    metadata,
    _column("value", sa.Text, primary_key=True),
    _link("member_id", "members"),
    sqlite_with_rowid=False,
)

# The IDs that members have beside the one that they enrolled with.
loyalty_ids = sa.Table(
    "loyalty_ids",
    metadata,
    _column("value", sa.Text, primary_key=True),
    _link("member_id", "members"),
    sa.Column("name", sa.Text),
    sqlite_with_rowid=False,
)

primary_ids = sa.Table("primary_ids", metadata, _member(), _column("value", sa.Text))

# A member of whom no file has said more than an ID has no profile.
profiles = sa.Table(
    "profiles",
    metadata,
    _member(),
    *(sa.Column(name, sa.Text) for name in ("first_name", "last_name", "email", "phone", "gender")),
    sa.Column("birth_date", sa.Date),
    *(sa.Column(name, sa.Text) for name in ("address", "city", "state", "country", "zip_code")),
    sa.Column("enrol_date", sa.Date),
    *(sa.Column(name, sa.Text) for name in ("member_type", "programme")),
)

member_segments = sa.Table(
    "member_segments", metadata, _member(), _column("segment", sa.Text, primary_key=True), sqlite_with_rowid=False
)

preferences = sa.Table(
    "preferences",
    metadata,
    _member(),
    _column("name", sa.Text, primary_key=True),
    _column("value", sa.Text),
    sqlite_with_rowid=False,
)

# An account's ID is made of its scheme's and its member's: see ledger/accounts.py.
accounts = sa.Table(
    "accounts", metadata, _column("id", Whole, primary_key=True, autoincrement=False), _column("balance", Whole)
)

reference_data = sa.Table(
    "reference_data",
    metadata,
    _column("kind", sa.Text, primary_key=True),
    _column("code", sa.Text, primary_key=True),
    sa.Column("name", sa.Text),
    _column("active", sa.SmallInteger, server_default="1"),
    sa.Column("attributes", sa.Text),
    sqlite_with_rowid=False,
)

feed_files = sa.Table(
    "feed_files",
    metadata,
    _id(),
    _link("integration_id", "items"),
    _column("name", sa.Text),
    _column("sha256", sa.Text),
    _column("size", Whole),
    _column("origin", sa.Text),
    _column("picked_up", sa.Boolean),
    _column("received_at", Moment),
    sa.Column("backed_out_at", Moment),
    # The feed file that a preprocessor made this one of.
    _link("parent_id", "feed_files", nullable=True),
    # Its sequence number, once it has been read.
    sa.Column("sequence", Whole),
    sa.UniqueConstraint("integration_id", "name", "sha256"),
)

# The file that an integration's next one must follow.
sequences = sa.Table(
    "sequences", metadata, _link("integration_id", "items", primary_key=True), _link("feed_file_id", "feed_files")
)

used_names = sa.Table(
    "used_names",
    metadata,
    _link("integration_id", "items", primary_key=True),
    _column("name", sa.Text, primary_key=True),
    _link("feed_file_id", "feed_files"),
)

runs = sa.Table(
    "runs",
    metadata,
    _id(),
    _link("feed_file_id", "feed_files", index=True),
    _column("catalog_version", Whole),
    _column("dry_run", sa.Boolean),
    _column("status", sa.Text, index=True),
    _column("token", sa.Integer),
    *_lease(),
    _column("checkpoint", Whole),
    sa.Column("rows", Whole),
    _column("posted", Whole),
    _column("rejected", Whole),
    sa.Column("error", sa.Text),
    sa.Column("response", sa.Text),
    # The name that the partner gets the response under, if not the file's own.
    sa.Column("response_name", sa.Text),
    # What the numbers of its rows count: lines, rows or records.
    _column("counted_in", sa.Text),
    # The checks of the gate that hold it, and those that an operator has waived, with spaces between.
    sa.Column("held_by", sa.Text),
    sa.Column("waived", sa.Text),
    # The feed file that its preprocessor made, which it reads instead of its own.
    sa.Column("output_id", Whole),
    _column("started_at", Moment),
    sa.Column("ended_at", Moment),
)

run_logs = sa.Table(
    "run_logs",
    metadata,
    _id(),
    _link("run_id", "runs", index=True),
    _column("at", Moment),
    _column("level", sa.Text),
    _column("message", sa.Text),
)

segments = sa.Table(
    "segments",
    metadata,
    _id(),
    _column("kind", sa.Text),
    _link("run_id", "runs", index=True),
    _link("partner_id", "items"),
    sa.Column("namespace", sa.Text),
    _column("batch", Whole),
    _column("first_line", Whole),
    _column("last_line", Whole),
    _column("rows", Whole),
    _column("sha256", sa.Text),
    sa.Column("path", sa.Text),
    sa.Column("data", sa.LargeBinary),
    sa.Index(None, "partner_id", "namespace", "batch"),
)

sightings = sa.Table(
    "sightings",
    metadata,
    _link("integration_id", "items", primary_key=True),
    _column("name", sa.Text, primary_key=True),
    _column("size", Whole),
    _column("modified_ns", Whole),
    _column("since", Moment),
)

claims = sa.Table(
    "claims",
    metadata,
    _id(),
    _link("integration_id", "items"),
    _column("name", sa.Text),
    _column("source", sa.Text),
    _column("moved_to", sa.Text),
    *_lease(),
    sa.UniqueConstraint("integration_id", "name"),
    sqlite_autoincrement=True,
)

outbox = sa.Table(
    "outbox",
    metadata,
    _id(),
    _link("run_id", "runs", index=True),
    _column("task", sa.Text),
    sa.Column("path", sa.Text),
    sa.Column("error", sa.Text),
    *_lease(),
    sqlite_autoincrement=True,
)
