import sqlite3
from contextlib import closing

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from feedport.app import open_home
from feedport.db import schema
from feedport.db.migrations import configuration


def test_the_migrations_make_the_schema(blank):
    with open_home(blank.home).database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert ScriptDirectory.from_config(configuration(connection)).get_heads() == [schema.REVISION]


def test_the_migrations_keep_what_alembic_does_not_compare(blank):
    def options(connection):
        marks = ("WITHOUT ROWID", "AUTOINCREMENT", "WHERE")
        made = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE '%alembic%'")
        return {name: [mark for mark in marks if mark in sql] for name, sql in made if sql}

    with open_home(blank.home).database.read() as migrated, sa.create_engine("sqlite://").connect() as created:
        schema.metadata.create_all(created)
        assert options(migrated) == options(created)


def test_a_database_from_a_later_version_is_refused_and_left_alone(feedport):
    with closing(sqlite3.connect(feedport.home / "feedport.db", isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
        result = feedport("balances")
        assert (result.status, result.out) == (1, "")
        assert "a later version of Feedport wrote this database. Upgrade Feedport." in result.err
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("9999",)]
